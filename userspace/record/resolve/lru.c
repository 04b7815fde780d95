// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/lru.h"

struct entry {
	GList link;
	uint64_t key;
	size_t bytes;
	uint64_t value[];
};

/* Before GLib 2.76, g_int64_hash() ignores the upper half, where keys have a thread's ID. */
static guint hash_key(const void *key)
{
	return *(const uint64_t *)key * 0x9e3779b97f4a7c15 >> 32;
}

void lru_init(struct lru *lru, size_t max_bytes)
{
	*lru = (struct lru){
		.entries = g_hash_table_new_full(hash_key, g_int64_equal, NULL,
						 g_free),
		.max_bytes = max_bytes,
	};
}

void lru_deinit(struct lru *lru)
{
	g_hash_table_destroy(lru->entries);
}

static void forget(struct lru *lru, struct entry *entry)
{
	if (!entry)
		return;
	lru->bytes -= entry->bytes;
	g_queue_unlink(&lru->order, &entry->link);
	g_hash_table_remove(lru->entries, &entry->key);
}

void *lru_add(struct lru *lru, uint64_t key, size_t size)
{
	struct entry *entry = g_malloc0(sizeof(*entry) + size);

	entry->link.data = entry;
	entry->key = key;
	entry->bytes = sizeof(*entry) + size;
	forget(lru, g_hash_table_lookup(lru->entries, &key));
	lru->bytes += entry->bytes;
	while (lru->bytes > lru->max_bytes && lru->order.length)
		forget(lru, g_queue_peek_head(&lru->order));
	g_hash_table_insert(lru->entries, &entry->key, entry);
	g_queue_push_tail_link(&lru->order, &entry->link);
	return entry->value;
}

void *lru_use(struct lru *lru, uint64_t key)
{
	struct entry *entry = g_hash_table_lookup(lru->entries, &key);

	if (!entry)
		return NULL;
	g_queue_unlink(&lru->order, &entry->link);
	g_queue_push_tail_link(&lru->order, &entry->link);
	return entry->value;
}
