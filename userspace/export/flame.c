// SPDX-License-Identifier: GPL-2.0
#include "export/flame.h"

#include "model/calltree.h"

struct item {
	struct flame_box box;
	uint32_t node; /* 0 for all */
};

struct layout {
	const struct model *model;
	struct calltree *tree;
	struct calltree *before; /* the same nodes, or NULL */
	GArray *siblings; /* struct item */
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

		if (!g_hash_table_contains(known, name))
			g_hash_table_insert(known, (char *)name,
					    GUINT_TO_POINTER(function));
		labels[i] = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));
	}
	return labels;
}

/* The later picks stay, weightless, so that nodes get the whole tree's numbers. */
static struct calltree *tree_before(const struct selection *selection,
				    uint32_t split, const uint32_t *labels)
{
	g_autofree struct pick *picks =
		g_memdup2(selection->picks, selection->count * sizeof(*picks));
	struct selection part = *selection;

	for (size_t i = 0; i < selection->count; i++)
		if (picks[i].sample->recording >= split)
			picks[i].weight = 0;
	part.picks = picks;
	return calltree_create(&part, calltree_by_thread_name, labels);
}

static void add_sibling(struct layout *layout, uint32_t node, const char *name,
			uint32_t function)
{
	struct item item = {
		.box.name = name,
		.box.function = function,
		.box.weight = layout->tree->nodes[node].total,
		.node = node,
	};

	if (layout->before)
		item.box.before = layout->before->nodes[node].total;
	g_array_append_val(layout->siblings, item);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(((const struct item *)a)->box.name,
		      ((const struct item *)b)->box.name);
}

static void find_children(struct layout *layout, uint32_t parent)
{
	const struct calltree *tree = layout->tree;

	g_array_set_size(layout->siblings, 0);
	if (parent) {
		for (uint32_t i = tree->nodes[parent].child; i;
		     i = tree->nodes[i].sibling) {
			uint32_t function = tree->nodes[i].label;

			add_sibling(layout, i,
				    model_function_name(layout->model,
							function),
				    function);
		}
	} else {
		for (uint32_t i = 0; i < tree->nr_groups; i++)
			add_sibling(layout, tree->groups[i].root,
				    tree->groups[i].key, 0);
	}
	g_array_sort(layout->siblings, by_name);
}

/* Breadth first, for stacks may be deeper than this program's own can be. */
static void lay_out(struct layout *layout, GArray *boxes, uint64_t least)
{
	g_autoptr(GArray) nodes = g_array_new(false, true, sizeof(uint32_t));

	g_array_set_size(nodes, 1);
	for (size_t i = 0; i < boxes->len; i++) {
		struct flame_box parent =
			g_array_index(boxes, struct flame_box, i);

		find_children(layout, g_array_index(nodes, uint32_t, i));
		for (size_t j = 0; j < layout->siblings->len; j++) {
			struct item *item = &g_array_index(layout->siblings,
							   struct item, j);

			item->box.depth = parent.depth + 1;
			item->box.start = parent.start;
			parent.start += item->box.weight;
			if (item->box.weight < least)
				continue;
			g_array_append_val(boxes, item->box);
			g_array_append_val(nodes, item->node);
		}
	}
}

GArray *flame_boxes(const struct selection *selection, uint32_t split,
		    uint64_t least)
{
	GArray *boxes = g_array_new(false, false, sizeof(struct flame_box));
	g_autoptr(GArray) siblings =
		g_array_new(false, false, sizeof(struct item));
	g_autofree uint32_t *labels = label_frames(selection);
	struct flame_box all = { .name = "all", .weight = selection->weight };
	struct layout layout = {
		.model = selection->model,
		.tree = calltree_create(selection, calltree_by_thread_name,
					labels),
		.before = split ? tree_before(selection, split, labels) : NULL,
		.siblings = siblings,
	};

	for (size_t i = 0; i < selection->count; i++)
		if (selection->picks[i].sample->recording < split)
			all.before += selection->picks[i].weight;
	lay_out(&layout, g_array_append_val(boxes, all), least);

	g_clear_pointer(&layout.before, calltree_destroy);
	calltree_destroy(layout.tree);
	return boxes;
}
