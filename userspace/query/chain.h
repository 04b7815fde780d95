/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the waits of one thread at one tick, for query/path.c. */
#ifndef QUERY_CHAIN_H
#define QUERY_CHAIN_H

#include "query/ticks.h"
#include "query/timeline.h"

/* What a thread on a chain was doing. */
enum path_step {
	PATH_WAITED, /* the next thread on the chain woke it */
	PATH_UNBORN, /* the next thread created it */
	PATH_ENDED, /* it ran, wanted a CPU, or waited for a timer or a device */

	/* The rest are the reasons why a chain could not be followed. */
	PATH_UNFINISHED, /* nothing had woken it when the recording ended */
	PATH_OUTSIDE, /* it was not recorded */
	PATH_SHORT_WAIT, /* without shared ticks, its waker's state is unknown */
	PATH_LOST, /* its sample or its wait may have been lost */
	PATH_UNSAMPLED, /* it has no wait, and no CPU sample near */
	PATH_CONTRADICTED, /* its waker seems to have been blocked at the wake-up */
	PATH_STEPS,
};

#define PATH_FIRST_BREAK PATH_UNFINISHED

/* Chains share their beginnings. A parent's number is lower than its child's. */
struct path_link {
	uint32_t parent; /* 0 at the thread where the path starts */
	uint32_t thread;
	enum path_step step;
	const struct model_sample
		*sample; /* one of those that it stands for, or NULL */
};

struct path_chain {
	struct timelines *timelines;
	GArray *links; /* the path's */
	struct pairs places; /* these three number the links */
	struct pairs states;
	struct pairs numbers;

	/* The waits at the last tick. Most of them last until the next. */
	GArray *levels;
	struct timeline *start;
	uint64_t time;
};

struct chain_end {
	uint32_t link;
	uint32_t thread;
	const struct model_sample *sample; /* NULL if the thread has none */
	bool borrowed;
};

void chain_init(struct path_chain *chain, struct timelines *timelines,
		GArray *links);
void chain_deinit(struct path_chain *chain);

/* It is fastest if each call is for the tick after the last. */
struct chain_end chain_follow(struct path_chain *chain,
			      const struct ticks *ticks, struct timeline *start,
			      uint64_t time);

/* The chain of a thread that no tick saw. */
struct chain_end chain_unseen(struct path_chain *chain, struct timeline *start);

#endif
