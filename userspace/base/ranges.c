// SPDX-License-Identifier: GPL-2.0
/*
 * A range is filed under its start, in a bucket at least as large as itself. At
 * each scale, only an address's own bucket and the one before can then reach it.
 */
#include "base/ranges.h"

#define MIN_SCALE 10
#define MAX_SCALE 63

void ranges_init(struct ranges *ranges)
{
	*ranges = (struct ranges){
		.items = g_array_new(false, false, sizeof(struct range)),
		.buckets = g_hash_table_new(NULL, NULL),
	};
}

void ranges_deinit(struct ranges *ranges)
{
	g_array_unref(ranges->items);
	g_hash_table_unref(ranges->buckets);
}

static void *key_of(uint64_t bucket, unsigned int scale)
{
	return (void *)(bucket << 6 | scale);
}

static uint32_t head_of(const struct ranges *ranges, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(ranges->buckets, key));
}

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t size)
{
	unsigned int bits = g_bit_storage(size);
	unsigned int scale = CLAMP(bits, MIN_SCALE, MAX_SCALE);
	void *key = key_of(start >> scale, scale);
	struct range range = { start, size, head_of(ranges, key) };

	g_array_append_val(ranges->items, range);
	g_hash_table_insert(ranges->buckets, key,
			    GUINT_TO_POINTER(ranges->items->len));
	ranges->scales |= 1ULL << scale;
}

static void search(const struct ranges *ranges, const void *key,
		   uint64_t address, GArray *found)
{
	for (uint32_t next = head_of(ranges, key); next;) {
		uint32_t number = next - 1;
		const struct range *range = ranges_at(ranges, number);

		if (address >= range->start &&
		    address - range->start < range->size)
			g_array_append_val(found, number);
		next = range->next;
	}
}

static int later_first(const void *a, const void *b)
{
	return *(const uint32_t *)a < *(const uint32_t *)b ? 1 : -1;
}

void ranges_find(const struct ranges *ranges, uint64_t address, GArray *found)
{
	g_array_set_size(found, 0);
	for (uint64_t left = ranges->scales; left; left &= left - 1) {
		unsigned int scale = __builtin_ctzll(left);
		uint64_t bucket = address >> scale;

		search(ranges, key_of(bucket, scale), address, found);
		if (bucket)
			search(ranges, key_of(bucket - 1, scale), address,
			       found);
	}
	g_array_sort(found, later_first);
}
