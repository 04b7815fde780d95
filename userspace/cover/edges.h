/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The jumps that no instruction shows: from a static key's site while it is a nop,
 * and from an instruction that faults to its fixup.
 */
#ifndef COVER_EDGES_H
#define COVER_EDGES_H

#include "cover/kcore.h"
#include "elf/kallsyms.h"

struct edge {
	uint64_t from;
	uint64_t to;
};

/*
 * All of @module's ("" for the kernel), by @from. There may be false ones, which
 * can only divide a block needlessly.
 */
GArray *edges_find(const struct kcore *kcore, const struct kallsyms *kallsyms,
		   const char *module, GError **error);

#endif
