// SPDX-License-Identifier: GPL-2.0
#include "analysis/butterfly.h"

#include "query/calltree.h"

/* A label is a function, and whether the frame is in the code. */
#define LABEL(function, inside) ((function) << 1 | (inside))
#define FUNCTION(label) ((label) >> 1)
#define INSIDE(label) ((label)&1)

struct counter {
	uint64_t weight;
	uint32_t depth; /* how often it is on the present path */
};

struct counters {
	struct counter *callers; /* these three are by function */
	struct counter *members;
	struct counter *callees;
	struct counter entries;
	struct counter reentries;
	uint64_t self;
};

static void count(struct counter *counter, uint64_t weight, bool leaving)
{
	if (leaving)
		counter->depth--;
	else if (!counter->depth++)
		counter->weight += weight;
}

static void count_call(struct counters *counters, uint32_t from,
		       const struct calltree_node *node, bool leaving)
{
	uint32_t to = node->label;

	if (INSIDE(to)) {
		count(&counters->members[FUNCTION(to)], node->total, leaving);
		counters->self += leaving ? node->self : 0;
	}
	if (INSIDE(from) && INSIDE(to) && from != to)
		return;

	if (INSIDE(from))
		count(&counters->callees[FUNCTION(to)], node->total, leaving);
	if (!INSIDE(to))
		return;
	count(&counters->callers[FUNCTION(from)], node->total, leaving);
	if (counters->entries.depth > leaving)
		count(&counters->reentries, node->total, leaving);
	count(&counters->entries, node->total, leaving);
}

static GArray *rows_of(const struct counter *counters, uint32_t limit)
{
	GArray *rows = array_of(struct butterfly_row);

	for (uint32_t i = 0; i < limit; i++) {
		struct butterfly_row row = { i, counters[i].weight };

		if (row.weight)
			g_array_append_val(rows, row);
	}
	sort_heaviest(rows, struct butterfly_row, weight);
	return rows;
}

static void count_calls(struct counters *counters,
			const struct selection *selection, const bool *code)
{
	const struct model *model = selection->model;
	g_autofree uint32_t *labels = g_new0(uint32_t, model->frames->len);
	struct calltree_walk walk = {};
	struct calltree *tree;

	for (size_t i = 1; i < model->frames->len; i++)
		labels[i] = LABEL(model_common(model,
					       model_frame(model, i)->function),
				  code[i]);
	tree = calltree_create(selection, NULL, labels);
	walk.root = tree->groups->root;
	while (calltree_step(tree, &walk)) {
		const struct calltree_node *node = &tree->nodes[walk.node];
		uint32_t from = node->parent == walk.root ?
					0 :
					tree->nodes[node->parent].label;

		count_call(counters, from, node, walk.leaving);
	}
	calltree_destroy(tree);
}

void butterfly_init(struct butterfly *butterfly,
		    const struct selection *selection, const bool *code)
{
	uint32_t limit = selection->model->functions->len;
	g_autofree struct counter *callers = g_new0(struct counter, limit);
	g_autofree struct counter *members = g_new0(struct counter, limit);
	g_autofree struct counter *callees = g_new0(struct counter, limit);
	struct counters counters = { .callers = callers,
				     .members = members,
				     .callees = callees };

	if (selection->count)
		count_calls(&counters, selection, code);
	*butterfly = (struct butterfly){
		.callers = rows_of(callers, limit),
		.members = rows_of(members, limit),
		.callees = rows_of(callees, limit),
		.self = counters.self,
		.total = counters.entries.weight,
		.recursive = counters.reentries.weight,
	};
}

void butterfly_deinit(struct butterfly *butterfly)
{
	g_array_unref(butterfly->callers);
	g_array_unref(butterfly->members);
	g_array_unref(butterfly->callees);
}
