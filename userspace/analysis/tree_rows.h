/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call trees as rows, in the order that they are read: depth first, heaviest
 * first. A reversed tree can be far larger than its profile, so none is kept,
 * and branches below the cut-off are never made.
 */
#ifndef ANALYSIS_TREE_ROWS_H
#define ANALYSIS_TREE_ROWS_H

#include "query/selection.h"

struct tree_options {
	bool reverse; /* from the sampled functions out to their callers */
	bool fold; /* a call to a function on the path returns to its node */
	double min_percent;
};

/*
 * Depth 0 stands for the processes of one name. Siblings under the cut-off make
 * one last row if together they reach it, unless a function has no other below it.
 */
struct tree_row {
	const char *process; /* NULL in the row for small processes */
	uint32_t function; /* 0 for a process, and for small siblings */
	uint32_t small; /* how many of those it stands for */
	uint32_t depth;
	bool first; /* among its siblings */
	bool last;
	uint64_t self; /* reversed, only depth 1 has any */
	uint64_t total;
};

typedef void tree_row_fn(const struct tree_row *row, void *data);

void tree_rows_walk(const struct selection *selection,
		    const struct tree_options *options, tree_row_fn *visit,
		    void *data);

#endif
