/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Ratios of hardware counters, such as IPC. Each counter is sampled on its own, so
 * a ratio divides two sums that were taken under one filter.
 */
#ifndef ANALYSIS_RATIOS_H
#define ANALYSIS_RATIOS_H

#include "query/selection.h"

enum ratio {
	RATIO_IPC, /* instructions a cycle */
	RATIO_MPKI, /* cache misses in a thousand instructions */
	RATIO_STALLED, /* the part of the cycles spent waiting for memory */
	NR_RATIOS,
};

/* Members that are 0 mean any; @host and @tid go together, and with no other. */
struct ratio_key {
	const char *process;
	const char *host;
	uint32_t function; /* the leaf; with @process, as model_common() has it */
	uint32_t tid;
};

struct ratios;

struct ratios *ratios_create(const struct selection *selection);
void ratios_destroy(struct ratios *ratios);

/* The event on top of the fraction, or NULL if either was not recorded. */
const struct model_event *ratios_event(const struct ratios *ratios,
				       enum ratio ratio);

/* NAN if it was not recorded, or there are too few samples to tell. */
double ratios_value(const struct ratios *ratios, enum ratio ratio,
		    struct ratio_key key);

#endif
