/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Included ahead of every C test: the kernel's harness, with a choice of cases,
 * a leak check and a time limit that suits an emulator.
 */
#ifndef SELFTESTS_LIB_HARNESS_H
#define SELFTESTS_LIB_HARNESS_H
#pragma GCC system_header

#include <fnmatch.h>
#include <glib.h>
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

static inline bool case_matches(const char *glob,
				const struct __test_metadata *test)
{
	char full[256];

	snprintf(full, sizeof(full), "%s.%s", test->fixture->name, test->name);
	return !fnmatch(glob, test->name, 0) || !fnmatch(glob, full, 0);
}

/* No "-GLOB" may match it. If there are other globs, one of those must. */
static inline bool case_is_chosen(char *const *globs,
				  const struct __test_metadata *test)
{
	bool limited = false, named = false;

	for (; *globs; globs++) {
		if (**globs != '-') {
			limited = true;
			named |= case_matches(*globs, test);
		} else if (case_matches(*globs + 1, test)) {
			return false;
		}
	}
	return named || !limited;
}

static inline void require_case(const char *glob)
{
	for (struct __fixture_metadata *f = __fixture_list; f; f = f->next)
		for (struct __test_metadata *t = f->tests; t; t = t->next)
			if (case_matches(glob, t))
				return;
	ksft_exit_fail_msg("No case matches '%s'\n", glob);
}

static inline void keep_cases(char *const *globs)
{
	struct __test_metadata **link;

	for (struct __fixture_metadata *f = __fixture_list; f; f = f->next) {
		for (link = &f->tests; *link;) {
			if (case_is_chosen(globs, *link))
				link = &(*link)->next;
			else
				*link = (*link)->next;
		}
	}
}

/* By the arguments and then by $CASES, as lib/tap.sh describes. */
static inline void choose_cases(char **arguments)
{
	char **wanted = g_strsplit(getenv("CASES") ?: "", " ", 0);

	for (char **glob = arguments; *glob; glob++)
		require_case(*glob + (**glob == '-'));
	keep_cases(arguments);
	keep_cases(wanted);
	g_strfreev(wanted);
	unsetenv("CASES");
}

#define test_harness_run(argc, argv) \
	(choose_cases((argv) + 1), test_harness_run(1, argv))

#endif
