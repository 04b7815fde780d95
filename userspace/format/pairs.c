// SPDX-License-Identifier: GPL-2.0
#include "format/pairs.h"

#include <glib.h>

#define FIRST_SLOTS 1024

void pairs_init(struct pairs *pairs)
{
	*pairs = (struct pairs){ .mask = FIRST_SLOTS / 2 - 1 };
	pairs_grow(pairs);
	pairs->items[0] = (struct pair){};
}

void pairs_deinit(struct pairs *pairs)
{
	g_free(pairs->items);
	g_free(pairs->slots);
}

void pairs_grow(struct pairs *pairs)
{
	size_t slots = 2 * ((size_t)pairs->mask + 1);

	g_free(pairs->slots);
	pairs->items = g_renew(struct pair, pairs->items, slots / 2);
	pairs->slots = g_new0(uint32_t, slots);
	pairs->mask = slots - 1;
	for (uint32_t i = 1; i <= pairs->count; i++)
		*pairs_slot(pairs, pairs->items[i]) = i;
}
