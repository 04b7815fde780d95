/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Arrays of structures that begin with a uint64_t key. A large program has
 * 100,000 functions, and qsort() would cost more than all the rest of a digest.
 */
#ifndef BASE_SORT_H
#define BASE_SORT_H

#include <glib.h>
#include <stdint.h>

/* For any GArray of @type, which the loop must not resize. */
#define for_each_item(type, item, array)                           \
	for (type *item = (type *)(array)->data,                   \
		  *item##_end = item ? item + (array)->len : NULL; \
	     item != item##_end; item++)

/* As for_each_item(), for a GPtrArray that holds no NULL. */
#define for_each_pointer(type, item, array)                        \
	for (type * item, **item##_at = (void *)(array)->pdata;    \
	     item##_at &&                                          \
	     (void **)item##_at < (array)->pdata + (array)->len && \
	     (item = *item##_at);                                  \
	     item##_at++)

/* Equal keys keep their order. */
void sort_by_key(GArray *array);

/* How many of the sorted @items have a key of at most @key. */
static inline size_t sorted_rank(const void *items, size_t count, size_t size,
				 uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(items + middle * size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static inline size_t array_rank(GArray *array, uint64_t key)
{
	return sorted_rank(array->data, array->len,
			   g_array_get_element_size(array), key);
}

/* The first item with exactly this key, or NULL. */
void *array_find(GArray *array, uint64_t key);

#endif
