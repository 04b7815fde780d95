// SPDX-License-Identifier: GPL-2.0
/*
 * A thread fills one block at a time, and a block is free once all that is in it has been
 * freed. Records are read in about the order in which they came, so few blocks linger.
 */
#include "record/perf/spill.h"

#include <glib.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "base/units.h"

/* Some of the largest records. */
#define BLOCK_BYTES (256 * KIB)

struct spill_block {
	uint32_t refs; /* of its cursor and its pieces; atomic */
	bool resident; /* atomic */
	uint8_t *bytes;
};

struct piece {
	struct spill_block *block;
	uint8_t memory[];
};

struct spill {
	size_t count;
	struct spill_block blocks[];
};

struct spill *spill_create(uint64_t bytes)
{
	size_t count = bytes / BLOCK_BYTES;
	uint8_t *all = mmap(NULL, count * BLOCK_BYTES, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct spill *spill;

	if (all == MAP_FAILED)
		return NULL;
	spill = g_malloc0(sizeof(*spill) + count * sizeof(*spill->blocks));
	spill->count = count;
	for (size_t i = 0; i < count; i++)
		spill->blocks[i].bytes = all + i * BLOCK_BYTES;
	return spill;
}

void spill_destroy(struct spill *spill)
{
	if (spill)
		munmap(spill->blocks->bytes, spill->count * BLOCK_BYTES);
	g_free(spill);
}

static bool get_if_free(struct spill_block *block)
{
	uint32_t none = 0;

	return __atomic_compare_exchange_n(&block->refs, &none, 1, false,
					   __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);
}

/* Pairs with get_if_free(), so that nobody still reads a block that is filled again. */
static void put(struct spill_block *block)
{
	__atomic_sub_fetch(&block->refs, 1, __ATOMIC_RELEASE);
}

/* Takes the lowest, whose pages are likely to be there. */
static bool next_block(struct spill_cursor *cursor)
{
	struct spill *spill = cursor->spill;

	if (cursor->block)
		put(g_steal_pointer(&cursor->block));
	for (size_t i = 0; !cursor->block && i < spill->count; i++)
		if (get_if_free(&spill->blocks[i]))
			cursor->block = &spill->blocks[i];
	if (cursor->block)
		__atomic_store_n(&cursor->block->resident, true,
				 __ATOMIC_RELAXED);
	cursor->used = 0;
	return cursor->block;
}

void *spill_alloc(struct spill_cursor *cursor, size_t size)
{
	size_t unit = sizeof(struct piece);
	struct piece *piece;

	size = unit + (size + unit - 1) / unit * unit;
	if ((!cursor->block || cursor->used + size > BLOCK_BYTES) &&
	    !next_block(cursor))
		return NULL;
	piece = (void *)(cursor->block->bytes + cursor->used);
	piece->block = cursor->block;
	__atomic_add_fetch(&piece->block->refs, 1, __ATOMIC_RELAXED);
	cursor->used += size;
	return piece->memory;
}

void spill_free(void *memory)
{
	put(((struct piece *)memory - 1)->block);
}

void spill_trim(struct spill *spill, uint64_t kept)
{
	for (size_t i = kept / BLOCK_BYTES; i < spill->count; i++) {
		struct spill_block *block = &spill->blocks[i];

		if (!__atomic_load_n(&block->resident, __ATOMIC_RELAXED) ||
		    !get_if_free(block))
			continue;
		madvise(block->bytes, BLOCK_BYTES, MADV_DONTNEED);
		__atomic_store_n(&block->resident, false, __ATOMIC_RELAXED);
		put(block);
	}
}
