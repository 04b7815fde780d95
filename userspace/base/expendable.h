/* SPDX-License-Identifier: GPL-2.0 */
/* For a process whose size is decided by what a user has written. */
#ifndef BASE_EXPENDABLE_H
#define BASE_EXPENDABLE_H

#include <fcntl.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"

/* Its RLIMIT_DATA. The sanitizer's shadow memory counts as heap. */
#ifdef __SANITIZE_ADDRESS__
#define EXPENDABLE_HEAP RLIM_INFINITY
#else
#define EXPENDABLE_HEAP (2 * GIB)
#endif

/* If the machine runs out of memory, this process is killed first. */
static inline bool become_expendable(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && write(fd, "1000", 4) > 0;

	if (fd >= 0)
		close(fd);
	return done;
}

#endif
