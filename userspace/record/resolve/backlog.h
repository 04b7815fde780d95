/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples on their way to the file. One that needs an object or a MAPS record
 * waits here for just that, within limits of memory and time. None is dropped:
 * past a limit it is written as it is.
 */
#ifndef RECORD_RESOLVE_BACKLOG_H
#define RECORD_RESOLVE_BACKLOG_H

#include <sprof/unwind.h>
#include <stdint.h>

#include "record/resolve/open_waits.h"

struct backlog;

struct backlog *backlog_create(struct samples *samples, struct objects *objects,
			       struct open_waits *open, struct jit_symbols *jit,
			       uint32_t depth);
void backlog_destroy(struct backlog *backlog);

void backlog_add_sample(struct backlog *backlog,
			const struct sprof_sample *sample);
void backlog_add_maps(struct backlog *backlog,
		      const struct sprof_maps_record *record);
void backlog_object_ready(struct backlog *backlog, uint32_t id);
/* @caught_up: the latest read left nothing in the rings. */
void backlog_tick(struct backlog *backlog, bool caught_up);

/* No more records will come, so there is no point in waiting for mappings. */
void backlog_end_of_records(struct backlog *backlog);

/*
 * Holds all that comes after the capture's @time, the rest of a wait too, for the next
 * file. A @time of 0 writes it.
 */
void backlog_hold_after(struct backlog *backlog, uint64_t time);
bool backlog_is_full(const struct backlog *backlog);

/* Writes every sample now. */
void backlog_give_up(struct backlog *backlog);

size_t backlog_length(const struct backlog *backlog);

/* Whether a sample is waiting that began by the capture's @time, and is not merely held. */
bool backlog_reaches(const struct backlog *backlog, uint64_t time);

/* walk.c. Finishes a stack walk from the copy that the module took where it stopped. */

/* An object's rows, or NULL if they are not to be had. */
typedef const struct sprof_rows *walk_rows_fn(void *context, uint32_t object);

#define WALK_CACHE_BITS 12

/* The rules of recent frames. An object's number is never reused, so none goes stale. */
struct walk_cache {
	struct walk_slot {
		uint64_t code; /* an object and an offset; 0 if it is empty */
		struct sprof_rule rule;
	} slots[1 << WALK_CACHE_BITS];
};

struct walk {
	const struct sprof_maps_record *maps;
	walk_rows_fn *rows;
	void *context;
	uint32_t depth;
	struct walk_cache *cache;
	__u64 *sps; /* NULL, or gets the stack pointer of each frame that has one here */
};

/*
 * @sample has a copy. @out becomes the same sample with all the frames that can
 * be found and no copy, so it needs room for @walk->depth user frames. If it
 * ends in SPROF_END_NO_TABLE, rows were missing or the copy was too short.
 */
void walk_finish(const struct walk *walk, const struct sprof_sample *sample,
		 struct sprof_sample *out);

#endif
