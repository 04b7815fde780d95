/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of every C test: the kernel's harness, with a choice of cases,
 * a leak check and a time limit that suits an emulator.
 */
#ifndef SELFTESTS_LIB_HARNESS_H
#define SELFTESTS_LIB_HARNESS_H
#pragma GCC system_header

#include <fnmatch.h>
#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <unistd.h>

/* A case ends in _exit(), where LeakSanitizer would not look. */
static inline void __attribute__((noreturn)) exit_case(int status)
{
	fflush(stdout);
#ifdef __SANITIZE_ADDRESS__
	if (!status)
		__lsan_do_leak_check();
#endif
	_exit(status);
}

#define _exit exit_case
#include "kselftest_harness.h"
#undef _exit

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 180

static inline bool case_is_chosen(const char *cases, const char *fixture,
				  const char *name)
{
	char *patterns = strdupa(cases), *pattern;
	char full[256];

	snprintf(full, sizeof(full), "%s.%s", fixture, name);
	while ((pattern = strsep(&patterns, " "))) {
		if (!fnmatch(pattern, name, 0) || !fnmatch(pattern, full, 0))
			return true;
	}
	return false;
}

/* Unlinks the cases that no pattern in $CASES names. */
static inline void choose_cases(void)
{
	const char *cases = getenv("CASES");
	struct __fixture_metadata *f;
	struct __test_metadata **link;

	if (!cases || !*cases)
		return;
	for (f = __fixture_list; f; f = f->next) {
		for (link = &f->tests; *link;) {
			if (case_is_chosen(cases, f->name, (*link)->name))
				link = &(*link)->next;
			else
				*link = (*link)->next;
		}
	}
	unsetenv("CASES");
}

#define test_harness_run(...) (choose_cases(), test_harness_run(__VA_ARGS__))

#endif
