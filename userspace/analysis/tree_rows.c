// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree_rows.h"

#include "format/pairs.h"
#include "query/calltree.h"

/* A position in the top-down tree, and the weight of the samples that got there. */
struct cursor {
	uint32_t function;
	uint32_t node;
	uint64_t weight;
};

/* A row still to be visited. It owns a range of the walker's cursors. */
struct branch {
	struct tree_row row;
	size_t start;
	size_t count;
	size_t used; /* the cursors in use, up to its last sibling's */
};

struct walker {
	const struct tree_options *options;
	uint64_t whole;
	struct calltree *tree;
	GArray *cursors;
	GArray *pending; /* struct branch; the next is the last */
};

static uint32_t folded_node(struct pairs *paths, uint32_t parent,
			    uint32_t function)
{
	for (uint32_t at = parent; paths->items[at].first;
	     at = paths->items[at].first)
		if (paths->items[at].second == function)
			return at;
	return pairs_intern(paths, parent, function);
}

/* Erases the loops from every path. What remains are calls that did happen. */
static void fold(struct calltree *tree)
{
	struct calltree_node *nodes =
		g_new0(struct calltree_node, tree->nr_nodes + 1);
	g_autofree uint32_t *moved = g_new(uint32_t, tree->nr_nodes + 1);
	struct pairs paths;

	pairs_init(&paths);
	for (uint32_t i = 1; i <= tree->nr_nodes; i++) {
		const struct calltree_node *old = &tree->nodes[i];

		moved[i] = old->parent ? folded_node(&paths, moved[old->parent],
						     old->label) :
					 pairs_intern(&paths, 0, i);
		nodes[moved[i]].label = old->label;
		nodes[moved[i]].self += old->self;
	}
	for (uint32_t i = paths.count; i; i--) {
		struct calltree_node *parent = &nodes[paths.items[i].first];

		nodes[i].parent = paths.items[i].first;
		nodes[i].sibling = parent->child;
		nodes[i].total += nodes[i].self;
		parent->child = i;
		parent->total += nodes[i].total;
	}
	for (uint32_t i = 0; i < tree->nr_groups; i++)
		tree->groups[i].root = moved[tree->groups[i].root];
	g_free(tree->nodes);
	tree->nodes = nodes;
	tree->nr_nodes = paths.count;
	pairs_deinit(&paths);
}

static void add_cursor(struct walker *walker, uint32_t node, uint64_t weight)
{
	struct cursor cursor = { walker->tree->nodes[node].label, node,
				 weight };

	g_array_append_val(walker->cursors, cursor);
}

static struct cursor *cursor_of(const struct walker *walker, size_t index)
{
	return &g_array_index(walker->cursors, struct cursor, index);
}

/* Adds the cursors of the rows below @branch. */
static void follow(struct walker *walker, const struct branch *branch)
{
	const struct calltree_node *nodes = walker->tree->nodes;

	for (size_t i = 0; i < branch->count; i++) {
		struct cursor cursor = *cursor_of(walker, branch->start + i);
		struct calltree_walk walk = { .root = cursor.node };
		uint32_t parent = nodes[cursor.node].parent;

		if (!walker->options->reverse) {
			for (uint32_t child = nodes[cursor.node].child; child;
			     child = nodes[child].sibling)
				add_cursor(walker, child, nodes[child].total);
		} else if (!parent) {
			while (calltree_step(walker->tree, &walk))
				if (walk.leaving && nodes[walk.node].self)
					add_cursor(walker, walk.node,
						   nodes[walk.node].self);
		} else if (nodes[parent].parent) {
			add_cursor(walker, parent, cursor.weight);
		}
	}
}

static int by_function(const void *a, const void *b)
{
	const struct cursor *x = a, *y = b;

	return (x->function > y->function) - (x->function < y->function);
}

/* Makes a branch for each function among the cursors from @start on. */
static GArray *gather(struct walker *walker, const struct tree_row *parent,
		      size_t start)
{
	GArray *branches = array_of(struct branch);
	size_t end = walker->cursors->len;

	qsort(cursor_of(walker, start), end - start, sizeof(struct cursor),
	      by_function);
	while (start < end) {
		const struct cursor *cursors = cursor_of(walker, start);
		struct branch branch = {
			.row = { .process = parent->process,
				 .function = cursors->function,
				 .depth = parent->depth + 1 },
			.start = start,
		};

		for (; start < end &&
		       cursors[branch.count].function == cursors->function;
		     start++)
			branch.row.total += cursors[branch.count++].weight;
		if (!walker->options->reverse)
			branch.row.self =
				walker->tree->nodes[cursors->node].self;
		else if (!parent->depth)
			branch.row.self = branch.row.total;
		g_array_append_val(branches, branch);
	}
	sort_heaviest(branches, struct branch, row.total);
	return branches;
}

static bool is_small(const struct walker *walker, const struct branch *branch)
{
	return percent_of(branch->row.total, walker->whole) <
	       walker->options->min_percent;
}

/* Queues @siblings, which are heaviest first, and frees them. */
static void queue(struct walker *walker, GArray *siblings)
{
	struct branch *branches = (struct branch *)siblings->data, rest = {};
	size_t count = siblings->len;

	for (; count && is_small(walker, &branches[count - 1]); count--) {
		const struct tree_row *row = &branches[count - 1].row;

		rest.row.process = row->depth ? row->process : NULL;
		rest.row.depth = row->depth;
		rest.row.self += row->self;
		rest.row.total += row->total;
		rest.row.small++;
	}
	if (rest.row.small && !is_small(walker, &rest) &&
	    (count || rest.row.depth <= 1))
		branches[count++] = rest;

	for (size_t i = count; i--;) {
		branches[i].row.first = !i;
		branches[i].row.last = i == count - 1;
		branches[i].used = walker->cursors->len;
		g_array_append_val(walker->pending, branches[i]);
	}
	g_array_unref(siblings);
}

static void queue_processes(struct walker *walker)
{
	GArray *branches = array_of(struct branch);
	const struct calltree *tree = walker->tree;

	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		uint32_t root = tree->groups[i].root;
		struct branch branch = {
			.row = { .process = tree->groups[i].key,
				 .total = tree->nodes[root].total },
			.start = i,
			.count = 1,
		};

		add_cursor(walker, root, branch.row.total);
		g_array_append_val(branches, branch);
	}
	queue(walker, branches);
}

void tree_rows_walk(const struct selection *selection,
		    const struct tree_options *options, tree_row_fn *visit,
		    void *data)
{
	g_autoptr(GArray) cursors = array_of(struct cursor);
	g_autoptr(GArray) pending = array_of(struct branch);
	struct walker walker = {
		options, selection->weight,
		calltree_create(selection, calltree_by_process_name, NULL),
		cursors, pending
	};

	if (options->fold)
		fold(walker.tree);
	queue_processes(&walker);
	while (pending->len) {
		struct branch branch =
			g_array_index(pending, struct branch, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		g_array_set_size(cursors, branch.used);
		visit(&branch.row, data);
		follow(&walker, &branch);
		queue(&walker, gather(&walker, &branch.row, branch.used));
	}
	calltree_destroy(walker.tree);
}
