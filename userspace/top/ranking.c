// SPDX-License-Identifier: GPL-2.0
#include "top/top.h"

#include "analysis/butterfly.h"
#include "base/text.h"
#include "query/calltree.h"

static bool matches(const struct model *model, struct top_place place,
		    const char *search)
{
	return !*search || strcasestr(place.process, search) ||
	       strcasestr(model_object_name(model, place.function), search) ||
	       strcasestr(model_function_name(model, place.function), search);
}

static int compare_rows(const void *a, const void *b, void *context)
{
	const struct top_row *x = a, *y = b;
	const struct top *top = context;
	const struct model *model = top->request.selection->model;
	int order = 0;

	if (top->order == TOP_BY_NAME)
		order = strcmp(model_function_name(model, x->place.function),
			       model_function_name(model, y->place.function));
	else if (top->order == TOP_BY_TOTAL)
		order = heavier_first(x->total, y->total);
	if (!order)
		order = heavier_first(x->self, y->self);
	if (!order)
		order = heavier_first(x->total, y->total);
	return order ?: smaller_first(x->place.function, y->place.function);
}

static void add_functions(struct top *top)
{
	const struct selection *selection = top->request.selection;
	struct calltree *tree =
		calltree_create(selection, calltree_by_process_name, NULL);
	g_autofree char *search = text_printable(top->search->str);

	for (uint32_t i = 0; i < tree->nr_groups; i++) {
		g_autoptr(GArray) sums = calltree_sums(tree, &tree->groups[i]);

		for_each_item(const struct calltree_sum, sum, sums) {
			struct top_row row = {
				.place = { sum->key, sum->label },
				.self = sum->self,
				.total = sum->total,
			};

			if (matches(selection->model, row.place, search))
				g_array_append_val(top->rows, row);
		}
	}
	calltree_destroy(tree);
	g_array_sort_with_data(top->rows, compare_rows, top);
}

static void add_calls(struct top *top, enum top_row_kind kind,
		      const GArray *calls)
{
	for_each_item(const struct butterfly_row, call, calls) {
		struct top_row row = {
			.kind = kind,
			.place = { top->opened.process, call->function },
			.total = call->weight,
		};

		g_array_append_val(top->rows, row);
	}
}

/* Within the opened row's process, so that the two pages agree. */
static void add_butterfly(struct top *top)
{
	const struct selection *whole = top->request.selection;
	const struct model *model = whole->model;
	g_autofree struct pick *picks = g_new(struct pick, whole->count);
	g_autofree bool *code = g_new0(bool, model->frames->len);
	struct selection part = { .model = model, .picks = picks };
	struct top_row row = { .place = top->opened };
	struct butterfly butterfly;

	for (size_t i = 0; i < whole->count; i++)
		if (calltree_by_process_name(model, whole->picks[i].sample) ==
		    top->opened.process)
			picks[part.count++] = whole->picks[i];
	for (size_t i = 1; i < model->frames->len; i++)
		code[i] = model_frame(model, i)->function ==
			  top->opened.function;

	butterfly_init(&butterfly, &part, code);
	row.self = butterfly.self;
	row.total = butterfly.total;
	top->recursive = butterfly.recursive;
	g_array_append_val(top->rows, row);
	add_calls(top, TOP_CALLER, butterfly.callers);
	add_calls(top, TOP_CALLEE, butterfly.callees);
	butterfly_deinit(&butterfly);
}

static bool same_row(const struct top_row *a, const struct top_row *b)
{
	return a->kind == b->kind && a->place.process == b->place.process &&
	       a->place.function == b->place.function;
}

void top_make_rows(struct top *top)
{
	g_array_set_size(top->rows, 0);
	top->recursive = false;
	top->cursor = 0;
	if (!top->request.selection)
		return;

	if (top->opened.function)
		add_butterfly(top);
	else
		add_functions(top);
	for (size_t i = 0; i < top->rows->len; i++)
		if (same_row(top_row(top, i), &top->chosen))
			top->cursor = i;
}
