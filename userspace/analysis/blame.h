/* SPDX-License-Identifier: GPL-2.0 */
/* Where in the user's own code threads spent their time, and who woke them. */
#ifndef ANALYSIS_BLAME_H
#define ANALYSIS_BLAME_H

#include "analysis/activity.h"

/*
 * The innermost line that is not the kernel's, a system library's or a system
 * header's. Where there is none, it is the nearest that can be had: a function.
 */
struct blame_place {
	uint32_t line; /* as in source/source.h, or 0 */
	uint32_t frame; /* of the first sample that was blamed on it */
	const char *function;
	const char *object;
	bool unnamed; /* it has no line, and @function is made from @object */
	/* These say more about a place with no line, or are NULL. */
	const char *callee; /* the first named function below an unnamed one */
	const char *caller; /* failing that, the last above it in its object */
	const char *system_call; /* of a wait */
	uint64_t weight;
};

/* Threads of one name, in processes of one name, are one waker. */
struct blame_waker {
	enum model_waker kind;
	const struct model_thread *thread; /* one of them */
	GArray *tids; /* uint32_t */
	uint64_t weight;
	uint64_t timeouts; /* the part of @weight that a timer ended */
};

/* By cause, heaviest first. Only blocked time has wakers. */
struct blame {
	GArray *places[ACTIVITY_CAUSES];
	GArray *wakers[ACTIVITY_CAUSES];
};

struct blamer;

struct blamer *blamer_create(const struct activity *activity);
void blamer_destroy(struct blamer *blamer);

/* @threads holds struct activity_thread. */
void blame_init(struct blame *blame, struct blamer *blamer,
		const GPtrArray *threads);
/* By activity_coarse(), with one place for a function and one waker for all interrupts. */
void blame_init_coarse(struct blame *blame, struct blamer *blamer,
		       const GPtrArray *threads);
void blame_deinit(struct blame *blame);

/* The place of one sample, without a weight. */
struct blame_place blame_sample(struct blamer *blamer,
				const struct model_sample *sample);

#endif
