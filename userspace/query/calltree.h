/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A selection's stacks merged into trees, one for each group of samples, in
 * time linear in the samples and distinct stacks, however deep those are.
 */
#ifndef QUERY_CALLTREE_H
#define QUERY_CALLTREE_H

#include "query/selection.h"

/* Samples with the same key, compared as a pointer, form a group. */
typedef const void *calltree_group_fn(const struct model *model,
				      const struct model_sample *sample);

/* Their keys are the names. */
calltree_group_fn calltree_by_process_name, calltree_by_thread_name;
/* Its key is the struct model_thread. */
calltree_group_fn calltree_by_thread;

/* Nodes are numbered from 1, in order of first sight in their group; 0 is none. */
struct calltree_node {
	uint32_t parent;
	uint32_t label;
	uint32_t child;
	uint32_t sibling;
	uint64_t self;
	uint64_t total;
};

struct calltree_group {
	const void *key;
	uint32_t root; /* stands for the group; its label means nothing */
	const struct pick **picks; /* NULL if the selection is unlisted */
	size_t count;
};

struct calltree {
	struct calltree_node *nodes;
	uint32_t nr_nodes;
	struct calltree_group *groups; /* heaviest first; none is empty */
	uint32_t nr_groups;
	uint32_t *leaves; /* by index into the selection's picks, if it lists them */

	const struct pick **picks;
	struct calltree_mark *marks; /* by label, for calltree_sums() */
};

/*
 * Without @group there is one, whose key is NULL. @labels gives a small number
 * for each of the model's frames, and siblings with the same one are merged; a
 * frame with 0 is left out. Without @labels, a label is the frame's function, as
 * model_common() has it.
 */
struct calltree *calltree_create(const struct selection *selection,
				 calltree_group_fn *group,
				 const uint32_t *labels);
void calltree_destroy(struct calltree *tree);

/*
 * Walks the nodes below a root depth first, meeting each twice:
 *
 *	struct calltree_walk walk = { .root = root };
 *
 *	while (calltree_step(tree, &walk))
 *		...
 */
struct calltree_walk {
	uint32_t root;
	uint32_t node;
	bool leaving;
};

bool calltree_step(const struct calltree *tree, struct calltree_walk *walk);

struct calltree_sum {
	const void *key; /* of the group */
	uint32_t label;
	uint32_t node; /* the first that has the label */
	uint64_t self;
	uint64_t total; /* of the samples it is in, once each despite recursion */
};

/* A struct calltree_sum for each label in @group, in no order. */
GArray *calltree_sums(struct calltree *tree,
		      const struct calltree_group *group);

#endif
