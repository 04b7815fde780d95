/* SPDX-License-Identifier: GPL-2.0 */
/* What the samples of probes need that others do not. */
#ifndef RECORD_HITS_H
#define RECORD_HITS_H

#include "record/kernel.h"
#include "record/objects.h"

struct hits {
	const struct device *device;
	struct kernel *kernel;
	GHashTable *plumbing; /* by kernel address: whether it is */
	GHashTable *latest; /* by CPU and source: a sample, as a GByteArray */
};

void hits_init(struct hits *hits, const struct device *device,
	       struct kernel *kernel);
void hits_deinit(struct hits *hits);

/* How many innermost frames only lead from a tracepoint to the module. */
unsigned int hits_plumbing(struct hits *hits,
			   const struct sprof_sample *sample);

/* When kernel addresses may have come to mean something else. */
void hits_forget_kernel(struct hits *hits);

/* Keeps each probe's latest sample on each CPU. It has no copy of the stack. */
void hits_note(struct hits *hits, const struct sprof_sample *sample);

/* Marks the objects of those samples as in use. */
void hits_keep_alive(struct hits *hits, struct objects *objects);

/* Gives up that sample, which the caller frees; NULL if there is none. */
struct sprof_sample *hits_take_latest(struct hits *hits, uint32_t cpu,
				      uint8_t source);

#endif
