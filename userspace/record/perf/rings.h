/* SPDX-License-Identifier: GPL-2.0 */
/*
 * perf's ring buffers, read as one series in time order. Each kind of record has a ring of
 * its own on each CPU, so that samples cannot crowd mappings out.
 */
#ifndef RECORD_PERF_RINGS_H
#define RECORD_PERF_RINGS_H

#include <glib.h>
#include <stdbool.h>

#include "record/perf/decoder.h"
#include "record/perf/spill.h"

/* What one kind of ring asks for. Sizes are powers of two. */
struct ring_plan {
	uint32_t share; /* of the memory, against the others' */
	uint32_t count; /* of such rings */
	uint64_t least;
	uint64_t most;
	uint64_t size; /* the answer */
};

/* Returns the memory that they lock together, which is over @budget if none can be less. */
uint64_t rings_plan(struct ring_plan *plans, size_t count, uint64_t budget);

struct ring {
	/* The caller sets these. Its records must have IP, TID, TIME and CPU. */
	const struct perf_stream *stream;
	uint32_t cpu;
	uint32_t largest; /* of its records */
	bool roomy; /* it need not be drained until it is half full */

	int fd; /* for PERF_EVENT_IOC_SET_OUTPUT and poll() */
	struct perf_event_mmap_page *page;
	const uint8_t *data;
	uint64_t size;

	/* The queue from ring_spill() to the reader. These are atomic. */
	struct ring_copy *newest; /* linked to older ones */
	uint64_t spilled; /* its bytes */

	/* The reader's. */
	struct ring_copy *oldest; /* the queue's front, linked to newer ones */
	uint64_t head;
	uint64_t tail;
	struct ring_copy *next; /* the record at @tail, or NULL */
	uint64_t time; /* of that */
	struct ring_copy *own; /* the latest that it took from the ring itself */
	uint64_t full_head; /* unless 0, it had no room after this place, */
	uint64_t full_until; /* up to this time */
	bool was_full;
	uint64_t lost; /* as its LOST records have said */
};

/* Returns an errno, or 0. EPERM means that no more memory may be locked. */
int ring_open(struct ring *ring, uint64_t size);
void ring_close(struct ring *ring);
/* The kernel counts what a paused ring refuses as lost. Returns an errno, or 0. */
int ring_pause(struct ring *ring, bool paused);

/*
 * For any thread beside the reader, which it never waits for. If the reader is behind, it
 * moves about @room bytes at most to @to, and returns how many. Once that memory is
 * destroyed, the ring can only be closed.
 */
uint64_t ring_spill(struct ring *ring, struct spill_cursor *to, uint64_t room);
/* How many of those the reader has yet to take. */
uint64_t ring_spilled(const struct ring *ring);

struct ring_reader {
	/* Returns whether to go on. */
	bool (*record)(void *context, struct ring *ring, const void *record);
	/* The ring had no room in this stretch, which follows the latest record. */
	void (*full)(void *context, struct ring *ring, uint64_t from,
		     uint64_t until);
	void *context;
};

/*
 * Takes the records up to @horizon, which is past. Whatever caused such a record was in
 * its own ring by then, so a mapping comes before its samples. Of records with one time,
 * the earlier ring's is first. True if none is left.
 */
bool rings_read(struct ring *rings, size_t count, uint64_t horizon,
		const struct ring_reader *reader);

#endif
