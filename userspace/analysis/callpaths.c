// SPDX-License-Identifier: GPL-2.0
#include "analysis/callpaths.h"

static uint64_t weight_of(const struct model *model,
			  const struct model_sample *sample, const char *event)
{
	return strcmp(model_event(model, sample->attr->event)->name, event) ?
		       0 :
		       sample->weight;
}

static const void *by_process(const struct model *model,
			      const struct model_sample *sample)
{
	return GUINT_TO_POINTER(
		model_thread(model, sample->attr->thread)->process_id);
}

static int seen_earlier(const void *a, const void *b)
{
	const struct calltree_group *x = a, *y = b;

	return smaller_first(x->root, y->root);
}

/* Compares two things that each begin with the number of a node. */
static int by_name(const void *a, const void *b, void *data)
{
	const struct callpaths *paths = data;
	const struct calltree_node *nodes = paths->tree->nodes;
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;

	return strcmp(model_function_name(paths->model, nodes[x].label), model_function_name(paths->model, nodes[y].label)) ?:
		       smaller_first(x, y);
}

/* Finds the depths, and links the children of each node in alphabetical order. */
static void order_nodes(struct callpaths *paths)
{
	struct calltree_node *nodes = paths->tree->nodes;
	g_autoptr(GArray) order = array_of(uint32_t);

	for (uint32_t i = 1; i <= paths->tree->nr_nodes; i++) {
		nodes[i].child = 0;
		if (!nodes[i].parent)
			continue;
		paths->depths[i] = paths->depths[nodes[i].parent] + 1;
		g_array_append_val(order, i);
	}
	g_array_sort_with_data(order, by_name, paths);
	for (size_t i = order->len; i--;) {
		uint32_t node = g_array_index(order, uint32_t, i);

		nodes[node].sibling = nodes[nodes[node].parent].child;
		nodes[nodes[node].parent].child = node;
	}
}

static void count_calls(struct callpaths *paths,
			const struct calltree_group *group)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct pick *pick = group->picks[i];
		uint64_t calls =
			weight_of(paths->model, pick->sample, PROF_EVENT_CALLS);

		paths->calls[paths->tree->leaves[pick - paths->picks]] += calls;
		paths->calls[group->root] += calls;
	}
}

void callpaths_init(struct callpaths *paths, const struct model *model,
		    bool by_thread)
{
	g_autofree uint32_t *labels = g_new0(uint32_t, model->frames->len);
	struct selection all = { model, .picks = g_new(struct pick,
						       model->samples->len) };
	struct calltree *tree;

	for (size_t i = 1; i < model->frames->len; i++)
		labels[i] = model_frame(model, i)->function;
	for_each_sample(sample, model)
		all.picks[all.count++] = (struct pick){
			sample, weight_of(model, sample, PROF_EVENT_TIME)
		};
	tree = calltree_create(
		&all, by_thread ? calltree_by_thread : by_process, labels);
	if (tree->nr_groups)
		qsort(tree->groups, tree->nr_groups, sizeof(*tree->groups),
		      seen_earlier);

	*paths = (struct callpaths){ model, all.picks, tree,
				     g_new0(uint64_t, tree->nr_nodes + 1),
				     g_new0(uint32_t, tree->nr_nodes + 1) };
	order_nodes(paths);
	for (uint32_t i = 0; i < tree->nr_groups; i++)
		count_calls(paths, &tree->groups[i]);
}

void callpaths_deinit(struct callpaths *paths)
{
	calltree_destroy(paths->tree);
	g_free(paths->picks);
	g_free(paths->calls);
	g_free(paths->depths);
}

GArray *callpaths_list(const struct callpaths *paths,
		       const struct calltree_group *group)
{
	GArray *rows = array_of(struct callpaths_row);
	struct calltree_walk walk = { .root = group->root };

	while (calltree_step(paths->tree, &walk)) {
		const struct calltree_node *node =
			&paths->tree->nodes[walk.node];
		struct callpaths_row row = { walk.node, paths->calls[walk.node],
					     node->self, node->total };

		if (!walk.leaving)
			g_array_append_val(rows, row);
	}
	return rows;
}

GArray *callpaths_functions(const struct callpaths *paths,
			    const struct calltree_group *group)
{
	g_autoptr(GArray) sums = calltree_sums(paths->tree, group);
	g_autoptr(GArray) nodes = callpaths_list(paths, group);
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	GArray *rows = array_of(struct callpaths_row);

	for_each_item(struct calltree_sum, sum, sums) {
		struct callpaths_row row = { sum->node, 0, sum->self,
					     sum->total };

		intern_number(numbers, GUINT_TO_POINTER(sum->label), rows->len);
		g_array_append_val(rows, row);
	}
	for_each_item(struct callpaths_row, path, nodes) {
		void *function =
			GUINT_TO_POINTER(paths->tree->nodes[path->node].label);

		g_array_index(rows, struct callpaths_row,
			      number_of(numbers, function))
			.calls += path->calls;
	}
	g_array_sort_with_data(rows, by_name, (void *)paths);
	return rows;
}
