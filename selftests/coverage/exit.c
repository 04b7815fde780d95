// SPDX-License-Identifier: GPL-2.0
/*
 * gcov saves its counts in exit(), but test cases and the recorder's children end
 * in _exit(). This is linked in its place.
 */
#include <gcov.h>
#include <sys/resource.h>

void __real__exit(int status) __attribute__((noreturn));
void __wrap__exit(int status) __attribute__((visibility("hidden")));

void __wrap__exit(int status)
{
	struct rlimit size;

	/* A confined process would be killed for writing them. */
	if (!getrlimit(RLIMIT_FSIZE, &size) && size.rlim_cur == RLIM_INFINITY)
		__gcov_dump();
	__real__exit(status);
}
