// SPDX-License-Identifier: GPL-2.0
#include "source/inventory.h"

#include "source/object_files.h"

static const struct model_function *function_at(const struct model *model,
						uint32_t stack)
{
	return model_function(model, model_leaf(model, stack));
}

/* @counted has, by object, the last stack that went into its total. */
static void add_stack(const struct model *model, struct inventory_row *rows,
		      uint32_t *counted, uint32_t leaf, uint64_t weight)
{
	bool innermost = true;

	for (uint32_t at = leaf; at; at = model_stack(model, at)->parent) {
		const struct model_function *function = function_at(model, at);
		struct inventory_row *row = &rows[function->object];

		if (function->kind == MODEL_FUNCTION_MARKER)
			continue;
		if (innermost)
			row->self += weight;
		if (innermost && model_is_unnamed(model, model_leaf(model, at)))
			row->unnamed += weight;
		if (counted[function->object] != leaf)
			row->total += weight;
		counted[function->object] = leaf;
		innermost = false;
	}
}

/* By stack: the object of its outermost user frame, or 0. */
static uint32_t *outermost_objects(const struct model *model)
{
	uint32_t *objects = g_new0(uint32_t, model->stacks->len);

	for (uint32_t i = 1; i < model->stacks->len; i++) {
		objects[i] = objects[model_stack(model, i)->parent];
		if (!objects[i] &&
		    function_at(model, i)->kind != MODEL_FUNCTION_MARKER &&
		    !model_in_kernel(model, model_leaf(model, i)))
			objects[i] = function_at(model, i)->object;
	}
	return objects;
}

static void weigh(const struct selection *selection, struct inventory_row *rows)
{
	const struct model *model = selection->model;
	g_autofree uint64_t *weights = g_new0(uint64_t, model->stacks->len);
	g_autofree uint32_t *counted = g_new0(uint32_t, model->objects->len);
	g_autofree uint32_t *outermost = outermost_objects(model);

	for_each_pick(pick, selection) {
		const struct model_sample *sample = pick->sample;

		weights[sample->stack] += pick->weight;
		if (model_end_is_cut(sample->end)) {
			rows[outermost[sample->stack]].cut++;
			rows[outermost[sample->stack]].ends[sample->end]++;
		}
	}
	for (uint32_t i = 1; i < model->stacks->len; i++)
		if (weights[i])
			add_stack(model, rows, counted, i, weights[i]);
}

static int compare_rows(const void *left, const void *right)
{
	const struct inventory_row *a = left, *b = right;

	return heavier_first(a->self, b->self) ?:
		       heavier_first(a->total, b->total);
}

static void clear_row(void *data)
{
	struct inventory_row *row = data;

	g_free(row->lines);
	g_clear_error(&row->no_lines);
}

GArray *inventory_create(const struct selection *selection)
{
	size_t count = selection->model->objects->len;
	g_autofree struct inventory_row *all =
		g_new0(struct inventory_row, count);
	GArray *rows = array_of(*all);

	weigh(selection, all);
	for (size_t i = 1; i < count; i++) {
		all[i].object = i;
		if (all[i].total)
			g_array_append_val(rows, all[i]);
	}
	g_array_sort(rows, compare_rows);
	g_array_set_clear_func(rows, clear_row);
	return rows;
}

static enum inventory_names names_of(const struct model *model, bool offline,
				     const struct inventory_row *row)
{
	const struct model_object *object = model_object(model, row->object);
	g_autofree char *symbols = NULL;

	if (object->flags & PROF_OBJECT_SYMTAB)
		return INVENTORY_ALL_NAMES;
	if (object->flags & PROF_OBJECT_UNREAD)
		return INVENTORY_NO_NAMES;
	if (object->kind == PROF_OBJECT_VDSO)
		return INVENTORY_EXPORTED;
	if (object->kind != PROF_OBJECT_FILE)
		return row->unnamed && row->unnamed == row->self ?
			       INVENTORY_NO_NAMES :
			       INVENTORY_SOME_NAMES;
	symbols = object_find_file(model, row->object, CONTENTS_SYMBOLS,
				   offline, NULL);
	return symbols ? INVENTORY_ALL_NAMES : INVENTORY_EXPORTED;
}

void inventory_examine(const struct selection *selection,
		       struct inventory_row *row)
{
	const struct model *model = selection->model;
	uint32_t kind = model_object(model, row->object)->kind;
	/* The kernel's debug file is huge, and most views do without it. */
	bool offline = kind == PROF_OBJECT_KERNEL ||
		       percent_of(row->total, selection->weight) <
			       OBJECT_FETCH_PERCENT;

	/* Finding a module's file takes a walk through thousands. */
	if (kind == PROF_OBJECT_FILE || kind == PROF_OBJECT_KERNEL)
		row->lines = object_find_file(model, row->object,
					      CONTENTS_LINES, offline,
					      &row->no_lines);
	row->names = names_of(model, offline, row);
}
