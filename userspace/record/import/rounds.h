/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Puts a file's records in time order. perf empties each CPU's ring in turn, and ends each
 * such round with a marker. A record may be older than some of the round before, but not
 * than any of the round before that.
 */
#ifndef RECORD_IMPORT_ROUNDS_H
#define RECORD_IMPORT_ROUNDS_H

#include "record/import/perf_data.h"

struct rounds {
	perf_record_fn *take;
	void *context;
	GArray *held;
	struct chunk *filling; /* or NULL */
	GPtrArray *spare; /* empty chunks */
	size_t nr_chunks; /* the others */
	uint64_t newest;
	uint64_t settled; /* the newest time as of the previous marker */
	uint64_t passed; /* the newest time that has been passed on */
	uint64_t late; /* records that came after a newer one was passed on */
};

void rounds_init(struct rounds *rounds, perf_record_fn *take, void *context);

/* A record whose @time is 0 is passed on at once. */
void rounds_add(struct rounds *rounds, const struct perf_event_header *record,
		uint64_t time);
void rounds_next(struct rounds *rounds);

/* Passes on the rest, and frees it all. */
void rounds_finish(struct rounds *rounds);

#endif
