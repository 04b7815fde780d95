// SPDX-License-Identifier: GPL-2.0
#include "model/outline.h"

#include "format/pairs.h"
#include "model/calltree.h"

/* Samples on their way through the top-down tree, in either direction. */
struct strand {
	uint32_t function;
	uint32_t node;
	uint64_t weight;
};

/* A row still to be visited. Its strands are a range of the outline's. */
struct branch {
	struct outline_row row;
	size_t start;
	size_t count;
	size_t used; /* the outline's strands, up to its last sibling's */
};

struct outline {
	const struct outline_options *options;
	uint64_t whole;
	struct calltree *tree;
	GArray *strands;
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

static void add_strand(struct outline *outline, uint32_t node, uint64_t weight)
{
	struct strand strand = { outline->tree->nodes[node].label, node,
				 weight };

	g_array_append_val(outline->strands, strand);
}

static struct strand *strand_at(const struct outline *outline, size_t index)
{
	return &g_array_index(outline->strands, struct strand, index);
}

/* Adds the strands of the rows below @branch. */
static void follow(struct outline *outline, const struct branch *branch)
{
	const struct calltree_node *nodes = outline->tree->nodes;

	for (size_t i = 0; i < branch->count; i++) {
		struct strand strand = *strand_at(outline, branch->start + i);
		struct calltree_walk walk = { .root = strand.node };
		uint32_t parent = nodes[strand.node].parent;

		if (!outline->options->reverse) {
			for (uint32_t child = nodes[strand.node].child; child;
			     child = nodes[child].sibling)
				add_strand(outline, child, nodes[child].total);
		} else if (!parent) {
			while (calltree_step(outline->tree, &walk))
				if (walk.leaving && nodes[walk.node].self)
					add_strand(outline, walk.node,
						   nodes[walk.node].self);
		} else if (nodes[parent].parent) {
			add_strand(outline, parent, strand.weight);
		}
	}
}

static int by_function(const void *a, const void *b)
{
	const struct strand *x = a, *y = b;

	return (x->function > y->function) - (x->function < y->function);
}

static int heavier_branch(const void *a, const void *b)
{
	const struct branch *x = a, *y = b;

	return heavier_first(x->row.total, y->row.total);
}

/* Makes a branch of each function among the strands from @start on. */
static GArray *gather(struct outline *outline, const struct outline_row *parent,
		      size_t start)
{
	GArray *branches = g_array_new(false, false, sizeof(struct branch));
	size_t end = outline->strands->len;

	qsort(strand_at(outline, start), end - start, sizeof(struct strand),
	      by_function);
	while (start < end) {
		const struct strand *strands = strand_at(outline, start);
		struct branch branch = {
			.row = { .process = parent->process,
				 .function = strands->function,
				 .depth = parent->depth + 1 },
			.start = start,
		};

		for (; start < end &&
		       strands[branch.count].function == strands->function;
		     start++)
			branch.row.total += strands[branch.count++].weight;
		if (!outline->options->reverse)
			branch.row.self =
				outline->tree->nodes[strands->node].self;
		else if (!parent->depth)
			branch.row.self = branch.row.total;
		g_array_append_val(branches, branch);
	}
	g_array_sort(branches, heavier_branch);
	return branches;
}

static bool is_small(const struct outline *outline, const struct branch *branch)
{
	return percent_of(branch->row.total, outline->whole) <
	       outline->options->min_percent;
}

/* Queues @siblings, which are heaviest first, and frees them. */
static void queue(struct outline *outline, GArray *siblings)
{
	struct branch *branches = (struct branch *)siblings->data, rest = {};
	size_t count = siblings->len;

	for (; count && is_small(outline, &branches[count - 1]); count--) {
		const struct outline_row *row = &branches[count - 1].row;

		rest.row.process = row->depth ? row->process : NULL;
		rest.row.depth = row->depth;
		rest.row.self += row->self;
		rest.row.total += row->total;
		rest.row.small++;
	}
	if (rest.row.small && !is_small(outline, &rest) &&
	    (count || rest.row.depth <= 1))
		branches[count++] = rest;

	for (size_t i = count; i--;) {
		branches[i].row.first = !i;
		branches[i].row.last = i == count - 1;
		branches[i].used = outline->strands->len;
		g_array_append_val(outline->pending, branches[i]);
	}
	g_array_unref(siblings);
}

static void queue_processes(struct outline *outline)
{
	GArray *branches = g_array_new(false, false, sizeof(struct branch));
	const struct calltree *tree = outline->tree;

	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		uint32_t root = tree->groups[i].root;
		struct branch branch = {
			.row = { .process = tree->groups[i].key,
				 .total = tree->nodes[root].total },
			.start = i,
			.count = 1,
		};

		add_strand(outline, root, branch.row.total);
		g_array_append_val(branches, branch);
	}
	queue(outline, branches);
}

void outline_walk(const struct selection *selection,
		  const struct outline_options *options,
		  outline_visit_fn *visit, void *data)
{
	g_autoptr(GArray) strands =
		g_array_new(false, false, sizeof(struct strand));
	g_autoptr(GArray) pending =
		g_array_new(false, false, sizeof(struct branch));
	struct outline outline = {
		options, selection->weight,
		calltree_create(selection, calltree_by_process_name, NULL),
		strands, pending
	};

	if (options->fold)
		fold(outline.tree);
	queue_processes(&outline);
	while (pending->len) {
		struct branch branch =
			g_array_index(pending, struct branch, pending->len - 1);

		g_array_set_size(pending, pending->len - 1);
		g_array_set_size(strands, branch.used);
		visit(&branch.row, data);
		follow(&outline, &branch);
		queue(&outline, gather(&outline, &branch.row, branch.used));
	}
	calltree_destroy(outline.tree);
}
