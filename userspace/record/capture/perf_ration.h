/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each stack of a wait costs its thread some microseconds. Past a budget on any one CPU,
 * the samples of context switches therefore pause for the rest of the second.
 */
#ifndef RECORD_CAPTURE_PERF_RATION_H
#define RECORD_CAPTURE_PERF_RATION_H

#include "record/capture/perf_events.h"

struct ration {
	const struct feed *feed; /* or NULL */
	uint32_t nr_cpus;
	uint32_t *counts; /* by CPU, in this second */
	uint64_t since;
	bool spent;
	bool paused;
};

void ration_init(struct ration *ration, const struct feed *feed,
		 uint32_t nr_cpus);
void ration_deinit(struct ration *ration);

/*
 * True if these stacks, taken at @time, overdraw the budget. The feed then pauses at once,
 * since a reader that is flooded might otherwise never catch up.
 */
bool ration_spend(struct ration *ration, uint32_t cpu, uint64_t count,
		  uint64_t time);
/* For a reader that has caught up. Resumes the feed if its second is over. */
void ration_resume(struct ration *ration, uint64_t now);

#endif
