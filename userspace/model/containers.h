/* SPDX-License-Identifier: GPL-2.0 */
/* The few idioms for GLib's containers that the whole analyser uses. */
#ifndef MODEL_CONTAINERS_H
#define MODEL_CONTAINERS_H

#include <glib.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/sort.h"

/* Rows that come from growing it are zeroed. */
#define array_of(type) g_array_new(false, true, sizeof(type))

/* Stable sorts by a uint64_t member, of a GArray and of a GPtrArray. */
#define sort_heaviest(array, type, member)          \
	g_array_sort_with_data(array, heavier_item, \
			       (void *)offsetof(type, member))
#define sort_heaviest_pointers(array, type, member)        \
	g_ptr_array_sort_with_data(array, heavier_pointer, \
				   (void *)offsetof(type, member))

static inline int smaller_first(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static inline int heavier_first(uint64_t a, uint64_t b)
{
	return smaller_first(b, a);
}

static inline int heavier_item(const void *a, const void *b, void *offset)
{
	return heavier_first(G_STRUCT_MEMBER(uint64_t, a, offset),
			     G_STRUCT_MEMBER(uint64_t, b, offset));
}

static inline int heavier_pointer(const void *a, const void *b, void *offset)
{
	return heavier_item(*(void **)a, *(void **)b, offset);
}

/* Grows @array to hold @index. The result is valid until it grows again. */
static inline void *array_slot(GArray *array, uint32_t index)
{
	if (index >= array->len)
		g_array_set_size(array, index + 1);
	return array->data + (size_t)index * g_array_get_element_size(array);
}

/*
 * Appends a row for the caller to fill, at a fraction of g_array_append_val()'s cost.
 * *@room starts as 0, and remembers how many rows @array is known to have memory for.
 */
#define array_push(array, type, room)                        \
	({                                                   \
		if ((array)->len >= *(room))                 \
			*(room) = array_make_room(array);    \
		&g_array_index(array, type, (array)->len++); \
	})

static inline size_t array_make_room(GArray *array)
{
	guint len = array->len;
	size_t room = g_array_set_size(array, len + 256)->len;

	array->len = len;
	return room;
}

/* A table that takes over the strings that are its keys. */
static inline GHashTable *string_table(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* The number stored under @key, or 0. */
static inline uint32_t number_of(GHashTable *table, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(table, key));
}

/* Likewise, but a new @key is given the number @next. */
static inline uint32_t intern_number(GHashTable *table, const void *key,
				     uint32_t next)
{
	uint32_t number = number_of(table, key) ?: next;

	g_hash_table_insert(table, (void *)key, GUINT_TO_POINTER(number));
	return number;
}

#endif
