/* SPDX-License-Identifier: GPL-2.0 */
/* Where a recording goes: into one file, a series of files, or memory. */
#ifndef RECORD_SINK_H
#define RECORD_SINK_H

#include "record/output.h"
#include "record/stream.h"
#include "record/tally.h"

/* How long a file waits for samples and names that are still on their way. */
#define SINK_PATIENCE (30 * TICKS_PER_S)

struct sink {
	const struct sink_kind *kind;
	const struct record_config *config;
	struct stream *stream;
	struct tallies *tallies;
	json_t *description;
	struct prof_writer *writer;
	struct output output; /* the file that is being written, or will be */
	void *own; /* the kind's */
	/* Called often while finish() waits for another process. May be NULL. */
	void (*meanwhile)(void *context);
	void *context;
};

struct sink_kind {
	/* Returns the descriptor on which the writer begins, or -1. */
	int (*open)(struct sink *sink, GError **error);
	/* The recording is sure to begin; until then nothing leaves a trace. */
	bool (*commit)(struct sink *sink, GError **error);
	/* The writer has all that there will be. */
	bool (*finish)(struct sink *sink, const char *reason, GError **error);

	/* The rest may be NULL. */

	/* While sampling: the tallies are fresh, and the writer is flushed. */
	bool (*tick)(struct sink *sink, GError **error);
	/* Amends what recorder_status() says. */
	void (*report)(const struct sink *sink, json_t *status);
	void (*close)(struct sink *sink);
};

extern const struct sink_kind sink_file;

void sink_close(struct sink *sink);

/* Whether the writer's file has reached --max-size. */
bool sink_is_full(const struct sink *sink);

/*
 * In nanoseconds since 1970, the moment at which sampling had run for @elapsed.
 * It goes by the clock as it is now, which may have been set since the start.
 */
uint64_t sink_date(const struct sink *sink, uint64_t elapsed);

/* As prof_writer_next_file(), and the new file gets all names afresh. */
bool sink_next_file(struct sink *sink, int fd, json_t *description,
		    struct prof_writer **rest, GError **error);

/* Says in @writer's file, which is @output, that it ends after @duration. */
bool sink_end_file(struct prof_writer *writer, const struct output *output,
		   uint64_t duration, const char *reason, GError **error);

/* Does that for the current file, and flushes it to the disk. */
bool sink_complete_file(struct sink *sink, const char *reason, GError **error);

#endif
