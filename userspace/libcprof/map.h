/* SPDX-License-Identifier: GPL-2.0 */
/* A hash table in private memory. All zeros is an empty one. */
#ifndef LIBCPROF_MAP_H
#define LIBCPROF_MAP_H

#include "libcprof/system.h"

struct map_entry {
	uint64_t key; /* never 0 */
	uint32_t scope; /* the rest of the key */
	uint32_t value;
	uint32_t extra;
};

struct map {
	struct map_entry *entries; /* by open addressing; at most half full */
	uint32_t mask;
	uint32_t count;
};

/* The entry with this key, or else the empty one that would have it. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key,
					  uint32_t scope)
{
	uint64_t hash = (key ^ (uint64_t)scope << 24) * 0x9e3779b97f4a7c15ULL;

	for (uint32_t i = hash >> 36;; i++) {
		struct map_entry *entry = &map->entries[i & map->mask];

		if ((entry->key == key && entry->scope == scope) || !entry->key)
			return entry;
	}
}

static inline const struct map_entry *map_find(const struct map *map,
					       uint64_t key, uint32_t scope)
{
	const struct map_entry *entry;

	if (unlikely(!map->count))
		return NULL;
	entry = map_probe(map, key, scope);
	return entry->key ? entry : NULL;
}

/* Adds or replaces. False if there is no memory. */
bool cprof_map_put(struct map *map, struct map_entry entry);
void cprof_map_clear(struct map *map);

#endif
