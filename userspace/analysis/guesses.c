// SPDX-License-Identifier: GPL-2.0
#include "analysis/guesses.h"

/* The flag is on the caller, but it is the callee that has no unwind rule. */
static void blame_callees(const struct model *model, uint32_t leaf,
			  uint64_t weight, uint64_t *weights, uint32_t *counted)
{
	uint32_t callee = 0;

	for (uint32_t at = leaf; at; at = model_stack(model, at)->parent) {
		const struct prof_frame *frame =
			model_frame(model, model_stack(model, at)->frame);
		uint32_t function = model_common(model, frame->function);
		uint32_t blamed = callee ?: function;

		if (model_function(model, function)->kind >=
		    MODEL_FUNCTION_MARKER)
			continue;
		if (frame->flags & PROF_FRAME_GUESSED &&
		    counted[blamed] != leaf) {
			counted[blamed] = leaf;
			weights[blamed] += weight;
		}
		callee = function;
	}
}

static void add_functions(const struct selection *selection, GArray *rows)
{
	const struct model *model = selection->model;
	g_autofree uint64_t *stacks = g_new0(uint64_t, model->stacks->len);
	g_autofree uint64_t *weights = g_new0(uint64_t, model->functions->len);
	g_autofree uint32_t *counted = g_new0(uint32_t, model->functions->len);

	for_each_pick(pick, selection)
		if (pick->sample->flags & MODEL_SAMPLE_GUESSED)
			stacks[pick->sample->stack] += pick->weight;
	for (uint32_t i = 1; i < model->stacks->len; i++)
		if (stacks[i])
			blame_callees(model, i, stacks[i], weights, counted);
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct guess row = { .function = i, .weight = weights[i] };

		if (row.weight)
			g_array_append_val(rows, row);
	}
}

static void add_processes(const struct selection *selection, GArray *rows)
{
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

	for_each_pick(pick, selection) {
		const char *process = model_thread(selection->model,
						   pick->sample->attr->thread)
					      ->process;
		struct guess *row;

		if (!(pick->sample->flags & PROF_SAMPLE_OLD_MAPS))
			continue;
		row = array_slot(
			rows,
			intern_number(numbers, process, rows->len + 1) - 1);
		row->process = process;
		row->weight += pick->weight;
	}
}

GArray *guesses_find(const struct selection *selection)
{
	GArray *rows = array_of(struct guess);

	add_functions(selection, rows);
	add_processes(selection, rows);
	sort_heaviest(rows, struct guess, weight);
	return rows;
}
