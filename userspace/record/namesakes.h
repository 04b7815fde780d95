/* SPDX-License-Identifier: GPL-2.0 */
/* Picks the functions of one name from a list, and tells what else came close. */
#ifndef RECORD_NAMESAKES_H
#define RECORD_NAMESAKES_H

#include "base/error.h"

struct namesakes {
	const char *wanted;
	GPtrArray *others;
	GPtrArray *clones; /* such as "wanted.isra.0" */
};

void namesakes_init(struct namesakes *namesakes, const char *wanted);
void namesakes_deinit(struct namesakes *namesakes);

/* Is it the one wanted? @name must last as long as @namesakes. */
bool namesakes_offer(struct namesakes *namesakes, const char *name);

/* If none was: "; did you mean ...?" or the like, or "". The caller frees it. */
char *namesakes_advice(const struct namesakes *namesakes);

/*
 * If @count were: why the hits may not be the calls of one function, or NULL. The
 * caller frees it.
 */
char *namesakes_caveat(const struct namesakes *namesakes, unsigned int count);

#endif
