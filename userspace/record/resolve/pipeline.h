/* SPDX-License-Identifier: GPL-2.0 */
/* Everything between the capture's records and the writer. */
#ifndef RECORD_RESOLVE_PIPELINE_H
#define RECORD_RESOLVE_PIPELINE_H

#include "record/resolve/backlog.h"
#include "record/resolve/tally.h"

/* Sinks use only the capture and the functions. */
struct pipeline {
	struct capture *capture;
	struct prof_writer *writer;
	struct objects *objects;
	struct kernel *kernel;
	struct tasks tasks;
	struct lru codes;
	struct dictionary *dictionary;
	struct samples *samples;
	struct open_waits *open;
	struct backlog *backlog;
	struct jit_symbols *jit;
	struct tallies tallies;
	GHashTable *loaded; /* the names of kernel modules that have come */
	GQueue barriers;
	struct barrier *cut; /* or NULL */
	bool follows; /* chosen processes, and not the whole system */
	bool keeps; /* a flight recorder lists waits only for a snapshot */
	/* The capture's times before which waits in progress are asked for, listed and read. */
	uint64_t waits_asked;
	uint64_t waits_listed;
	uint64_t waits_read;
	uint64_t waits_asked_again;
	void *buffer;
	bool more; /* the latest read may have left records behind */
	bool ended; /* the capture has stopped, and all has been read */
};

void pipeline_init(struct pipeline *pipeline, struct capture *capture,
		   struct prof_writer *writer,
		   const struct record_config *config);
void pipeline_deinit(struct pipeline *pipeline);

/* Starts the capture, and with it the first file's time. */
bool pipeline_start(struct pipeline *pipeline, GError **error);

/* After each round of the main loop. It reads one buffer, so a flood starves nothing. */
bool pipeline_run(struct pipeline *pipeline, GError **error);
/* Advances the recorder's clock. */
bool pipeline_tick(struct pipeline *pipeline, GError **error);

/* Whether the writer has all the samples, and all their names. */
bool pipeline_finished(struct pipeline *pipeline);

/* Brings the counts and the times below up to date, and flushes the writer. */
bool pipeline_flush(struct pipeline *pipeline, GError **error);

/* Nanoseconds of sampling, as of the latest tick or flush: in all, and in this file. */
uint64_t pipeline_elapsed(const struct pipeline *pipeline);
uint64_t pipeline_file_time(const struct pipeline *pipeline);

/*
 * In nanoseconds since 1970, the moment at which sampling had run for @elapsed. It goes
 * by the clock as it is now, which may have been set since the start.
 */
uint64_t pipeline_date(const struct pipeline *pipeline, uint64_t elapsed);

/* Without @complete, the wait was given up. */
typedef void barrier_fn(void *context, bool complete);

/*
 * Calls @passed, perhaps at once, when the writer has the samples up to @elapsed, the waits
 * in progress then, and the JIT names of all that it has. With an @elapsed of 0, it waits
 * only for those names.
 */
void pipeline_barrier(struct pipeline *pipeline, uint64_t elapsed,
		      barrier_fn *passed, void *context);

/*
 * Ends the file's time at the latest tick, and holds back all that is later. Calls @passed
 * when the file has all that is earlier, or after two seconds; that should begin another
 * file.
 */
void pipeline_cut(struct pipeline *pipeline, barrier_fn *passed, void *context);
bool pipeline_is_cutting(const struct pipeline *pipeline);

/* It also calls a cut off. */
void pipeline_give_up_barriers(struct pipeline *pipeline);

/*
 * Goes on in a new file, which gets all names afresh. With @previous, its times start
 * from 0, and that is set to a writer for the old file, which gets late JIT names until
 * the next barrier has passed. Without, the times go on.
 */
bool pipeline_begin_file(struct pipeline *pipeline, int fd, json_t *description,
			 struct prof_writer **previous, GError **error);

#endif
