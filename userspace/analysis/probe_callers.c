// SPDX-License-Identifier: GPL-2.0
#include "analysis/probe_callers.h"

#include "analysis/hotspots.h"
#include "analysis/votes.h"
#include "query/shares.h"

#define NEARLY_ALL_PERCENT 95
#define MOST_STEPS 32

static uint32_t leaf_of(const struct model *model,
			const struct model_sample *sample)
{
	return model_common(
		model,
		model_leaf(model, shares_real_stack(model, sample->stack)));
}

/* For @function, or for any if that is 0. False if no stack has a caller to offer. */
static bool take_off(struct probe_callers *callers, uint32_t function)
{
	const struct model *model = callers->selection.model;
	bool any = false;

	for (size_t i = 0; i < callers->selection.count; i++) {
		struct model_sample *sample = &callers->samples[i];
		uint32_t parent =
			model_stack(model,
				    shares_real_stack(model, sample->stack))
				->parent;

		if (!parent ||
		    (function && leaf_of(model, sample) != function) ||
		    model_function(model, model_leaf(model, parent))->kind ==
			    MODEL_FUNCTION_MARKER)
			continue;
		sample->stack = parent;
		any = true;
	}
	return any;
}

void probe_callers_init(struct probe_callers *callers,
			const struct selection *hits)
{
	g_autofree bool *own = own_functions(hits->model);
	size_t count = 0;

	*callers = (struct probe_callers){
		.selection = *hits,
		.samples = g_new(struct model_sample, hits->count),
	};
	callers->selection.picks = g_new(struct pick, hits->count);
	callers->selection.taken = NULL;
	for_each_pick(hit, hits) {
		callers->samples[count] = *hit->sample;
		callers->selection.picks[count] =
			(struct pick){ &callers->samples[count], hit->weight };
		count++;
	}
	for (int step = 0; count && step < MOST_STEPS; step++) {
		bool probed = !step && hits->event->on_function;
		auto_votes leaves = {};
		uint32_t leaf;

		for (size_t i = 0; i < count; i++) {
			leaf = leaf_of(hits->model, &callers->samples[i]);
			votes_add(&leaves, GUINT_TO_POINTER(leaf),
				  callers->selection.picks[i].weight);
		}
		leaf = GPOINTER_TO_UINT(leaves.winner);
		if (!probed &&
		    (own[leaf] || percent_of(leaves.most, leaves.total) <
					  NEARLY_ALL_PERCENT))
			break;
		if (!take_off(callers, probed ? 0 : leaf))
			break;
		/* A probe on a name covers all the functions that have it. */
		callers->callee =
			probed && leaves.most < leaves.total ?
				hits->event->name :
				model_function_name(hits->model, leaf);
	}
}

void probe_callers_deinit(struct probe_callers *callers)
{
	g_free(callers->selection.picks);
	g_free(callers->samples);
}
