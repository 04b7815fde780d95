/* SPDX-License-Identifier: GPL-2.0 */
/* Where a thread's time goes, by the scheduler's own statistics. */
#ifndef WORKLOADS_ACCOUNT_H
#define WORKLOADS_ACCOUNT_H

#include <err.h>
#include <sched.h>

#include "burn.h"

struct account {
	double wall;
	double running;
	double runqueue;
};

static inline double wall_seconds(void)
{
	return seconds_on(CLOCK_MONOTONIC);
}

static inline struct account account_now(void)
{
	FILE *file = fopen("/proc/thread-self/schedstat", "r");
	double queued;

	if (!file || fscanf(file, "%*f %lf", &queued) != 1)
		err(1, "schedstat");
	fclose(file);
	return (struct account){ wall_seconds(), cpu_seconds(), queued / 1e9 };
}

/* Reports the time since @start, the blocked part under the name @cause. */
static inline void account_report(struct account start, const char *cause)
{
	struct account end = account_now();
	double running = end.running - start.running;
	double runqueue = end.runqueue - start.runqueue;

	report("running", running);
	report("runqueue", runqueue);
	report(cause, end.wall - start.wall - running - runqueue);
}

static inline void stay_on_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

#endif
