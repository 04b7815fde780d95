/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The functions of the user's own that some samples are owed to. A function is charged
 * with the libraries and the kernel that it calls. Unlike blame.h, this reads debug
 * information only for heavy functions, asks no server and warns of nothing, so that
 * every report can afford it.
 */
#ifndef ANALYSIS_HOTSPOTS_H
#define ANALYSIS_HOTSPOTS_H

#include "query/selection.h"

struct hotspot {
	const char *function;
	const char *host; /* what it was inlined into, or NULL */
	const char *
		callee; /* the library's function that has most of its weight, or NULL */
	uint32_t line; /* its heaviest, as in source/source.h; or 0 */
	bool named;
	uint64_t weight;
};

/* By function, and judged without debug information. The caller frees it. */
bool *own_functions(const struct model *model);

/* Up to @most, heaviest first, given the weight of each stack. */
GArray *hotspots_find(const struct model *model, const uint64_t *weights,
		      size_t most);

/*
 * Divides the self weight of @function among the user's lines, with a struct hotspot for
 * each, heaviest first. Sets @inlined to the part that is in inlined calls.
 */
GArray *hotspots_within(const struct selection *selection, uint32_t function,
			uint64_t *inlined);

#endif
