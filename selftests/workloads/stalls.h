/* SPDX-License-Identifier: GPL-2.0 */
/*
 * When the host holds up an emulated CPU, the thread's clock jumps, and a single
 * sample then stands for many. A workload measures those jumps itself, so that a
 * test's tolerance never rests on what sprof says about its own ticks.
 */
#ifndef WORKLOADS_STALLS_H
#define WORKLOADS_STALLS_H

#include "burn.h"

/* In seconds. No jittered interval at the default rate is so long. */
#define SHORTEST_STALL 0.002

struct stalls {
	volatile double last; /* a signal handler may read the clock too */
	volatile double squares;
};

static INLINE double start_watching(struct stalls *stalls)
{
	return stalls->last = cpu_seconds();
}

static INLINE double watched_seconds(struct stalls *stalls)
{
	double now = cpu_seconds(), step = now - stalls->last;

	if (step > SHORTEST_STALL)
		stalls->squares += step * step;
	if (step > 0)
		stalls->last = now;
	return now;
}

/* As burn(). */
static INLINE double burn_watched(double seconds, struct stalls *stalls)
{
	double start = start_watching(stalls), took;

	do {
		spin(100000);
		took = watched_seconds(stalls) - start;
	} while (took < seconds);
	return took;
}

/* As report(), with the sum of the stalls' squares in a third column. */
static inline void report_watched(const char *what, double seconds,
				  const struct stalls *stalls)
{
	printf("%s %.6f %.6f\n", what, seconds, stalls->squares);
}

#endif
