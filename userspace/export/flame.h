/* SPDX-License-Identifier: GPL-2.0 */
/* The boxes of a flame graph: all, then thread names, then stacks by name. */
#ifndef EXPORT_FLAME_H
#define EXPORT_FLAME_H

#include "query/selection.h"

struct flame_box {
	const char *name;
	uint32_t function; /* one of those so named; 0 for all, or a thread */
	uint32_t node; /* of the call tree; 0 for all */
	uint32_t depth;
	uint64_t start;
	uint64_t weight;
	uint64_t before; /* the part of @weight from before the split */
};

/*
 * The struct flame_box of at least @least weight, by depth. The first is all,
 * and siblings are in the order of their names. Recordings from @split on are
 * "after" it.
 */
GArray *flame_boxes(const struct selection *selection, uint32_t split,
		    uint64_t least);

#endif
