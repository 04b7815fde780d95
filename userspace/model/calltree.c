// SPDX-License-Identifier: GPL-2.0
#include "model/calltree.h"

#include "format/pairs.h"

struct calltree_mark {
	uint32_t sum; /* 1 + its index in the array being made, or 0 */
	uint32_t depth; /* how often the label is on the present path */
};

/* Most nodes have one child, so only their later children are hashed. */
struct growth {
	const struct model *model;
	const uint32_t *labels;
	struct calltree *tree;
	size_t room; /* in the tree's nodes */
	struct pairs branches; /* parent and label */
	GArray *branch_nodes;
	uint32_t *placed; /* by stack: its node, in the last group that had it */
	uint32_t *path;
};

const void *calltree_by_process_name(const struct model *model,
				     const struct model_sample *sample)
{
	return model_thread(model, sample->thread)->process;
}

const void *calltree_by_thread_name(const struct model *model,
				    const struct model_sample *sample)
{
	return model_thread(model, sample->thread)->name;
}

/* Makes the groups, counted, and returns the index of each pick's. */
static uint32_t *find_groups(struct calltree *tree,
			     const struct selection *selection,
			     calltree_group_fn *key_of)
{
	GArray *groups =
		g_array_new(false, false, sizeof(struct calltree_group));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	uint32_t *indices = g_new(uint32_t, selection->count);
	struct calltree_group group = {};
	uint32_t number = 0;

	for (size_t i = 0; i < selection->count; i++) {
		const void *key = key_of ? key_of(selection->model,
						  selection->picks[i].sample) :
					   NULL;

		if (key != group.key)
			number = GPOINTER_TO_UINT(
				g_hash_table_lookup(numbers, key));
		group.key = key;
		if (!number) {
			number = g_array_append_val(groups, group)->len;
			g_hash_table_insert(numbers, (void *)key,
					    GUINT_TO_POINTER(number));
		}
		indices[i] = number - 1;
		g_array_index(groups, struct calltree_group, number - 1).count++;
	}
	tree->nr_groups = groups->len;
	tree->groups = (void *)g_array_free(groups, false);
	return indices;
}

static void sort_picks(struct calltree *tree, const struct selection *selection,
		       calltree_group_fn *key_of)
{
	g_autofree uint32_t *indices = find_groups(tree, selection, key_of);
	size_t start = 0;

	tree->picks = g_new(const struct pick *, selection->count);
	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		tree->groups[i].picks = tree->picks + start;
		start += tree->groups[i].count;
		tree->groups[i].count = 0;
	}
	for (size_t i = 0; i < selection->count; i++) {
		struct calltree_group *group = &tree->groups[indices[i]];

		group->picks[group->count++] = &selection->picks[i];
	}
}

static uint32_t add_node(struct growth *growth, uint32_t parent, uint32_t label)
{
	struct calltree *tree = growth->tree;

	if (++tree->nr_nodes == growth->room) {
		growth->room *= 2;
		tree->nodes = g_renew(struct calltree_node, tree->nodes,
				      growth->room);
	}
	tree->nodes[tree->nr_nodes] =
		(struct calltree_node){ .parent = parent, .label = label };
	if (!tree->nodes[parent].child)
		tree->nodes[parent].child = tree->nr_nodes;
	return tree->nr_nodes;
}

static uint32_t find_child(struct growth *growth, uint32_t parent,
			   uint32_t label)
{
	uint32_t first = growth->tree->nodes[parent].child, branch, node;

	if (!first)
		return add_node(growth, parent, label);
	if (growth->tree->nodes[first].label == label)
		return first;

	branch = pairs_intern(&growth->branches, parent, label) - 1;
	if (branch < growth->branch_nodes->len)
		return g_array_index(growth->branch_nodes, uint32_t, branch);
	node = add_node(growth, parent, label);
	g_array_append_val(growth->branch_nodes, node);
	return node;
}

/* Groups grow one after another, so a node below @root's number is stale. */
static uint32_t place(struct growth *growth, uint32_t root, uint32_t stack)
{
	const struct model *model = growth->model;
	size_t depth = 0;
	uint32_t node;

	for (; stack && growth->placed[stack] < root;
	     stack = model_stack(model, stack)->parent)
		growth->path[depth++] = stack;

	node = stack ? growth->placed[stack] : root;
	while (depth--) {
		uint32_t frame = model_stack(model, growth->path[depth])->frame;
		uint32_t label =
			growth->labels ?
				growth->labels[frame] :
				model_common(
					model,
					model_frame(model, frame)->function);

		if (label)
			node = find_child(growth, node, label);
		growth->placed[growth->path[depth]] = node;
	}
	return node;
}

static void grow(struct calltree *tree, const struct selection *selection,
		 const uint32_t *labels)
{
	const struct model *model = selection->model;
	g_autoptr(GArray) branch_nodes =
		g_array_new(false, false, sizeof(uint32_t));
	g_autofree uint32_t *placed = g_new0(uint32_t, model->stacks->len);
	g_autofree uint32_t *path = g_new(uint32_t, model->stacks->len);
	struct growth growth = { model, labels,	      tree,   1,
				 {},	branch_nodes, placed, path };

	tree->nodes = g_new0(struct calltree_node, growth.room);
	tree->leaves = g_new(uint32_t, selection->count);
	pairs_init(&growth.branches);
	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		struct calltree_group *group = &tree->groups[i];

		group->root = add_node(&growth, 0, 0);
		for (size_t j = 0; j < group->count; j++) {
			const struct pick *pick = group->picks[j];
			uint32_t leaf = place(&growth, group->root,
					      pick->sample->stack);

			tree->nodes[leaf].self += pick->weight;
			tree->leaves[pick - selection->picks] = leaf;
		}
	}
	pairs_deinit(&growth.branches);
}

/* Sums the totals, and chains each later child in behind the first. */
static void link_nodes(struct calltree *tree)
{
	uint32_t last_label = 0;

	for (uint32_t i = tree->nr_nodes; i; i--) {
		struct calltree_node *node = &tree->nodes[i];
		struct calltree_node *parent = &tree->nodes[node->parent];

		if (parent->child != i) {
			node->sibling = tree->nodes[parent->child].sibling;
			tree->nodes[parent->child].sibling = i;
		}
		node->total += node->self;
		parent->total += node->total;
		last_label = MAX(last_label, node->label);
	}
	tree->marks = g_new0(struct calltree_mark, (size_t)last_label + 1);
}

static int heavier_group(const void *a, const void *b, void *data)
{
	const struct calltree_node *nodes = data;
	uint64_t x = nodes[((const struct calltree_group *)a)->root].total;
	uint64_t y = nodes[((const struct calltree_group *)b)->root].total;

	return heavier_first(x, y);
}

struct calltree *calltree_create(const struct selection *selection,
				 calltree_group_fn *group,
				 const uint32_t *labels)
{
	struct calltree *tree = g_new0(struct calltree, 1);

	sort_picks(tree, selection, group);
	grow(tree, selection, labels);
	link_nodes(tree);
	g_qsort_with_data(tree->groups, tree->nr_groups, sizeof(*tree->groups),
			  heavier_group, tree->nodes);
	return tree;
}

void calltree_destroy(struct calltree *tree)
{
	g_free(tree->marks);
	g_free(tree->leaves);
	g_free(tree->picks);
	g_free(tree->groups);
	g_free(tree->nodes);
	g_free(tree);
}

bool calltree_step(const struct calltree *tree, struct calltree_walk *walk)
{
	const struct calltree_node *node;

	if (!walk->node)
		walk->node = walk->root;

	node = &tree->nodes[walk->node];
	if (!walk->leaving && node->child) {
		walk->node = node->child;
	} else if (!walk->leaving) {
		walk->leaving = true;
	} else if (node->sibling) {
		walk->node = node->sibling;
		walk->leaving = false;
	} else {
		walk->node = node->parent;
	}
	return walk->node != walk->root;
}

GArray *calltree_sums(struct calltree *tree, uint32_t root)
{
	GArray *sums = g_array_new(false, false, sizeof(struct calltree_sum));
	struct calltree_walk walk = { .root = root };

	while (calltree_step(tree, &walk)) {
		const struct calltree_node *node = &tree->nodes[walk.node];
		struct calltree_mark *mark = &tree->marks[node->label];
		struct calltree_sum fresh = { .label = node->label }, *sum;

		if (walk.leaving) {
			mark->depth--;
			continue;
		}
		if (!mark->sum)
			mark->sum = g_array_append_val(sums, fresh)->len;
		sum = &g_array_index(sums, struct calltree_sum, mark->sum - 1);
		sum->self += node->self;
		if (!mark->depth++)
			sum->total += node->total;
	}
	for (size_t i = 0; i < sums->len; i++)
		tree->marks[g_array_index(sums, struct calltree_sum, i).label]
			.sum = 0;
	return sums;
}
