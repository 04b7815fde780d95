/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that visits one other user's entries. That user can hold it up for
 * ever, even beyond the reach of a signal, but holds up nobody else's.
 */
#ifndef CALLS_DEPUTY_H
#define CALLS_DEPUTY_H

#include "calls/visit.h"

struct deputy {
	GPtrArray *entries; /* of one user */
	struct visit visit;

	/* The rest is deputy.c's own. */
	pid_t pid;
	int report;
};

/* Runs them side by side, and gives up those that take over @seconds. */
void deputies_run(struct deputy *deputies, size_t count, int seconds);

/* Call until it fails: the outcomes of the entries, as far as it has come. */
bool deputy_next(struct deputy *deputy, struct outcome *outcome);

#endif
