/* SPDX-License-Identifier: GPL-2.0 */
/* Names as users shorten and misspell them. */
#ifndef BASE_SPELLING_H
#define BASE_SPELLING_H

#include <glib.h>

/* "ns::box<int>::put<T>.cold" gives "put.cold". The caller frees it. */
char *names_unqualified(const char *name);

/* "; did you mean 'a' or 'b'?" from printable @names, or "". The caller frees it. */
char *names_suggest(const char *pattern, const GPtrArray *names);

#endif
