// SPDX-License-Identifier: GPL-2.0
#include "export/flame.h"

#include "query/calltree.h"

struct layout {
	const struct model *model;
	const struct calltree *tree;
	const uint64_t *before; /* by node */
	GArray *boxes;
};

/* By name and not by function, so that two builds of a program line up. */
static uint32_t *label_frames(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autoptr(GHashTable) in_user = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) in_kernel = g_hash_table_new(NULL, NULL);
	uint32_t *labels = g_new0(uint32_t, model->frames->len);

	for (size_t i = 1; i < model->frames->len; i++) {
		uint32_t function = model_frame(model, i)->function;
		const char *name = model_function_name(model, function);
		GHashTable *known =
			model_in_kernel(model, function) ? in_kernel : in_user;

		labels[i] = intern_number(known, name, function);
	}
	return labels;
}

/* By node: the part of its total that is from the recordings before @split. */
static uint64_t *weigh_before(const struct selection *selection,
			      const struct calltree *tree, uint32_t split)
{
	uint64_t *before = g_new0(uint64_t, tree->nr_nodes + 1);

	for_each_pick(pick, selection)
		if (pick->sample->attr->recording < split)
			before[tree->leaves[pick - selection->picks]] +=
				pick->weight;
	for (uint32_t i = tree->nr_nodes; i; i--)
		before[tree->nodes[i].parent] += before[i];
	return before;
}

static void add_box(const struct layout *layout, GArray *boxes, uint32_t node,
		    const char *name)
{
	const struct calltree_node *row = &layout->tree->nodes[node];
	struct flame_box box = {
		.name = name ?: model_function_name(layout->model, row->label),
		.function = row->label,
		.node = node,
		.weight = row->total,
		.before = layout->before[node],
	};

	g_array_append_val(boxes, box);
}

static int by_name(const void *a, const void *b)
{
	const struct flame_box *x = a, *y = b;

	return strcmp(x->name, y->name);
}

static void add_children(const struct layout *layout, struct flame_box parent,
			 uint64_t least)
{
	g_autoptr(GArray) children = array_of(struct flame_box);
	const struct calltree *tree = layout->tree;

	for (uint32_t i = 0; !parent.node && i < tree->nr_groups; i++)
		add_box(layout, children, tree->groups[i].root,
			tree->groups[i].key);
	for (uint32_t i = tree->nodes[parent.node].child; parent.node && i;
	     i = tree->nodes[i].sibling)
		add_box(layout, children, i, NULL);
	g_array_sort(children, by_name);

	for_each_item(struct flame_box, child, children) {
		child->depth = parent.depth + 1;
		child->start = parent.start;
		parent.start += child->weight;
		if (child->weight >= least)
			g_array_append_val(layout->boxes, *child);
	}
}

GArray *flame_boxes(const struct selection *selection, uint32_t split,
		    uint64_t least)
{
	g_autofree uint32_t *labels = label_frames(selection);
	struct calltree *tree =
		calltree_create(selection, calltree_by_thread_name, labels);
	g_autofree uint64_t *before = weigh_before(selection, tree, split);
	GArray *boxes = array_of(struct flame_box);
	struct layout layout = { selection->model, tree, before, boxes };

	/* Breadth first, as recursion would overflow on very deep stacks. */
	add_box(&layout, boxes, 0, "all");
	for (size_t i = 0; i < boxes->len; i++)
		add_children(&layout, g_array_index(boxes, struct flame_box, i),
			     least);
	calltree_destroy(tree);
	return boxes;
}
