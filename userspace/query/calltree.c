// SPDX-License-Identifier: GPL-2.0
#include "query/calltree.h"

#include "model/row_index.h"

#define AHEAD 8 /* rows or samples, for prefetching */

struct calltree_mark {
	uint32_t sum; /* 1 + its index in the array being made, or 0 */
	uint32_t depth; /* how often the label is on the present path */
};

/* Picks that follow each other, and are of one group. */
struct run {
	uint32_t position; /* of the first */
	uint32_t count;
};

/* Most nodes have one child, so only their later children are hashed. */
struct tree_builder {
	const struct selection *selection;
	const uint32_t *labels;
	struct calltree *tree;
	size_t room; /* in the tree's nodes */
	struct row_index branches; /* by parent and label */
	uint32_t *placed; /* by stack: its node, in the last group that had it */
	uint32_t *path; /* has room for the deepest stack */
	size_t listed; /* in the tree's picks */
};

const void *calltree_by_process_name(const struct model *model,
				     const struct model_sample *sample)
{
	return model_thread(model, sample->attr->thread)->process;
}

const void *calltree_by_thread(const struct model *model,
			       const struct model_sample *sample)
{
	return model_thread(model, sample->attr->thread);
}

const void *calltree_by_thread_name(const struct model *model,
				    const struct model_sample *sample)
{
	return model_thread(model, sample->attr->thread)->name;
}

/* Makes the groups, and returns an array of struct run for each. */
static GPtrArray *find_groups(struct calltree *tree,
			      const struct selection *selection,
			      calltree_group_fn *key_of)
{
	GPtrArray *all =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	GArray *groups = array_of(struct calltree_group);
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	struct calltree_group *group = NULL;
	struct run *run = NULL;

	for_each_pick(pick, selection) {
		const void *key =
			key_of ? key_of(selection->model, pick->sample) : NULL;

		if (!group || key != group->key) {
			uint32_t index =
				intern_number(numbers, key, groups->len + 1) -
				1;
			GArray *runs;

			if (index == all->len)
				g_ptr_array_add(all, array_of(struct run));
			runs = all->pdata[index];
			run = array_slot(runs, runs->len);
			run->position = selection_position(selection, pick);
			group = array_slot(groups, index);
			group->key = key;
		}
		group->count++;
		run->count++;
	}
	tree->nr_groups = groups->len;
	tree->groups = (void *)g_array_free(groups, false);
	return all;
}

static uint32_t add_node(struct tree_builder *builder, uint32_t parent,
			 uint32_t label)
{
	struct calltree *tree = builder->tree;

	if (++tree->nr_nodes == builder->room) {
		builder->room *= 2;
		tree->nodes = g_renew(struct calltree_node, tree->nodes,
				      builder->room);
	}
	tree->nodes[tree->nr_nodes] =
		(struct calltree_node){ .parent = parent, .label = label };
	if (!tree->nodes[parent].child)
		tree->nodes[parent].child = tree->nr_nodes;
	return tree->nr_nodes;
}

static uint32_t find_child(struct tree_builder *builder, uint32_t parent,
			   uint32_t label)
{
	const struct calltree *tree = builder->tree;
	uint32_t first = tree->nodes[parent].child, node;

	if (!first)
		return add_node(builder, parent, label);
	row_index_prefetch(&builder->branches, (struct pair){ parent, label });
	if (tree->nodes[first].label == label)
		return first;

	node = row_index_find(&builder->branches, tree->nodes,
			      (struct pair){ parent, label });
	if (!node) {
		node = add_node(builder, parent, label);
		row_index_add(&builder->branches, tree->nodes, node);
	}
	return node;
}

/*
 * Placing a stack is a chain of cache misses. Stacks mostly have their rows in the order in
 * which samples first have them, so this fetches for the rows after @stack, a link at a time.
 * Unless it is inlined, gcc finds that it has no effect, and drops the call.
 */
static __always_inline void prefetch_after(const struct tree_builder *builder,
					   uint32_t stack)
{
	const struct model *model = builder->selection->model;
	const struct model_stack *rows = model_stack(model, stack);

	if (model->stacks->len - stack <= 2 * AHEAD)
		return;
	__builtin_prefetch(&builder->placed[rows[2 * AHEAD].parent]);
	__builtin_prefetch(&builder->labels[rows[2 * AHEAD].frame]);
	__builtin_prefetch(
		&builder->tree->nodes[builder->placed[rows[AHEAD].parent]]);
	row_index_prefetch(&builder->branches,
			   (struct pair){ builder->placed[rows[AHEAD].parent],
					  builder->labels[rows[AHEAD].frame] });
}

/*
 * Groups are built in turn, so a node numbered below @root is an earlier group's.
 */
static uint32_t place(struct tree_builder *builder, uint32_t root,
		      uint32_t stack)
{
	const struct model_stack *stacks =
		model_stack(builder->selection->model, 0);
	uint32_t *placed = builder->placed, *end = builder->path, node;

	for (; placed[stack] < root; stack = stacks[stack].parent)
		*end++ = stack;
	for (node = placed[stack]; end > builder->path; placed[stack] = node) {
		uint32_t label;

		stack = *--end;
		prefetch_after(builder, stack);
		label = builder->labels[stacks[stack].frame];
		if (label)
			node = find_child(builder, node, label);
	}
	return node;
}

static void add_run(struct tree_builder *builder, uint32_t root, struct run run)
{
	const struct selection *selection = builder->selection;
	struct calltree *tree = builder->tree;

	for_each_pick_from(pick, selection, run.position) {
		uint32_t leaf;

		if (run.count > AHEAD)
			__builtin_prefetch(
				&builder->placed
					 [selection->picks ?
						  pick[AHEAD].sample->stack :
						  pick->sample[AHEAD].stack]);
		leaf = place(builder, root, pick->sample->stack);
		tree->nodes[leaf].self += pick->weight;
		if (tree->picks) {
			tree->picks[builder->listed++] = pick;
			tree->leaves[pick - selection->picks] = leaf;
		}
		if (!--run.count)
			break;
	}
}

static void grow(struct calltree *tree, const struct selection *selection,
		 const GPtrArray *runs, const uint32_t *labels)
{
	const struct model *model = selection->model;
	g_autofree uint32_t *placed = g_new0(uint32_t, model->stacks->len);
	g_autofree uint32_t *path = g_new(uint32_t, model->stacks->len);
	struct tree_builder builder = {
		selection, labels,	     tree,
		.room = 1, .placed = placed, .path = path
	};

	tree->nodes = g_new0(struct calltree_node, builder.room);
	if (selection->picks) {
		tree->picks = g_new(const struct pick *, selection->count);
		tree->leaves = g_new(uint32_t, selection->count);
	}
	row_index_init(&builder.branches, sizeof(struct calltree_node));
	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		struct calltree_group *group = &tree->groups[i];

		placed[0] = group->root = add_node(&builder, 0, 0);
		if (tree->picks)
			group->picks = tree->picks + builder.listed;
		for_each_item(const struct run, run, (GArray *)runs->pdata[i])
			add_run(&builder, group->root, *run);
	}
	row_index_deinit(&builder.branches);
}

static uint32_t *label_by_function(const struct model *model)
{
	uint32_t *labels = g_new0(uint32_t, model->frames->len);

	for (uint32_t i = 1; i < model->frames->len; i++)
		labels[i] =
			model_common(model, model_frame(model, i)->function);
	return labels;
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
	g_autoptr(GPtrArray) runs = find_groups(tree, selection, group);
	g_autofree uint32_t *functions =
		labels ? NULL : label_by_function(selection->model);

	grow(tree, selection, runs, labels ?: functions);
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

GArray *calltree_sums(struct calltree *tree, const struct calltree_group *group)
{
	GArray *sums = array_of(struct calltree_sum);
	struct calltree_walk walk = { .root = group->root };

	while (calltree_step(tree, &walk)) {
		const struct calltree_node *node = &tree->nodes[walk.node];
		struct calltree_mark *mark = &tree->marks[node->label];
		struct calltree_sum fresh = { group->key, node->label,
					      .node = walk.node },
				    *sum;

		if (walk.leaving) {
			mark->depth--;
			continue;
		}
		if (!mark->sum)
			mark->sum = g_array_append_val(sums, fresh)->len;
		sum = &g_array_index(sums, struct calltree_sum, mark->sum - 1);
		sum->node = MIN(sum->node, walk.node);
		sum->self += node->self;
		if (!mark->depth++)
			sum->total += node->total;
	}
	for (size_t i = 0; i < sums->len; i++)
		tree->marks[g_array_index(sums, struct calltree_sum, i).label]
			.sum = 0;
	return sums;
}
