/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds rows by the struct pair that each begins with. Unlike format/pairs.h, it keeps no
 * copy of the keys, which saves a cache miss in every look-up. Row 0 is never in it.
 */
#ifndef MODEL_ROW_INDEX_H
#define MODEL_ROW_INDEX_H

#include <stddef.h>

#include "format/pairs.h"

struct row_index {
	uint32_t *slots; /* numbers, by open addressing; at most half full */
	size_t row_size;
	uint32_t count;
	uint32_t mask;
};

void row_index_init(struct row_index *index, size_t row_size);
void row_index_deinit(struct row_index *index);

/* Makes room for @more rows. @rows may have moved since the last call. */
void row_index_reserve(struct row_index *index, const void *rows, size_t more);

static inline struct pair row_index_key(const struct row_index *index,
					const void *rows, uint32_t number)
{
	const uint32_t *row = rows + number * index->row_size;

	return (struct pair){ row[0], row[1] };
}

static inline void row_index_prefetch(const struct row_index *index,
				      struct pair key)
{
	__builtin_prefetch(&index->slots[pair_hash(key) & index->mask]);
}

/* The number of a row with @key, or 0. */
static inline uint32_t row_index_find(const struct row_index *index,
				      const void *rows, struct pair key)
{
	for (uint32_t i = pair_hash(key);; i++) {
		uint32_t number = index->slots[i & index->mask];
		struct pair found;

		if (!number)
			return 0;
		found = row_index_key(index, rows, number);
		if (found.first == key.first && found.second == key.second)
			return number;
	}
}

/* No row that is in @index may have the same key. */
void row_index_add(struct row_index *index, const void *rows, uint32_t number);

#endif
