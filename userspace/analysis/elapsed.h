/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Divides the time that passed, where activity.h sums over threads. Each moment goes
 * to the most telling thing that any thread did then: running comes before waiting for
 * a disk, that before sleeping, and that before waiting for another of the threads.
 */
#ifndef ANALYSIS_ELAPSED_H
#define ANALYSIS_ELAPSED_H

#include "analysis/activity.h"

/* The moments of one cause. ACTIVITY_USER stands for running in either mode. */
struct elapsed_part {
	unsigned int cause;
	uint64_t time;
	unsigned int
		level; /* the one that has most of @time; see elapsed_level() */
};

struct elapsed {
	struct elapsed_part parts[ACTIVITY_CAUSES]; /* longest first */
	uint64_t total;
	bool partial; /* @total is only the time that has samples, which is much less */
};

void elapsed_divide(struct elapsed *elapsed, const struct activity *activity);

/* Of the samples at one moment, that of the lowest level has it. */
unsigned int elapsed_level(const struct activity *activity,
			   const struct model_sample *sample);

/* The time of its active threads, without their waits for other selected threads. */
uint64_t elapsed_own_time(const struct activity *activity,
			  const struct activity_process *process);

/* The share of the time in which no thread ran. */
double elapsed_waited_percent(const struct elapsed *elapsed);

#endif
