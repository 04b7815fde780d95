/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples on their way to the file. One that needs an object or a MAPS record
 * waits here for just that, within limits of memory and time. None is dropped:
 * past a limit it is written as it is.
 */
#ifndef RECORD_BACKLOG_H
#define RECORD_BACKLOG_H

#include "record/samples.h"

struct backlog;

struct backlog *backlog_create(struct samples *samples, struct objects *objects,
			       struct runtimes *runtimes, uint32_t depth);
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

/* Writes every sample now. */
void backlog_give_up(struct backlog *backlog);

size_t backlog_length(const struct backlog *backlog);

/* Whether a sample from the module's @time, or from before it, is waiting. */
bool backlog_reaches(const struct backlog *backlog, uint64_t time);

#endif
