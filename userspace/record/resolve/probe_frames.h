/* SPDX-License-Identifier: GPL-2.0 */
/* What the samples of probes need that others do not. */
#ifndef RECORD_RESOLVE_PROBE_FRAMES_H
#define RECORD_RESOLVE_PROBE_FRAMES_H

#include "record/binaries/objects.h"
#include "record/resolve/kernel_symbols.h"

struct probe_frames {
	const struct capture *capture;
	struct kernel *kernel;
	GHashTable *latest; /* by CPU and source: a sample, as a GByteArray */
};

void probe_frames_init(struct probe_frames *probes,
		       const struct capture *capture, struct kernel *kernel);
void probe_frames_deinit(struct probe_frames *probes);

/* How many innermost frames only lead from a tracepoint to the module. */
unsigned int probe_frames_tracing(struct probe_frames *probes,
				  const struct sprof_sample *sample);

/* Keeps each probe's latest sample on each CPU. It has no copy of the stack. */
void probe_frames_note(struct probe_frames *probes,
		       const struct sprof_sample *sample);

/* Marks the objects of those samples as in use. */
void probe_frames_keep_alive(struct probe_frames *probes,
			     struct objects *objects);

/* Gives up that sample, which the caller frees; NULL if there is none. */
struct sprof_sample *probe_frames_take_latest(struct probe_frames *probes,
					      uint32_t cpu, uint8_t source);

#endif
