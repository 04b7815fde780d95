// SPDX-License-Identifier: GPL-2.0
#include "model/calltree.h"

#include "format/pairs.h"

struct calltree_mark {
	uint32_t sum; /* 1 + its index in the array being made, or 0 */
	uint32_t depth; /* how often the label is on the present path */
};

struct growth {
	const struct model *model;
	const uint32_t *labels;
	struct pairs nodes; /* parent and label */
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
		uint32_t label = growth->labels ?
					 growth->labels[frame] :
					 model_frame(model, frame)->function;

		if (label)
			node = pairs_intern(&growth->nodes, node, label);
		growth->placed[growth->path[depth]] = node;
	}
	return node;
}

/* Returns the nodes' parents and labels, and gives each pick's node in @leaves. */
static struct pair *grow(struct calltree *tree, const struct model *model,
			 const uint32_t *labels, uint32_t *leaves)
{
	g_autofree uint32_t *placed = g_new0(uint32_t, model->stacks->len);
	g_autofree uint32_t *path = g_new(uint32_t, model->stacks->len);
	struct growth growth = { model, labels, {}, placed, path };
	struct pair *shape;

	pairs_init(&growth.nodes);
	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		struct calltree_group *group = &tree->groups[i];

		group->root = pairs_intern(&growth.nodes, 0, i);
		for (size_t j = 0; j < group->count; j++)
			*leaves++ = place(&growth, group->root,
					  group->picks[j]->sample->stack);
	}
	tree->nr_nodes = growth.nodes.count;
	shape = g_steal_pointer(&growth.nodes.items);
	pairs_deinit(&growth.nodes);
	return shape;
}

static void link_nodes(struct calltree *tree, const struct pair *shape)
{
	uint32_t last_label = 0;

	for (uint32_t i = tree->nr_nodes; i; i--) {
		struct calltree_node *node = &tree->nodes[i];
		struct calltree_node *parent = &tree->nodes[shape[i].first];

		node->parent = shape[i].first;
		node->label = shape[i].second;
		node->total += node->self;
		node->sibling = parent->child;
		parent->child = i;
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

	return (x < y) - (x > y);
}

struct calltree *calltree_create(const struct selection *selection,
				 calltree_group_fn *group,
				 const uint32_t *labels)
{
	g_autofree uint32_t *leaves = g_new(uint32_t, selection->count);
	struct calltree *tree = g_new0(struct calltree, 1);
	g_autofree struct pair *shape = NULL;

	sort_picks(tree, selection, group);
	shape = grow(tree, selection->model, labels, leaves);
	tree->nodes = g_new0(struct calltree_node, (size_t)tree->nr_nodes + 1);
	for (size_t i = 0; i < selection->count; i++)
		tree->nodes[leaves[i]].self += tree->picks[i]->weight;
	link_nodes(tree, shape);
	g_qsort_with_data(tree->groups, tree->nr_groups, sizeof(*tree->groups),
			  heavier_group, tree->nodes);
	return tree;
}

void calltree_destroy(struct calltree *tree)
{
	g_free(tree->marks);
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
