/* SPDX-License-Identifier: GPL-2.0 */
/* Values by 64-bit key, in bounded memory: those that were used longest ago make room. */
#ifndef RECORD_RESOLVE_LRU_H
#define RECORD_RESOLVE_LRU_H

#include <glib.h>
#include <stdint.h>

struct lru {
	GHashTable *entries;
	GQueue order;
	size_t bytes;
	size_t max_bytes;
};

void lru_init(struct lru *lru, size_t max_bytes);
void lru_deinit(struct lru *lru);

/* Returns @size zeroed bytes, in place of any value that @key had. */
void *lru_add(struct lru *lru, uint64_t key, size_t size);
/* NULL if there is none. Either result is valid until the next lru_add(). */
void *lru_use(struct lru *lru, uint64_t key);

#endif
