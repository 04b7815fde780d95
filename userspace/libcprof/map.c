// SPDX-License-Identifier: GPL-2.0
#include "libcprof/map.h"

#define FIRST_SIZE 128

static size_t size_of(const struct map *map)
{
	return map->entries ? (size_t)map->mask + 1 : 0;
}

static bool grow(struct map *map)
{
	size_t size = 2 * size_of(map) ?: FIRST_SIZE;
	struct map larger = {
		.entries = cprof_allocate(size * sizeof(*map->entries)),
		.mask = size - 1,
		.count = map->count,
	};

	if (!larger.entries)
		return false;
	for (size_t i = 0; i < size_of(map); i++) {
		const struct map_entry *old = &map->entries[i];

		if (old->key)
			*map_probe(&larger, old->key, old->scope) = *old;
	}
	cprof_map_clear(map);
	*map = larger;
	return true;
}

bool cprof_map_put(struct map *map, struct map_entry entry)
{
	struct map_entry *slot;

	if (map->count >= size_of(map) / 2 && !grow(map))
		return false;
	slot = map_probe(map, entry.key, entry.scope);
	map->count += !slot->key;
	*slot = entry;
	return true;
}

void cprof_map_clear(struct map *map)
{
	cprof_free(map->entries, size_of(map) * sizeof(*map->entries));
	*map = (struct map){};
}
