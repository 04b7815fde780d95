// SPDX-License-Identifier: GPL-2.0
/* Folds an interpreter's own frames away, in the stacks that show what it was interpreting. */
#include "load/interpreted.h"

#define NOTED_PERCENT 1

struct folded {
	uint32_t stack; /* without the interpreter's frames; 0 until that is needed */
	bool known; /* whether the next two are */
	bool in_loop; /* it has a frame of the interpreter's loop */
	bool interpreted; /* it has a frame of a script */
};

struct interpreted_folder {
	struct builder builder;
	GArray *stacks; /* struct folded, by stack */
	GArray *path;
};

struct interpreted_folder *interpreted_folder_create(struct model *model)
{
	struct interpreted_folder *folder = g_new(struct interpreted_folder, 1);

	builder_init(&folder->builder, model);
	folder->stacks = array_of(struct folded);
	folder->path = array_of(uint32_t);
	return folder;
}

void interpreted_folder_destroy(struct interpreted_folder *folder)
{
	if (!folder)
		return;
	builder_deinit(&folder->builder);
	g_array_unref(folder->stacks);
	g_array_unref(folder->path);
	g_free(folder);
}

static struct folded *folded_at(struct interpreted_folder *folder,
				uint32_t stack)
{
	return array_slot(folder->stacks, stack);
}

/* A program that has Python linked in keeps its own functions, and all that might be. */
static bool is_interpreters_own(const struct model *model, uint32_t function)
{
	const struct model_object *object =
		model_object(model, model_function(model, function)->object);
	const char *name = model_function(model, function)->raw_symbol;

	if (!(object->flags & PROF_OBJECT_INTERPRETER))
		return false;
	name += strspn(name, "_");
	return model_is_interpreter(object) || g_str_has_prefix(name, "Py") ||
	       g_str_has_prefix(name, "TAIL_CALL_");
}

static bool is_loop(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);

	return model_object(model, function->object)->flags &
		       PROF_OBJECT_INTERPRETER &&
	       g_str_has_prefix(function->raw_symbol,
				"_PyEval_EvalFrameDefault");
}

static struct folded examine(struct interpreted_folder *folder, uint32_t stack)
{
	const struct model *model = folder->builder.model;

	for_each_new_stack(at, model->stacks, stack, folder->path,
			   folded_at(folder, at)->known) {
		struct folded outer =
			*folded_at(folder, model_stack(model, at)->parent);
		struct folded *folded = folded_at(folder, at);

		folded->known = true;
		folded->in_loop = outer.in_loop ||
				  is_loop(model, model_leaf(model, at));
		folded->interpreted =
			outer.interpreted ||
			model_is_script(model, model_leaf(model, at));
	}
	return *folded_at(folder, stack);
}

/* The root stays, so that a stack that is whole still looks it. */
static uint32_t fold(struct interpreted_folder *folder, uint32_t stack)
{
	const struct model *model = folder->builder.model;

	for_each_new_stack(at, model->stacks, stack, folder->path,
			   folded_at(folder, at)->stack) {
		struct model_stack row = *model_stack(model, at);
		uint32_t rest = folded_at(folder, row.parent)->stack;

		if (!rest || !is_interpreters_own(model, model_leaf(model, at)))
			rest = rest == row.parent ?
				       at :
				       builder_push(&folder->builder, rest,
						    row.frame);
		folded_at(folder, at)->stack = rest;
	}
	return folded_at(folder, stack)->stack;
}

static bool has_interpreter(const struct model *model)
{
	for_each_item(struct model_object, object, model->objects)
		if (object->flags & PROF_OBJECT_INTERPRETER)
			return true;
	return false;
}

void interpreted_fold_samples(struct interpreted_folder *folder)
{
	struct model *model = folder->builder.model;

	if (!has_interpreter(model))
		return;
	model->folded = true;
	for_each_sample(sample, model)
		if (examine(folder, sample->stack).interpreted)
			sample->stack = fold(folder, sample->stack);
}

static void warn_of_missing(struct interpreted_folder *folder)
{
	const struct model *model = folder->builder.model;
	size_t missing = 0, all = 0;

	for_each_sample(sample, model) {
		struct folded found = examine(folder, sample->stack);

		all += found.in_loop || found.interpreted;
		missing += found.in_loop && !found.interpreted;
	}
	if (missing * 100 > all * NOTED_PERCENT)
		model_warn(
			model,
			"%zu of the %zu samples in Python code have native frames only: the interpreter was not known yet, or the thread was not in its lists",
			missing, all);
}

void fold_interpreters(struct model *model)
{
	struct interpreted_folder *folder;

	if (!has_interpreter(model))
		return;
	folder = interpreted_folder_create(model);
	warn_of_missing(folder);
	interpreted_fold_samples(folder);
	interpreted_folder_destroy(folder);
}
