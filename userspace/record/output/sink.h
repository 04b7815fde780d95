/* SPDX-License-Identifier: GPL-2.0 */
/* Where a recording goes: into one file, a series of files, or memory. */
#ifndef RECORD_OUTPUT_SINK_H
#define RECORD_OUTPUT_SINK_H

#include "record/output/output.h"
#include "record/resolve/pipeline.h"

struct sink {
	const struct sink_kind *kind;
	const struct record_config *config;
	struct pipeline *pipeline;
	json_t *description;
	struct prof_writer *writer;
	struct output output; /* the file that is being written, or will be */
	void *own; /* the kind's */
};

struct sink_kind {
	/* Returns the descriptor on which the writer begins, or -1. */
	int (*open)(struct sink *sink, GError **error);
	/* The writer has all that there will be. This may run the main loop. */
	bool (*finish)(struct sink *sink, const char *reason, GError **error);
	/* Only if @own is set. */
	void (*close)(struct sink *sink);

	/* The rest may be NULL. */

	/* The recording is sure to begin; until then nothing leaves a trace. */
	bool (*commit)(struct sink *sink, GError **error);
	/* While sampling, after the pipeline's tick and a flush. */
	bool (*tick)(struct sink *sink, GError **error);
	/* Amends what recorder_status() says. */
	void (*report)(const struct sink *sink, json_t *status);
};

extern const struct sink_kind sink_file;

/*
 * --rotate: one capture, written to one file after another. In the status, file is a
 * pattern, bytes counts all files, and series has rotate (ns), files, current, failures
 * (a count) and problems (the latest of those).
 */
extern const struct sink_kind sink_series;

void sink_close(struct sink *sink);

/* Whether the writer's file has reached --max-size. */
bool sink_is_full(const struct sink *sink);

/* Says in @writer's file, which is @output, that it ends after @duration. */
bool sink_end_file(struct prof_writer *writer, const struct output *output,
		   uint64_t duration, const char *reason, GError **error);

/* Does that for the current file, and flushes it to the disk. */
bool sink_complete_file(struct sink *sink, const char *reason, GError **error);

#endif
