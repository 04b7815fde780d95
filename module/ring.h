/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A queue of records with one writer, which is a CPU with interrupts off, and
 * one reader. Records are built in place and are never split: the last of a lap
 * runs on into an overhang, and the next starts at the beginning.
 */
#ifndef SPROF_RING_H
#define SPROF_RING_H

#include <linux/cache.h>
#include <linux/types.h>

struct sprof_ring_cursor {
	u64 total; /* bytes passed, where every lap counts as the ring's size */
	size_t at;
};

/* A zeroed ring is valid: it has nothing to read and no room to write. */
struct sprof_ring {
	void *data;
	size_t size;
	size_t overhang;
	struct sprof_ring_cursor head;
	struct sprof_ring_cursor tail ____cacheline_aligned;
	u64 mark; /* the reader stops here */
};

/* No record may be longer than @longest. The writer may be running already. */
int sprof_ring_init(struct sprof_ring *ring, size_t size, size_t longest);
void sprof_ring_deinit(struct sprof_ring *ring);

/* Any context. */
size_t sprof_ring_used(const struct sprof_ring *ring);
bool sprof_ring_wants_reader(const struct sprof_ring *ring);

/*
 * For the writer, in any context: the space at *@record, and the bytes then
 * used.
 */
size_t sprof_ring_room(struct sprof_ring *ring, void **record);
void sprof_ring_commit(struct sprof_ring *ring, size_t size);

/* For the reader: mark the current head, and then copy records up to the mark. */
void sprof_ring_mark(struct sprof_ring *ring);
ssize_t sprof_ring_read(struct sprof_ring *ring, char __user *to, size_t room);

static inline bool sprof_ring_at_mark(const struct sprof_ring *ring)
{
	return ring->tail.total == ring->mark;
}

#endif
