/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A growing recording in bounded memory: its recent samples, and the sums of all.
 * Stacks tell functions apart, but not addresses.
 */
#ifndef LOAD_LIVE_H
#define LOAD_LIVE_H

#include "query/selection.h"

struct live;

/* @window is how many nanoseconds count as recent. */
struct live *live_create(uint64_t window);
void live_destroy(struct live *live);

/* Takes the samples and tallies out of @model; see model_follow(). */
void live_absorb(struct live *live, struct model *model);

/*
 * The recent samples, at a cost that does not grow with the recording's length,
 * or @all, at one that grows with its distinct stacks. @filter has no time range.
 * Only weights mean anything, not counts of picks. The result is lent until the
 * next call of any function here.
 */
struct selection *live_select(struct live *live, const struct filter *filter,
			      bool all, GError **error);

#endif
