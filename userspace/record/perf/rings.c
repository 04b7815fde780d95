// SPDX-License-Identifier: GPL-2.0
/*
 * Several threads take records out of a ring, with no lock, since any may lose its CPU for
 * long. Each copies the record at data_tail, and then tries to move data_tail past it. For
 * one that fails, the kernel may have written over the record meanwhile. ring_spill()
 * queues its copy before it tries, so a record that has left the ring is in the queue, and
 * the first copy of it there is sound.
 */
#include "record/perf/rings.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/units.h"
#include "record/perf/access.h"

#define WORD sizeof(uint64_t)

/* The LOST record that the kernel puts before the first one that fits again. */
#define LOST_BYTES 64

/* Those of a sample's fields that take a word each, and come before its call chain. */
#define PLAIN_FIELDS                                           \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | \
	 PERF_SAMPLE_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD)

struct ring_copy {
	struct ring_copy *link; /* in the queue */
	uint64_t position;
	uint64_t full_head; /* as in struct ring, when it was taken */
	uint64_t full_until;
	uint32_t size; /* in the ring */
	uint32_t length; /* of this structure */
	uint8_t record[];
};

static struct ring_plan *neediest(struct ring_plan *plans, size_t count,
				  uint64_t left)
{
	struct ring_plan *best = NULL;

	for (struct ring_plan *plan = plans; plan < plans + count; plan++)
		if (plan->size < plan->most &&
		    plan->size * plan->count <= left &&
		    (!best ||
		     plan->size * best->share < best->size * plan->share ||
		     (plan->size * best->share == best->size * plan->share &&
		      plan->share > best->share)))
			best = plan;
	return best;
}

uint64_t rings_plan(struct ring_plan *plans, size_t count, uint64_t budget)
{
	uint64_t page = getpagesize(), total = 0;
	struct ring_plan *plan;

	for (plan = plans; plan < plans + count; plan++) {
		plan->size = MAX(plan->least, page);
		total += (plan->size + page) * plan->count;
	}
	while (total < budget &&
	       (plan = neediest(plans, count, budget - total))) {
		total += plan->size * plan->count;
		plan->size *= 2;
	}
	return total;
}

/* The kernel wakes a thread whenever it has written so many more bytes. */
static uint64_t watermark(const struct ring *ring, uint64_t size)
{
	return size / (ring->roomy ? 2 : 4);
}

/* An event of the recorder's own holds the ring, so that it outlasts any profiled thread. */
int ring_open(struct ring *ring, uint64_t size)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = true,
		.exclude_kernel = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.watermark = true,
		.wakeup_watermark = watermark(ring, size),
	};
	int fd = access_open_event(&attr, 0, ring->cpu, 0), code;
	void *page;

	if (fd < 0)
		return -fd;
	page = mmap(NULL, size + getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		code = errno;
		close(fd);
		return code;
	}
	ring->fd = fd;
	ring->page = page;
	ring->data = (uint8_t *)page + getpagesize();
	ring->size = size;
	return 0;
}

void ring_close(struct ring *ring)
{
	if (!ring->page)
		return;
	munmap(g_steal_pointer(&ring->page), ring->size + getpagesize());
	close(ring->fd);
	g_free(ring->own);
}

int ring_pause(struct ring *ring, bool paused)
{
	return ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, paused) ? errno : 0;
}

/*
 * Even a word can wrap. The kernel ends a stack copy at the end of user memory, so an odd
 * stack pointer there gives an odd size, and puts all later records out of alignment.
 */
static void *read_bytes(const struct ring *ring, uint64_t position, void *to,
			size_t size)
{
	size_t at = position & (ring->size - 1);
	size_t first = MIN(size, ring->size - at);

	return mempcpy(mempcpy(to, ring->data + at, first), ring->data,
		       size - first);
}

static uint64_t read_word(const struct ring *ring, uint64_t position)
{
	uint64_t word;

	read_bytes(ring, position, &word, WORD);
	return word;
}

/* Pairs with the kernel's barrier in perf_output_put_handle(). */
static uint64_t load_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Pairs with claim() in the other threads. */
static uint64_t load_tail(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_tail, __ATOMIC_ACQUIRE);
}

/* Once this succeeds, the kernel may write over the record. */
static bool claim(struct ring *ring, __u64 position, uint32_t size)
{
	return __atomic_compare_exchange_n(&ring->page->data_tail, &position,
					   position + size, false,
					   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

/* A sample's stack copy is the size of its room, that room, and how much of it is used. */
struct stack_field {
	uint64_t start; /* of the room, within the sample */
	uint64_t room;
	uint64_t used;
};

/* All zero if there is none, or if the sample has been written over. */
static struct stack_field find_stack(const struct ring *ring, uint64_t position,
				     uint32_t size)
{
	const struct perf_event_attr *attr = &ring->stream->attr;
	uint64_t type = attr->sample_type, room, used;
	uint64_t at = (1 + __builtin_popcountll(type & PLAIN_FIELDS)) * WORD;

	if (!(type & PERF_SAMPLE_STACK_USER))
		return (struct stack_field){};
	if (type & PERF_SAMPLE_CALLCHAIN)
		at += (1 + (uint16_t)read_word(ring, position + at)) * WORD;
	if (read_word(ring, position + at))
		at += __builtin_popcountll(attr->sample_regs_user) * WORD;
	at += 2 * WORD;
	room = (uint16_t)read_word(ring, position + at - WORD);
	used = read_word(ring, position + at + room);
	if (at + room + WORD > size || !used || used > room)
		return (struct stack_field){};
	return (struct stack_field){ at, room, used };
}

/*
 * It leaves out the unused part of a stack copy, which is usually most of a sample. The
 * reader gives no cursor. NULL if @to has no room.
 */
static struct ring_copy *copy_record(struct ring *ring, uint64_t position,
				     struct spill_cursor *to)
{
	struct perf_event_header header;
	struct stack_field stack = {};
	struct ring_copy *copy;
	uint32_t size, length, rest;
	void *end;

	read_bytes(ring, position, &header, sizeof(header));
	size = CLAMP(header.size, sizeof(header), ring->size);
	if (header.type == PERF_RECORD_SAMPLE)
		stack = find_stack(ring, position, size);
	header.size = size - (stack.room - stack.used);
	length = sizeof(*copy) + header.size;
	if (!to) {
		g_free(ring->own);
		ring->own = g_malloc(length);
	}
	copy = to ? spill_alloc(to, length) : ring->own;
	if (!copy)
		return NULL;
	*copy = (struct ring_copy){ .position = position,
				    .size = size,
				    .length = length };
	rest = stack.start + stack.room;
	end = read_bytes(ring, position, copy->record,
			 stack.start + stack.used);
	read_bytes(ring, position + rest, end, size - rest);
	memcpy(copy->record, &header, sizeof(header));
	if (stack.room)
		memcpy(copy->record + stack.start - WORD, &stack.used, WORD);
	return copy;
}

/*
 * The kernel tells of a loss only with its next record, so a full ring is noticed here. It
 * can fill up until the very moment of a claim, so the bytes just @freed count as in use.
 */
static void note_if_full(const struct ring *ring, uint32_t freed,
			 struct ring_copy *copy)
{
	uint64_t head = load_head(ring);
	uint64_t end = load_tail(ring) + ring->size;

	if (head + freed + ring->largest + LOST_BYTES > end) {
		copy->full_head = copy->full_head ?: head;
		copy->full_until = access_now();
	}
}

static void enqueue(struct ring *ring, struct ring_copy *copy)
{
	__atomic_add_fetch(&ring->spilled, copy->length, __ATOMIC_RELAXED);
	while (!__atomic_compare_exchange_n(&ring->newest, &copy->link, copy,
					    true, __ATOMIC_RELEASE,
					    __ATOMIC_RELAXED))
		;
}

uint64_t ring_spill(struct ring *ring, struct spill_cursor *to, uint64_t room)
{
	uint64_t position = load_tail(ring), head = load_head(ring), moved = 0;
	uint32_t freed = 0;

	/* A ring that was emptied at the last wake-up holds a little under the watermark. */
	if (head - position < watermark(ring, ring->size) / 2)
		return 0;
	while (position < head && moved < room) {
		struct ring_copy *copy = copy_record(ring, position, to);
		uint32_t size;

		if (!copy)
			break;
		size = copy->size;
		note_if_full(ring, freed, copy);
		moved += copy->length;
		enqueue(ring, copy);
		freed = claim(ring, position, size) ? size : 0;
		position = load_tail(ring);
	}
	return moved;
}

uint64_t ring_spilled(const struct ring *ring)
{
	return __atomic_load_n(&ring->spilled, __ATOMIC_RELAXED);
}

/* Turns round all that has been queued. Pairs with enqueue(). */
static struct ring_copy *collect(struct ring *ring)
{
	struct ring_copy *newest, *oldest = NULL;

	newest = __atomic_exchange_n(&ring->newest, NULL, __ATOMIC_ACQUIRE);
	while (newest) {
		struct ring_copy *copy = newest;

		newest = copy->link;
		copy->link = oldest;
		oldest = copy;
	}
	return oldest;
}

/* Frees the copies at the queue's front whose records have been read. */
static void drop_read(struct ring *ring)
{
	for (;;) {
		struct ring_copy *copy = ring->oldest ?: collect(ring);

		ring->oldest = copy;
		if (!copy || copy->position >= ring->tail)
			return;
		ring->oldest = copy->link;
		__atomic_sub_fetch(&ring->spilled, copy->length,
				   __ATOMIC_RELAXED);
		spill_free(copy);
	}
}

/* The record at @ring->tail. It stays valid until that moves on. */
static struct ring_copy *fetch(struct ring *ring)
{
	if (load_tail(ring) == ring->tail) {
		struct ring_copy *copy = copy_record(ring, ring->tail, NULL);

		/* After the claim, another thread may empty the ring first. */
		note_if_full(ring, 0, copy);
		if (claim(ring, ring->tail, copy->size)) {
			note_if_full(ring, copy->size, copy);
			return copy;
		}
	}
	drop_read(ring);
	g_assert(ring->oldest && ring->oldest->position == ring->tail);
	return ring->oldest;
}

/* Sets the time of the next record. False if there is none up to @horizon. */
static bool peek(struct ring *ring, uint64_t horizon)
{
	bool has_id = ring->stream->attr.sample_type & PERF_SAMPLE_ID;
	struct perf_event_header header;
	uint64_t offset;

	if (ring->tail == ring->head)
		return false;
	ring->next = ring->next ?: fetch(ring);
	header = perf_header(ring->next->record);
	offset = header.type == PERF_RECORD_SAMPLE ?
			 3 * WORD :
			 header.size - (2 + has_id) * WORD;
	memcpy(&ring->time, ring->next->record + offset, WORD);
	return ring->time <= horizon;
}

static bool take(struct ring *ring, const struct ring_reader *reader)
{
	const struct ring_copy *copy = g_steal_pointer(&ring->next);
	bool more = reader->record(reader->context, ring, copy->record);

	ring->tail += copy->size;
	if (copy->full_head) {
		ring->was_full = true;
		ring->full_head = ring->full_head ?: copy->full_head;
		ring->full_until = copy->full_until;
	}
	if (ring->tail == ring->full_head) {
		ring->full_head = 0;
		reader->full(reader->context, ring, ring->time,
			     ring->full_until);
	}
	return more;
}

static bool is_before(const struct ring *a, const struct ring *b)
{
	return a->time < b->time || (a->time == b->time && a < b);
}

static void sift_down(struct ring **heap, size_t count, size_t at)
{
	struct ring *ring = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count &&
			 is_before(heap[child + 1], heap[child]);
		if (!is_before(heap[child], ring))
			break;
		heap[at] = heap[child];
	}
	heap[at] = ring;
}

bool rings_read(struct ring *rings, size_t count, uint64_t horizon,
		const struct ring_reader *reader)
{
	g_autofree struct ring **heap = g_new(struct ring *, count);
	size_t length = 0;
	bool more = true;

	for (struct ring *ring = rings; ring < rings + count; ring++) {
		drop_read(ring);
		ring->head = load_head(ring);
		if (peek(ring, horizon))
			heap[length++] = ring;
	}
	for (size_t i = length / 2; i--;)
		sift_down(heap, length, i);
	while (length && more) {
		more = take(*heap, reader);
		if (!peek(*heap, horizon))
			*heap = heap[--length];
		sift_down(heap, length, 0);
	}
	return !length;
}
