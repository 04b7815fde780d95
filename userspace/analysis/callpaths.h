/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the analyser knows of call counting. A call profile is a model whose
 * samples are call paths, each with one event for its calls and one for its time.
 * Other views show one event at a time; this puts the two side by side.
 */
#ifndef ANALYSIS_CALLPATHS_H
#define ANALYSIS_CALLPATHS_H

#include "query/calltree.h"

struct callpaths {
	const struct model *model;
	struct pick *picks;
	/* Of time. Labels are functions, and groups are in order of first sight. */
	struct calltree *tree;
	uint64_t *calls; /* by node; a root has the sum of all below it */
	uint32_t *depths; /* by node; 0 for a root */
};

/* A group for each process, or for each thread. */
void callpaths_init(struct callpaths *paths, const struct model *model,
		    bool by_thread);
void callpaths_deinit(struct callpaths *paths);

struct callpaths_row {
	uint32_t node; /* for a function, the first of its nodes */
	uint64_t calls;
	uint64_t self; /* nanoseconds */
	uint64_t total; /* counts recursion once */
};

/* Each gives the struct callpaths_row of @group, alphabetically. */
GArray *callpaths_list(const struct callpaths *paths,
		       const struct calltree_group *group);
GArray *callpaths_functions(const struct callpaths *paths,
			    const struct calltree_group *group);

#endif
