/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Numbers distinct pairs from 1, in order of first sight. Trees of stacks are
 * built with it, at one look-up a frame, which is too hot for a GHashTable.
 */
#ifndef FORMAT_PAIRS_H
#define FORMAT_PAIRS_H

#include <stdint.h>

struct pair {
	uint32_t first;
	uint32_t second;
};

struct pairs {
	struct pair *items; /* 1 to @count */
	uint32_t *slots; /* numbers, by open addressing; at most half full */
	uint32_t count;
	uint32_t mask;
};

void pairs_init(struct pairs *pairs);
void pairs_deinit(struct pairs *pairs);
void pairs_grow(struct pairs *pairs);

static inline uint32_t pair_hash(struct pair pair)
{
	return (pair.first * 0x9e3779b97f4a7c15ULL +
		pair.second * 0xc2b2ae3d27d4eb4fULL) >>
	       32;
}

/* The slot that holds @pair's number, or else the empty one that would. */
static inline uint32_t *pairs_slot(const struct pairs *pairs, struct pair pair)
{
	for (uint32_t i = pair_hash(pair);; i++) {
		uint32_t *slot = &pairs->slots[i & pairs->mask];

		if (!*slot || (pairs->items[*slot].first == pair.first &&
			       pairs->items[*slot].second == pair.second))
			return slot;
	}
}

static inline uint32_t pairs_intern(struct pairs *pairs, uint32_t first,
				    uint32_t second)
{
	struct pair pair = { first, second };
	uint32_t *slot = pairs_slot(pairs, pair);

	if (*slot)
		return *slot;

	*slot = ++pairs->count;
	pairs->items[pairs->count] = pair;
	if (pairs->count == pairs->mask / 2)
		pairs_grow(pairs);
	return pairs->count;
}

#endif
