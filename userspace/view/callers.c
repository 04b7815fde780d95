// SPDX-License-Identifier: GPL-2.0
/* The butterfly of a function or a line: callers above, and callees below. */
#include "model/butterfly.h"
#include "model/locate.h"
#include "view/amount.h"
#include "view/output.h"
#include "view/place.h"
#include "view/request.h"
#include "view/summary.h"

struct sheet {
	const struct request *request;
	struct butterfly butterfly;
	uint32_t line; /* 0 for a function */
	struct table *table;
};

static char *wanted;

static void add_shares(const struct sheet *sheet, const char *title,
		       uint64_t weight)
{
	const struct selection *selection = sheet->request->selection;
	g_autofree char *count = amount_count(selection, weight);

	table_add(sheet->table, "%s", title);
	table_add_percent(sheet->table, weight, selection->weight);
	table_add_percent(sheet->table, weight, sheet->butterfly.total);
	table_add(sheet->table, "%s", count);
}

static void add_rows(const struct sheet *sheet, const char *title,
		     const GArray *array)
{
	const struct butterfly_row *rows = (struct butterfly_row *)array->data;
	const struct request *request = sheet->request;
	const struct model *model = request->model;
	size_t i;

	for (i = 0; i < array->len && request_shows(request, i, rows[i].weight,
						    sheet->butterfly.total);
	     i++, title = "") {
		uint32_t function = rows[i].function;

		add_shares(sheet, title, rows[i].weight);
		if (!function) {
			table_add_rest(sheet->table,
				       "(none: the stack begins)");
			continue;
		}
		table_add(sheet->table, "%s",
			  model_function_name(model, function));
		table_add(sheet->table, "%s",
			  model_object_name(model, function));
	}
	if (i == array->len)
		return;

	/* They may overlap, so they have no sum. */
	for (int column = 0; column < 4; column++)
		table_add(sheet->table, "%s", column ? "" : title);
	table_add_rest(sheet->table, "(%zu under %g%% of it)", array->len - i,
		       request->min_percent);
}

static void print_table(struct sheet *sheet)
{
	const struct table_column columns[] = {
		{ .title = "" },
		{ .title = "of all", .right = true },
		{ .title = "of it", .right = true },
		{ .title = amount_noun(sheet->request->selection),
		  .right = true },
		{ .title = "function", .share = 3 },
		{ .title = "object", .share = 1 },
	};
	const struct butterfly *butterfly = &sheet->butterfly;
	const struct request *request = sheet->request;

	sheet->table = table_create(columns, G_N_ELEMENTS(columns));
	add_rows(sheet, "Callers", butterfly->callers);
	table_add_rest(sheet->table, "%s", "");
	add_rows(sheet, "======>", butterfly->members);
	add_shares(sheet, "", butterfly->self);
	table_add_rest(sheet->table, "(self)");
	if (butterfly->callees->len)
		table_add_rest(sheet->table, "%s", "");
	add_rows(sheet, "Callees", butterfly->callees);
	fputc('\n', request->out);
	table_print(sheet->table, request->out, request->width);
	table_destroy(sheet->table);
}

static void print_line(const struct sheet *sheet)
{
	const struct request *request = sheet->request;
	const struct model *model = request->model;
	struct listings *listings = listings_create(model, request->sources);
	g_autofree char *label = place_label(model, sheet->line);
	g_autofree char *text =
		listing_text(listings, source_line(model, sheet->line));

	output_field(request, "Line", "%s%s%s", label, text ? ": " : "",
		     text ? g_strstrip(text) : "");
	listings_destroy(listings);
}

static void print_text(struct sheet *sheet)
{
	const struct butterfly *butterfly = &sheet->butterfly;
	const struct request *request = sheet->request;

	summary_print(request);
	if (sheet->line)
		print_line(sheet);
	if (butterfly->members->len > 1)
		output_field(request, "Matches",
			     "%u functions, taken as one: %.1f%% of %s",
			     butterfly->members->len,
			     percent_of(butterfly->total,
					request->selection->weight),
			     amount_noun(request->selection));
	if (butterfly->recursive)
		output_field(
			request, "Overlap",
			"%.1f%% of its stacks enter it again, and count in several rows",
			percent_of(butterfly->recursive, butterfly->total));
	print_table(sheet);
}

static json_t *rows_json(const struct sheet *sheet, const GArray *rows)
{
	const struct selection *selection = sheet->request->selection;
	const struct model *model = selection->model;
	json_t *list = json_array();

	for (size_t i = 0; i < rows->len; i++) {
		struct butterfly_row row =
			g_array_index(rows, struct butterfly_row, i);
		uint32_t function = row.function;
		json_t *json;

		if (percent_of(row.weight, sheet->butterfly.total) <
		    sheet->request->min_percent)
			break;
		json = json_pack(
			"{s:s?, s:s?, s:f}", "function",
			function ? model_function_name(model, function) : NULL,
			"object",
			function ? model_object_name(model, function) : NULL,
			"percent", percent_of(row.weight, selection->weight));
		output_set_count(json, "samples",
				 selection_samples(selection, row.weight));
		json_array_append_new(list, json);
	}
	return list;
}

static void print_json(const struct sheet *sheet)
{
	const struct butterfly *butterfly = &sheet->butterfly;
	const struct selection *selection = sheet->request->selection;
	json_t *json = summary_json(selection);

	output_set_shares(json, selection, butterfly->self, butterfly->total);
	output_set_count(json, "recursive_samples",
			 selection_samples(selection, butterfly->recursive));
	json_object_update_new(
		json, json_pack("{s:o, s:o, s:o}", "functions",
				rows_json(sheet, butterfly->members), "callers",
				rows_json(sheet, butterfly->callers), "callees",
				rows_json(sheet, butterfly->callees)));
	output_json(sheet->request, json);
}

static bool run(const struct request *request, GError **error)
{
	struct sheet sheet = { .request = request };
	g_autofree bool *code =
		locate_frames(request->selection, wanted, &sheet.line, error);

	if (!code)
		return false;
	if (sheet.line && model_is_hooked(request->selection->event))
		return fail(error,
			    "a call profile knows no lines; name a function");

	butterfly_init(&sheet.butterfly, request->selection, code);
	if (!sheet.butterfly.total)
		fail(error, "'%s' is in no selected sample%s",
		     model_text(request->model, wanted),
		     request->selection->waits_left_out ?
			     "; --wall counts waits too" :
			     "");
	else if (request->json)
		print_json(&sheet);
	else
		print_text(&sheet);
	butterfly_deinit(&sheet.butterfly);
	return sheet.butterfly.total;
}

static bool prepare(struct request *request, GError **error)
{
	if (!request->operands[0])
		return fail(error, "name a FUNCTION or a FILE:LINE");
	if (request->operands[1])
		return fail(
			error,
			"name one FUNCTION or FILE:LINE; a profile is given with -i");

	wanted = g_steal_pointer(&request->operands[0]);
	return true;
}

const struct view callers_view = {
	.name = "callers",
	.summary = "who calls a function or line, and what it calls",
	.operands = "FUNCTION|FILE:LINE",
	.examples =
		"  sprofalyze callers malloc             who allocates\n"
		"  sprofalyze callers parse.c:120        who reaches a line\n"
		"  sprofalyze callers 'json_*' -i a.out  into and out of a set of functions\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT | VIEW_CALLS,
	.prepare = prepare,
	.run = run,
};
