/* SPDX-License-Identifier: GPL-2.0 */
/* Names for a perf.data's generated code, from the /tmp/perf-PID.map that its process left. */
#ifndef RECORD_IMPORT_PERF_MAPS_H
#define RECORD_IMPORT_PERF_MAPS_H

#include "format/writer.h"
#include "record/capture/capture.h"
#include "record/import/origin.h"

struct perf_maps {
	const struct survey *survey;
	const struct origin *origin;
	GHashTable *processes;
};

void perf_maps_init(struct perf_maps *maps, const struct survey *survey,
		    const struct origin *origin);
void perf_maps_deinit(struct perf_maps *maps);

/* A jit_ask_fn, whose context is the struct perf_maps. */
void perf_maps_ask(void *context, const struct sprof_sample *sample,
		   uint64_t address);
void perf_maps_ended(struct perf_maps *maps, const struct sprof_task *task,
		     uint64_t time);

/* Writes the names of all that was asked. A map that is refused gets a warning. */
void perf_maps_answer(struct perf_maps *maps, struct prof_writer *writer,
		      struct capture *capture);

#endif
