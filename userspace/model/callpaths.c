// SPDX-License-Identifier: GPL-2.0
#include "model/callpaths.h"

#include "format/pairs.h"

struct grower {
	struct callpaths *paths;
	struct pairs keys; /* parent and function: numbers the nodes */
	struct pairs visits; /* root and stack */
	GArray *visited; /* the node of each visit, or 0 */
	GArray *climb;
	GHashTable *roots; /* by thread */
};

static uint32_t add_node(struct grower *grower, uint32_t parent, uint32_t key)
{
	struct callpaths *paths = grower->paths;
	uint32_t number = pairs_intern(&grower->keys, parent, key);
	struct callpath node = { .parent = parent };

	if (number < paths->nodes->len)
		return number;
	if (parent) {
		node.function = key;
		node.depth = callpaths_node(paths, parent)->depth + 1;
	}
	g_array_append_val(paths->nodes, node);
	return number;
}

static uint32_t root_of(struct grower *grower,
			const struct model_thread *thread)
{
	GArray *groups = grower->paths->groups;
	struct callpaths_group group = {
		thread,
		GPOINTER_TO_UINT(g_hash_table_lookup(grower->roots, thread)),
	};

	if (group.root)
		return group.root;
	group.root = add_node(grower, 0, groups->len);
	g_array_append_val(groups, group);
	g_hash_table_insert(grower->roots, (void *)thread,
			    GUINT_TO_POINTER(group.root));
	return group.root;
}

static uint32_t *visit(struct grower *grower, uint32_t root, uint32_t stack)
{
	uint32_t number = pairs_intern(&grower->visits, root, stack);

	if (number >= grower->visited->len)
		g_array_set_size(grower->visited, number + 1);
	return &g_array_index(grower->visited, uint32_t, number);
}

static uint32_t node_of(struct grower *grower, uint32_t root, uint32_t stack)
{
	const struct model *model = grower->paths->model;
	GArray *climb = grower->climb;
	uint32_t node;

	g_array_set_size(climb, 0);
	for (; stack && !*visit(grower, root, stack);
	     stack = model_stack(model, stack)->parent)
		g_array_append_val(climb, stack);
	node = stack ? *visit(grower, root, stack) : root;
	for (size_t i = climb->len; i--;) {
		stack = g_array_index(climb, uint32_t, i);
		node = add_node(grower, node, model_leaf(model, stack));
		*visit(grower, root, stack) = node;
	}
	return node;
}

static void add_sample(struct grower *grower, const struct model_sample *sample)
{
	struct callpaths *paths = grower->paths;
	const struct model_event *event =
		model_event(paths->model, sample->event);
	uint32_t root =
		root_of(grower, model_thread(paths->model, sample->thread));
	uint32_t node = node_of(grower, root, sample->stack);

	if (!strcmp(event->name, PROF_EVENT_TIME)) {
		callpaths_node(paths, node)->self += sample->weight;
	} else if (!strcmp(event->name, PROF_EVENT_CALLS)) {
		callpaths_node(paths, node)->calls += sample->weight;
		callpaths_node(paths, root)->calls += sample->weight;
	}
}

/* Of two things that each begin with the number of a node. */
static int by_name(const void *a, const void *b, void *data)
{
	const struct callpaths *paths = data;
	uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
	uint32_t x = callpaths_node(paths, first)->function;
	uint32_t y = callpaths_node(paths, second)->function;

	return strcmp(model_function_name(paths->model, x), model_function_name(paths->model, y)) ?:
		       (first > second) - (first < second);
}

static void link_and_sum(struct callpaths *paths)
{
	g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));

	for (uint32_t i = paths->nodes->len - 1; i; i--) {
		struct callpath *node = callpaths_node(paths, i);

		node->total += node->self;
		if (!node->parent)
			continue;
		callpaths_node(paths, node->parent)->total += node->total;
		g_array_append_val(order, i);
	}
	g_array_sort_with_data(order, by_name, paths);
	for (size_t i = order->len; i--;) {
		uint32_t number = g_array_index(order, uint32_t, i);
		struct callpath *node = callpaths_node(paths, number);
		struct callpath *parent = callpaths_node(paths, node->parent);

		node->sibling = parent->child;
		parent->child = number;
	}
}

void callpaths_init(struct callpaths *paths, const struct model *model,
		    bool by_thread)
{
	g_autoptr(GArray) visited = g_array_new(false, true, sizeof(uint32_t));
	g_autoptr(GArray) climb = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) roots =
		by_thread ? g_hash_table_new(NULL, NULL) :
			    g_hash_table_new(model_hash_process,
					     model_same_process);
	struct grower grower = { .paths = paths,
				 .visited = visited,
				 .climb = climb,
				 .roots = roots };

	paths->model = model;
	paths->nodes = g_array_new(false, true, sizeof(struct callpath));
	paths->groups =
		g_array_new(false, false, sizeof(struct callpaths_group));
	g_array_set_size(paths->nodes, 1);
	pairs_init(&grower.keys);
	pairs_init(&grower.visits);
	for (size_t i = 0; i < model->samples->len; i++)
		add_sample(&grower, model_sample(model, i));
	pairs_deinit(&grower.visits);
	pairs_deinit(&grower.keys);
	link_and_sum(paths);
}

void callpaths_deinit(struct callpaths *paths)
{
	g_array_unref(paths->nodes);
	g_array_unref(paths->groups);
}

/* Depth first; 0 at the end of the tree. */
static uint32_t next_node(const struct callpaths *paths, uint32_t number)
{
	const struct callpath *node = callpaths_node(paths, number);

	if (node->child)
		return node->child;
	while (node->parent && !node->sibling)
		node = callpaths_node(paths, node->parent);
	return node->sibling;
}

GArray *callpaths_list(const struct callpaths *paths, uint32_t root)
{
	GArray *rows = g_array_new(false, false, sizeof(struct callpaths_row));

	for (uint32_t i = next_node(paths, root); i; i = next_node(paths, i)) {
		const struct callpath *node = callpaths_node(paths, i);
		struct callpaths_row row = { i, node->calls, node->self,
					     node->total };

		g_array_append_val(rows, row);
	}
	return rows;
}

struct sum {
	struct callpaths_row row;
	/* Where the function was last entered from outside itself. */
	uint32_t outermost;
};

/* @trail holds the present path's nodes, by depth. */
static void add_to_sum(const struct callpaths *paths, struct sum *sum,
		       const GArray *trail, uint32_t number)
{
	const struct callpath *node = callpaths_node(paths, number);
	uint32_t depth = callpaths_node(paths, sum->outermost)->depth;

	sum->row.node = MIN(sum->row.node ?: number, number);
	sum->row.calls += node->calls;
	sum->row.self += node->self;
	if (sum->outermost && depth < node->depth &&
	    g_array_index(trail, uint32_t, depth) == sum->outermost)
		return;
	sum->row.total += node->total;
	sum->outermost = number;
}

GArray *callpaths_functions(const struct callpaths *paths, uint32_t root)
{
	GArray *rows = g_array_new(false, false, sizeof(struct callpaths_row));
	g_autoptr(GArray) trail = g_array_new(false, true, sizeof(uint32_t));
	g_autoptr(GArray) sums = g_array_new(false, true, sizeof(struct sum));
	struct pairs functions;

	pairs_init(&functions);
	for (uint32_t i = next_node(paths, root); i; i = next_node(paths, i)) {
		const struct callpath *node = callpaths_node(paths, i);
		uint32_t index =
			pairs_intern(&functions, node->function, 0) - 1;

		g_array_set_size(sums, functions.count);
		g_array_set_size(trail, node->depth);
		g_array_append_val(trail, i);
		add_to_sum(paths, &g_array_index(sums, struct sum, index),
			   trail, i);
	}
	pairs_deinit(&functions);
	for (size_t i = 0; i < sums->len; i++)
		g_array_append_val(rows,
				   g_array_index(sums, struct sum, i).row);
	g_array_sort_with_data(rows, by_name, (void *)paths);
	return rows;
}
