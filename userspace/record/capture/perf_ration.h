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

void ration_spend(struct ration *ration, uint32_t cpu, uint64_t count);
/* Pauses or resumes the feed. Returns whether it is paused. */
bool ration_update(struct ration *ration, uint64_t now);

#endif
