/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Directories of files that outlive a recording. Only their owner can write or list
 * them, and the files that were used longest ago go to make room.
 */
#ifndef BASE_CACHE_H
#define BASE_CACHE_H

#include <stdbool.h>
#include <stdint.h>

#define CACHE_BINARIES "binaries"

/* A writer that adds nothing for this long is taken to be dead. */
#define CACHE_WRITER_SECONDS 120

struct cache {
	int directory; /* negative if there is no cache to use */
	uint64_t limit;
};

/* A recorder writes to its own user's cache, and a report looks in both. */
enum cache_owner {
	CACHE_OF_ROOT,
	CACHE_OF_USER,
};

/* Where an entry would be, or NULL if caches are off. The caller frees it. */
char *cache_path(enum cache_owner owner, const char *kind, const char *name);

/* Makes the directory if need be, and refuses one that others could write to. */
bool cache_init(struct cache *cache, const char *kind, uint64_t limit);
void cache_deinit(struct cache *cache);

/* A descriptor, or -1. It counts as a use. */
int cache_open(const struct cache *cache, const char *name);

bool cache_has_room(const struct cache *cache, uint64_t size);

typedef bool cache_fill_fn(int fd, void *context);

/*
 * An entry appears whole or not at all. It is private unless @fill shares it.
 * Fails if those that are being written leave no room.
 */
bool cache_add(const struct cache *cache, const char *name, uint64_t size,
	       cache_fill_fn *fill, void *context);

bool cache_alias(const struct cache *cache, const char *alias,
		 const char *name);

#endif
