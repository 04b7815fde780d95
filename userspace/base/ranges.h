/* SPDX-License-Identifier: GPL-2.0 */
/* Ranges of addresses that come in any order, and may overlap. */
#ifndef BASE_RANGES_H
#define BASE_RANGES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct range {
	uint64_t start;
	uint64_t size;
	uint32_t next; /* in its bucket, plus 1 */
};

struct ranges {
	GArray *items; /* struct range, numbered from 0 as they were added */
	GHashTable *buckets;
	uint64_t scales; /* bit n: there are buckets of 2^n bytes */
};

#define ranges_at(r, n) (&g_array_index((r)->items, struct range, n))

void ranges_init(struct ranges *ranges);
void ranges_deinit(struct ranges *ranges);
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t size);

/* Sets @found to the uint32_t numbers of those that hold @address, latest first. */
void ranges_find(const struct ranges *ranges, uint64_t address, GArray *found);

#endif
