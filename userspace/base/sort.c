// SPDX-License-Identifier: GPL-2.0
#include "base/sort.h"

#include <string.h>

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)

struct entry {
	uint64_t key;
	size_t index;
};

static void sort_by_digit(const struct entry *from, struct entry *to,
			  size_t count, unsigned int shift)
{
	size_t next[DIGITS + 1] = {};

	for (size_t i = 0; i < count; i++)
		next[(from[i].key >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		next[digit] += next[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

static uint64_t key_at(const char *items, size_t size, size_t index)
{
	return *(const uint64_t *)(items + index * size);
}

/* How many of the first items are in their final places. Most lists come nearly sorted. */
static size_t count_settled(const char *items, size_t count, size_t size)
{
	size_t sorted = MIN(count, 1);
	uint64_t least = UINT64_MAX;

	while (sorted < count &&
	       key_at(items, size, sorted - 1) <= key_at(items, size, sorted))
		sorted++;
	for (size_t i = sorted; i < count; i++)
		least = MIN(least, key_at(items, size, i));
	return sorted_rank(items, sorted, size, least);
}

static void sort_items(char *data, size_t count, size_t size)
{
	g_autofree struct entry *from = g_new(struct entry, count);
	g_autofree struct entry *to = g_new(struct entry, count);
	g_autofree char *items = g_memdup2(data, count * size);
	uint64_t differing = 0;

	for (size_t i = 0; i < count; i++) {
		from[i] = (struct entry){ key_at(items, size, i), i };
		differing |= from[i].key ^ from[0].key;
	}
	for (unsigned int shift = 0; shift < 64 && differing >> shift;
	     shift += DIGIT_BITS) {
		struct entry *sorted = to;

		sort_by_digit(from, to, count, shift);
		to = from;
		from = sorted;
	}
	for (size_t i = 0; i < count; i++)
		memcpy(data + i * size, items + from[i].index * size, size);
}

void sort_by_key(GArray *array)
{
	size_t size = g_array_get_element_size(array);
	size_t settled = count_settled(array->data, array->len, size);

	if (settled < array->len)
		sort_items(array->data + settled * size, array->len - settled,
			   size);
}

void *array_find(GArray *array, uint64_t key)
{
	size_t below = key ? array_rank(array, key - 1) : 0;
	void *item;

	if (below == array->len)
		return NULL;
	item = array->data + below * g_array_get_element_size(array);
	return *(uint64_t *)item == key ? item : NULL;
}
