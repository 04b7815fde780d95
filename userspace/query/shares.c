// SPDX-License-Identifier: GPL-2.0
#include "query/shares.h"

#include "query/calltree.h"

struct link {
	struct share *share;
	uint32_t next; /* of the same frame, or 0 */
	bool self;
};

struct shares {
	const struct selection *selection;
	uint32_t *first; /* by frame: a link, or 0 */
	GArray *links;
};

struct shares *shares_create(const struct selection *selection)
{
	struct shares *shares = g_new(struct shares, 1);

	*shares = (struct shares){
		.selection = selection,
		.first = g_new0(uint32_t, selection->model->frames->len),
		.links = array_of(struct link),
	};
	g_array_set_size(shares->links, 1);
	return shares;
}

void shares_add(struct shares *shares, uint32_t frame, struct share *share,
		bool self)
{
	struct link link = { share, shares->first[frame], self };

	shares->first[frame] = shares->links->len;
	g_array_append_val(shares->links, link);
}

static const struct link *link_at(const struct shares *shares, uint32_t number)
{
	return number ? &g_array_index(shares->links, struct link, number) :
			NULL;
}

static void visit(struct shares *shares, const struct calltree_node *node,
		  bool leaving)
{
	for (const struct link *link =
		     link_at(shares, shares->first[node->label]);
	     link; link = link_at(shares, link->next)) {
		if (leaving)
			link->share->open--;
		else if (!link->share->open++)
			link->share->total += node->total;
	}
}

uint32_t shares_real_stack(const struct model *model, uint32_t stack)
{
	while (model_is_inlined(model, model_leaf(model, stack)))
		stack = model_stack(model, stack)->parent;
	return stack;
}

static uint64_t *weigh_leaves(const struct selection *selection, bool real)
{
	const struct model *model = selection->model;
	uint64_t *leaves = g_new0(uint64_t, model->frames->len);

	for_each_pick(pick, selection) {
		uint32_t stack = pick->sample->stack;

		if (real)
			stack = shares_real_stack(model, stack);
		leaves[model_stack(model, stack)->frame] += pick->weight;
	}
	return leaves;
}

void shares_finish(struct shares *shares, bool real)
{
	g_autofree uint64_t *leaves = weigh_leaves(shares->selection, real);
	size_t frames = shares->selection->model->frames->len;
	g_autofree uint32_t *labels = g_new0(uint32_t, frames);
	struct calltree *tree;

	for (uint32_t i = 1; i < frames; i++)
		for (const struct link *link =
			     link_at(shares, shares->first[i]);
		     link; link = link_at(shares, link->next)) {
			labels[i] = i;
			link->share->self += link->self ? leaves[i] : 0;
		}

	tree = calltree_create(shares->selection, NULL, labels);
	if (tree->nr_groups) {
		struct calltree_walk walk = { .root = tree->groups->root };

		while (calltree_step(tree, &walk))
			visit(shares, &tree->nodes[walk.node], walk.leaving);
	}
	calltree_destroy(tree);
	g_array_unref(shares->links);
	g_free(shares->first);
	g_free(shares);
}
