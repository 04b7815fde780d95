/* SPDX-License-Identifier: GPL-2.0 */
/* Where in the user's own code threads spent their time, and who woke them. */
#ifndef MODEL_BLAME_H
#define MODEL_BLAME_H

#include "model/activity.h"

/*
 * The innermost line that is not the kernel's, a system library's or a system
 * header's. Where there is none, it is the nearest that can be had: a function.
 */
struct blame_place {
	uint32_t line; /* as in model/source.h, or 0 */
	const char *function;
	const char *object;
	uint64_t weight;
};

enum blame_waker_kind {
	BLAME_THREAD,
	BLAME_INTERRUPT,
	BLAME_NOBODY, /* the wait did not end */
};

/* Threads of one name, in processes of one name, are one waker. */
struct blame_waker {
	enum blame_waker_kind kind;
	const struct model_thread *thread; /* one of them */
	GArray *tids; /* uint32_t */
	uint64_t weight;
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
void blame_deinit(struct blame *blame);

enum blame_waker_kind blame_waker_kind(const struct model_sample *wait);

/* A word that also serves in JSON. */
const char *blame_waker_word(enum blame_waker_kind kind);

#endif
