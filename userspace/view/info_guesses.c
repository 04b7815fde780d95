// SPDX-License-Identifier: GPL-2.0
/* The part of info that lists the stacks which were unwound or named by guess. */
#include "view/info.h"

#include "analysis/guesses.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/text_table.h"
#include "view/request.h"

static void print_reasons(const struct request *request)
{
	const struct selection *selection = request->selection;
	g_autofree char *frames = quality_percent(
		selection->guessed_frame.weight, selection->weight);
	g_autofree char *stale = quality_percent(selection->stale_maps.weight,
						 selection->weight);

	if (selection->guessed_frame.count)
		render_field(
			request, "Guessed",
			"%s of the stacks have a caller that was found by frame pointer, for want of unwind data; a frame may be missing there",
			frames);
	if (selection->stale_maps.count)
		render_field(
			request, "Stale",
			"%s of the stacks were named from the mappings of another moment, as the process was changing them",
			stale);
}

static void add_row(const struct request *request, struct table *table,
		    const struct guess *row)
{
	table_add_percent(table, row->weight, request->selection->weight);
	if (row->process) {
		table_add(table, "mappings of");
		table_add_rest(table, "%s", row->process);
		return;
	}
	table_add(table, "caller of");
	table_add_function(table, request->model, row->function);
}

void guesses_print(const struct request *request)
{
	static const struct table_column columns[] = {
		{ "total", .right = true },
		{ .title = "guessed" },
		{ "where", .share = 2 },
		{ "object", .share = 1 },
	};
	g_autoptr(GArray) rows = guesses_find(request->selection);
	const struct guess *all = (struct guess *)rows->data;
	struct table *table;
	size_t i;

	if (!rows->len)
		return;
	print_reasons(request);
	table = table_create(columns, G_N_ELEMENTS(columns));
	for (i = 0; i < rows->len && request_shows(request, i, all[i].weight,
						   request->selection->weight);
	     i++)
		add_row(request, table, &all[i]);
	if (i < rows->len)
		table_add_rest(table, "(%zu more under %g%%)", rows->len - i,
			       request->min_percent);
	fputc('\n', request->out);
	table_finish(table, request);
}

static json_t *row_json(const struct model *model, const struct guess *row)
{
	if (row->process)
		return json_pack("{s:s, s:s}", "reason", "stale_maps",
				 "process", row->process);
	return json_pack("{s:s, s:s, s:s}", "reason", "guessed_frame",
			 "function", model_function_name(model, row->function),
			 "object", model_object_name(model, row->function));
}

json_t *guesses_json(const struct request *request)
{
	g_autoptr(GArray) rows = guesses_find(request->selection);
	json_t *list = json_array();

	for_each_item(const struct guess, row, rows) {
		double percent =
			percent_of(row->weight, request->selection->weight);
		json_t *json;

		if (percent < request->min_percent)
			break;
		json = row_json(request->model, row);
		json_object_set_new(json, "percent", json_real(percent));
		json_array_append_new(list, json);
	}
	return list;
}
