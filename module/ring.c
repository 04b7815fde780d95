// SPDX-License-Identifier: GPL-2.0
#include <linux/gfp.h>
#include <linux/sizes.h>
#include <linux/sprof.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "ring.h"

int sprof_ring_init(struct sprof_ring *ring, size_t size, size_t longest)
{
	/* Not zeroed: the writer sets every byte that it commits. */
	ring->data =
		__vmalloc(size + longest, GFP_KERNEL_ACCOUNT | __GFP_NOWARN |
						  __GFP_RETRY_MAYFAIL);
	if (!ring->data)
		return -ENOMEM;
	ring->overhang = longest;
	/* Pairs with sprof_ring_room(). */
	smp_store_release(&ring->size, size);
	return 0;
}

void sprof_ring_deinit(struct sprof_ring *ring)
{
	vfree(ring->data);
}

size_t sprof_ring_used(const struct sprof_ring *ring)
{
	/* Pairs with publish(): the reader is done with all before the tail. */
	u64 tail = smp_load_acquire(&ring->tail.total);

	return READ_ONCE(ring->head.total) - tail;
}

/* Early enough that half of the ring stays free, as stack copies need. */
bool sprof_ring_wants_reader(const struct sprof_ring *ring)
{
	return sprof_ring_used(ring) >
	       min_t(size_t, READ_ONCE(ring->size) / 4, SZ_1M);
}

static void advance(const struct sprof_ring *ring,
		    struct sprof_ring_cursor *cursor, size_t size)
{
	size_t left = ring->size - cursor->at;

	cursor->total += min(size, left);
	cursor->at = size < left ? cursor->at + size : 0;
}

static void publish(struct sprof_ring_cursor *cursor,
		    struct sprof_ring_cursor moved)
{
	cursor->at = moved.at;
	/* Pairs with sprof_ring_mark() for the head, _used() for the tail. */
	smp_store_release(&cursor->total, moved.total);
}

size_t sprof_ring_room(struct sprof_ring *ring, void **record)
{
	/* Pairs with sprof_ring_init(). */
	size_t size = smp_load_acquire(&ring->size);
	size_t free = size - sprof_ring_used(ring);
	size_t left = size - ring->head.at;

	if (!size)
		return 0;
	*record = ring->data + ring->head.at;
	/* The overhang is free once the reader has left the previous lap. */
	return free >= left ? left + ring->overhang : free;
}

void sprof_ring_commit(struct sprof_ring *ring, size_t size)
{
	struct sprof_ring_cursor head = ring->head;

	advance(ring, &head, size);
	publish(&ring->head, head);
}

void sprof_ring_mark(struct sprof_ring *ring)
{
	/* Pairs with publish(): all before the head has been written. */
	ring->mark = smp_load_acquire(&ring->head.total);
}

/* Copies whole records, up to the mark or the end of the lap. */
ssize_t sprof_ring_read(struct sprof_ring *ring, char __user *to, size_t room)
{
	struct sprof_ring_cursor tail = ring->tail;
	size_t size = 0;

	while (tail.total != ring->mark) {
		const struct sprof_record *record = ring->data + tail.at;

		if (record->size > room - size)
			break;
		size += record->size;
		advance(ring, &tail, record->size);
		if (!tail.at)
			break;
	}
	if (copy_to_user(to, ring->data + ring->tail.at, size))
		return -EFAULT;
	publish(&ring->tail, tail);
	return size;
}
