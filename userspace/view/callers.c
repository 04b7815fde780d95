// SPDX-License-Identifier: GPL-2.0
/* The butterfly of a function or a line: callers above, and callees below. */
#include "analysis/butterfly.h"
#include "source/locate.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/waiting.h"
#include "view/request.h"

struct report {
	const struct request *request;
	struct butterfly butterfly;
	uint32_t line; /* 0 for a function */
	struct table *table;
};

static void add_shares(const struct report *report, const char *title,
		       uint64_t weight)
{
	const struct selection *selection = report->request->selection;

	table_add(report->table, "%s", title);
	table_add_percent(report->table, weight, selection->weight);
	table_add_percent(report->table, weight, report->butterfly.total);
	table_take(report->table, amount_count(selection, weight));
}

static void add_rows(const struct report *report, const char *title,
		     const GArray *array)
{
	const struct butterfly_row *rows = (struct butterfly_row *)array->data;
	const struct request *request = report->request;
	size_t i;

	for (i = 0; i < array->len && request_shows(request, i, rows[i].weight,
						    report->butterfly.total);
	     i++, title = "") {
		uint32_t function = rows[i].function;

		add_shares(report, title, rows[i].weight);
		if (function)
			table_add_function(report->table, request->model,
					   function);
		else
			table_add_rest(report->table,
				       "(none: the stack begins)");
	}
	if (i == array->len)
		return;

	/* They may overlap, so they have no sum. */
	table_add(report->table, "%s", title);
	table_add_blanks(report->table, 3);
	table_add_rest(report->table, "(%zu under %g%% of it)", array->len - i,
		       request->min_percent);
}

static void print_table(struct report *report)
{
	const struct table_column columns[] = {
		{ .title = "" },
		{ .title = "of all", .right = true },
		{ .title = "of it", .right = true },
		{ .title = amount_noun(report->request->selection),
		  .right = true },
		{ .title = "function", .share = 3 },
		{ .title = "object", .share = 1 },
	};
	const struct butterfly *butterfly = &report->butterfly;
	const struct request *request = report->request;

	report->table = table_create(columns, G_N_ELEMENTS(columns));
	add_rows(report, "Callers", butterfly->callers);
	table_add_rest(report->table, "%s", "");
	add_rows(report, "======>", butterfly->members);
	add_shares(report, "", butterfly->self);
	table_add_rest(report->table, "(self)");
	if (butterfly->callees->len)
		table_add_rest(report->table, "%s", "");
	add_rows(report, "Callees", butterfly->callees);
	fputc('\n', request->out);
	table_finish(report->table, request);
}

static void print_line(const struct report *report)
{
	const struct request *request = report->request;
	const struct model *model = request->model;
	g_autofree char *label = place_label(model, report->line);
	g_autofree char *text =
		listing_text(model, source_line(model, report->line));

	render_field(request, "Line", "%s%s%s", label, text ? ": " : "",
		     text ? g_strstrip(text) : "");
}

static void print_text(struct report *report)
{
	const struct butterfly *butterfly = &report->butterfly;
	const struct request *request = report->request;

	summary_print(request);
	waiting_print(request);
	if (report->line)
		print_line(report);
	if (butterfly->members->len > 1)
		render_field(request, "Matches",
			     "%u functions, taken as one: %.1f%% of %s",
			     butterfly->members->len,
			     percent_of(butterfly->total,
					request->selection->weight),
			     amount_noun(request->selection));
	if (butterfly->recursive)
		render_field(
			request, "Overlap",
			"%.1f%% of its stacks enter it again, and count in several rows",
			percent_of(butterfly->recursive, butterfly->total));
	print_table(report);
}

static json_t *rows_json(const struct report *report, const GArray *rows)
{
	const struct selection *selection = report->request->selection;
	json_t *list = json_array();

	for_each_item(struct butterfly_row, row, rows) {
		json_t *json;

		if (percent_of(row->weight, report->butterfly.total) <
		    report->request->min_percent)
			break;
		json = render_function_json(selection->model, row->function);
		render_set_weight(json, selection, row->weight);
		json_array_append_new(list, json);
	}
	return list;
}

static void print_json(const struct report *report)
{
	const struct butterfly *butterfly = &report->butterfly;
	const struct selection *selection = report->request->selection;
	json_t *json = summary_json(selection);

	render_set_shares(json, selection, butterfly->self, butterfly->total);
	render_set_count(json, "recursive_samples",
			 selection_samples(selection, butterfly->recursive));
	json_extend(json, "{s:o, s:o, s:o}", "functions",
		    rows_json(report, butterfly->members), "callers",
		    rows_json(report, butterfly->callers), "callees",
		    rows_json(report, butterfly->callees));
	render_json(report->request, json);
}

static bool run(const struct request *request, GError **error)
{
	struct report report = { .request = request };
	g_autofree bool *code = locate_frames(
		request->selection, request->function, &report.line, error);

	if (!code)
		return false;
	if (report.line &&
	    !selection_has(request->selection, MODEL_HAS_ADDRESSES))
		return fail(error,
			    "a call profile knows no lines; name a function");

	butterfly_init(&report.butterfly, request->selection, code);
	if (!report.butterfly.total)
		fail(error, "'%s' is in no selected sample%s",
		     model_text(request->model, request->function),
		     request->selection->waits_left_out ?
			     "; --wall counts waits too" :
			     "");
	else if (request->json)
		print_json(&report);
	else
		print_text(&report);
	butterfly_deinit(&report.butterfly);
	return report.butterfly.total;
}

static bool prepare(struct request *request, GError **error)
{
	return request_take_function(request, "callers", error) &&
	       (request->function ||
		fail(error, "name a FUNCTION or a FILE:LINE"));
}

const struct view callers_view = {
	.name = "callers",
	.summary = "who calls a function or line, and what it calls",
	.operands = "FUNCTION|FILE:LINE [PROFILE...]",
	.examples =
		"  sprofalyze callers malloc             who spends time in it\n"
		"  sprofalyze callers parse.c:120        who reaches a line\n"
		"  sprofalyze callers 'json_*' a.out     into and out of a set of functions\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT | VIEW_CALLS,
	.prepare = prepare,
	.run = run,
};
