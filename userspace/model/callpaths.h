/* SPDX-License-Identifier: GPL-2.0 */
/* A call profile's paths, with calls and time side by side. */
#ifndef MODEL_CALLPATHS_H
#define MODEL_CALLPATHS_H

#include "model/model.h"

/* Nodes are numbered from 1, in the order of first sight; 0 is none. */
struct callpath {
	uint32_t parent;
	uint32_t function; /* 0 in a root, which stands for its group */
	uint32_t child; /* children are in alphabetical order */
	uint32_t sibling;
	uint32_t depth;
	uint64_t calls; /* a root has the sum of all below it */
	uint64_t self; /* nanoseconds */
	uint64_t total;
};

struct callpaths_group {
	const struct model_thread *thread; /* for a process, its first */
	uint32_t root;
};

struct callpaths {
	const struct model *model;
	GArray *nodes; /* struct callpath */
	GArray *groups; /* struct callpaths_group, in the order of first sight */
};

#define callpaths_node(p, n) (&g_array_index((p)->nodes, struct callpath, n))

/* A tree for each process, or for each thread. */
void callpaths_init(struct callpaths *paths, const struct model *model,
		    bool by_thread);
void callpaths_deinit(struct callpaths *paths);

struct callpaths_row {
	uint32_t node; /* for a function, the first of its nodes */
	uint64_t calls;
	uint64_t self;
	uint64_t total; /* counts recursion once */
};

/* Each gives struct callpaths_row for what is below @root, alphabetically. */
GArray *callpaths_list(const struct callpaths *paths, uint32_t root);
GArray *callpaths_functions(const struct callpaths *paths, uint32_t root);

#endif
