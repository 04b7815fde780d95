// SPDX-License-Identifier: GPL-2.0
#include "model/row_index.h"

#include <glib.h>

#define FIRST_SLOTS 1024

void row_index_init(struct row_index *index, size_t row_size)
{
	*index = (struct row_index){
		.slots = g_new0(uint32_t, FIRST_SLOTS),
		.row_size = row_size,
		.mask = FIRST_SLOTS - 1,
	};
}

void row_index_deinit(struct row_index *index)
{
	g_free(index->slots);
}

static void put(struct row_index *index, const void *rows, uint32_t number)
{
	uint32_t i = pair_hash(row_index_key(index, rows, number));

	while (index->slots[i & index->mask])
		i++;
	index->slots[i & index->mask] = number;
}

void row_index_reserve(struct row_index *index, const void *rows, size_t more)
{
	size_t had = (size_t)index->mask + 1, size = had;
	uint32_t *old = index->slots;

	while (index->count + more >= size / 2)
		size *= 2;
	if (size == had)
		return;
	index->slots = g_new0(uint32_t, size);
	index->mask = size - 1;
	for (size_t i = 0; i < had; i++)
		if (old[i])
			put(index, rows, old[i]);
	g_free(old);
}

void row_index_add(struct row_index *index, const void *rows, uint32_t number)
{
	if (index->count == index->mask / 2)
		row_index_reserve(index, rows, 1);
	put(index, rows, number);
	index->count++;
}
