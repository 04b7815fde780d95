// SPDX-License-Identifier: GPL-2.0
#include "model/inline.h"

#include "model/build.h"
#include "model/reach.h"
#include "model/source.h"

/* The frames that take one frame's place, outermost first. */
struct run {
	uint32_t first;
	uint32_t count;
};

struct inliner {
	struct model *model;
	struct builder builder;
	GHashTable *functions; /* by the address of a step's symbol */
	struct run *runs; /* by original frame */
};

static uint32_t inlined_function(struct inliner *inliner, uint32_t object,
				 const char *symbol)
{
	uint32_t function = GPOINTER_TO_UINT(
		g_hash_table_lookup(inliner->functions, symbol));

	if (function &&
	    model_function(inliner->model, function)->object == object)
		return function;

	function = builder_function(&inliner->builder, MODEL_FUNCTION_INLINED,
				    &(struct prof_function){ .object = object,
							     .name = symbol });
	g_hash_table_insert(inliner->functions, (char *)symbol,
			    GUINT_TO_POINTER(function));
	return function;
}

static struct run split_frame(struct inliner *inliner, uint32_t frame)
{
	struct model *model = inliner->model;
	struct prof_frame copy = *model_frame(model, frame);
	const struct source_step *steps;
	struct run run = { model->frames->len,
			   source_chain(model, frame, &steps) };

	if (run.count < 2)
		return (struct run){ frame, 1 };

	for (size_t i = run.count; i--;) {
		if (i < run.count - 1)
			copy.function = inlined_function(inliner, copy.object,
							 steps[i].raw_symbol);
		source_narrow(model, model->frames->len, frame, i);
		g_array_append_val(model->frames, copy);
	}
	return run;
}

static struct run run_of(struct inliner *inliner, uint32_t frame)
{
	if (!inliner->runs[frame].count)
		inliner->runs[frame] = split_frame(inliner, frame);
	return inliner->runs[frame];
}

void model_inline(struct model *model, const struct filter *filter)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autofree struct run *runs = g_new0(struct run, model->frames->len);
	g_autofree uint32_t *moved = g_new0(uint32_t, model->stacks->len);
	/* The others may be in binaries that nobody has asked about. */
	g_autofree uint32_t *wanted = reach_stacks(model, filter);
	g_autoptr(GArray) old = g_array_copy(model->stacks);
	struct inliner inliner = { .model = model,
				   .functions = functions,
				   .runs = runs };

	builder_init(&inliner.builder, model);
	g_array_set_size(model->stacks, 1);
	for (size_t i = 1; i < old->len; i++) {
		struct model_stack row =
			g_array_index(old, struct model_stack, i);
		struct run run = wanted[i] ? run_of(&inliner, row.frame) :
					     (struct run){ row.frame, 1 };

		moved[i] = moved[row.parent];
		for (uint32_t j = 0; j < run.count; j++) {
			row = (struct model_stack){ moved[i], run.first + j };
			moved[i] =
				g_array_append_val(model->stacks, row)->len - 1;
		}
	}
	for (size_t i = 0; i < model->samples->len; i++)
		model_sample(model, i)->stack =
			moved[model_sample(model, i)->stack];
	builder_deinit(&inliner.builder);
	model->inlined = true;
}
