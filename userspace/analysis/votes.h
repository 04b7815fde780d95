/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the heaviest of some keys, which are compared as pointers. */
#ifndef ANALYSIS_VOTES_H
#define ANALYSIS_VOTES_H

#include "model/containers.h"

/* It starts zeroed. Declare it with auto_votes, or call votes_clear(). */
struct votes {
	GHashTable *weights;
	const void *winner;
	uint64_t most; /* the winner's weight */
	uint64_t total;
};

static inline void votes_add(struct votes *all, const void *key,
			     uint64_t weight)
{
	uint64_t sum;

	if (!all->weights)
		all->weights = g_hash_table_new(NULL, NULL);
	sum = GPOINTER_TO_SIZE(g_hash_table_lookup(all->weights, key)) + weight;
	g_hash_table_insert(all->weights, (void *)key, GSIZE_TO_POINTER(sum));
	all->total += weight;
	if (sum > all->most) {
		all->most = sum;
		all->winner = key;
	}
}

static inline void votes_clear(struct votes *all)
{
	g_clear_pointer(&all->weights, g_hash_table_unref);
	*all = (struct votes){};
}

#define auto_votes __attribute__((cleanup(votes_clear))) struct votes

#endif
