/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread was doing at a given moment. */
#ifndef QUERY_TIMELINE_H
#define QUERY_TIMELINE_H

#include "format/pairs.h"
#include "model/model.h"

/* One thread, on the clock of one series. */
struct timeline {
	uint32_t leader; /* of that series */
	uint32_t row; /* the thread's last in the model */
	uint64_t from; /* the first and the last sign of it */
	uint64_t until;
	bool followed; /* it was recorded, and is not only known as a waker */
	bool on_chain; /* for the user of the timelines */

	bool sorted;
	GArray *waits; /* by their beginning */
	GArray *points; /* CPU samples and, without shared ticks, short waits */
	GArray *births; /* struct prof_birth: a TID may be used again */
};

struct timelines {
	const struct model *model;
	struct pairs numbers;
	GPtrArray *all; /* struct timeline */
};

/* From the samples of @event, which measures time. */
void timelines_init(struct timelines *timelines, const struct model *model,
		    unsigned int event);
void timelines_deinit(struct timelines *timelines);

/* That of the thread in @row. It is empty if the series has no such thread. */
struct timeline *timeline_of(struct timelines *timelines, uint32_t leader,
			     uint32_t row);

/* The wait that covers @time, or NULL. */
const struct model_sample *timeline_wait(struct timeline *timeline,
					 uint64_t time);

/* The CPU sample that a tick at @time caused, at most @delay later; or NULL. */
const struct model_sample *timeline_sample(struct timeline *timeline,
					   uint64_t time, uint64_t delay);

/* The point that is nearest to @time and within @reach of it; or NULL. */
const struct model_sample *timeline_nearest(struct timeline *timeline,
					    uint64_t time, uint64_t reach);

/* One of the points within @reach of @time, drawn in proportion to its weight; or NULL. */
const struct model_sample *timeline_draw(struct timeline *timeline,
					 uint64_t time, uint64_t reach);

/* The birth of the thread that had this TID at @time; or NULL. */
const struct prof_birth *timeline_birth(struct timeline *timeline,
					uint64_t time);

#endif
