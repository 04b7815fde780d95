/* SPDX-License-Identifier: GPL-2.0 */
/* What the kernel tells of this machine's kinds of core, and their counters. */
#ifndef RECORD_EVENTS_PMU_H
#define RECORD_EVENTS_PMU_H

#include "base/units.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* The counters of one kind of core. A raw event's number is its own. */
struct pmu {
	char name[64]; /* first, so that strcmp() orders these */
	uint32_t type;
	bool everywhere; /* else only on @cpus */
	uint8_t cpus[UNITS_MAX_CPUS / 8];
};

/* Of struct pmu, as @directory has them; empty if there are no counters. */
GArray *pmus_find(const char *directory);

/* "GenuineIntel-6-8F", as the kernel's tables key it; "" for other CPUs. */
char *pmu_cpu_id(const char *cpuinfo);

/*
 * The name of the counter for cycles spent waiting for memory, with its number in
 * @config; NULL if none is known for these cores.
 */
const char *pmu_stall_counter(const char *directory, const struct pmu *pmu,
			      const char *cpu_id, uint64_t *config);

/* kernel.perf_event_max_sample_rate, or 0. */
uint64_t pmu_rate_limit(void);

#endif
