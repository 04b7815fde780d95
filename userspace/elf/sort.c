// SPDX-License-Identifier: GPL-2.0
#include "elf/sort.h"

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

void sort_by_key(GArray *array)
{
	size_t size = g_array_get_element_size(array), count = array->len;
	g_autofree struct entry *from = g_new(struct entry, count);
	g_autofree struct entry *to = g_new(struct entry, count);
	g_autofree char *items = g_memdup2(array->data, count * size);
	uint64_t differing = 0;

	for (size_t i = 0; i < count; i++) {
		from[i] = (struct entry){ *(uint64_t *)(items + i * size), i };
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
		memcpy(array->data + i * size, items + from[i].index * size,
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
