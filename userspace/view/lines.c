// SPDX-License-Identifier: GPL-2.0
/* The share of samples that each source line is on the stack of. */
#include "query/calltree.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/waiting.h"
#include "view/request.h"

struct row {
	uint32_t line;
	uint32_t frame; /* one that is on the line */
	bool shared; /* others are in other functions, as a template's are */
	uint64_t self;
	uint64_t total;
};

struct report {
	const struct request *request;
	GArray *rows; /* hottest first */
	uint64_t lineless; /* the weight of stacks without any line */
};

static bool by_self;
static gboolean all_code;

static uint64_t rank(const struct row *row)
{
	return by_self ? row->self : row->total;
}

static int hotter(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return heavier_first(rank(x), rank(y)) ?:
		       heavier_first(x->self + x->total, y->self + y->total);
}

static uint32_t *label_frames(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *selected = selection_frames(selection);
	uint32_t *labels = g_new0(uint32_t, model->frames->len);

	for (size_t i = 1; i < model->frames->len; i++)
		if (selected[i])
			labels[i] = source_line_of(model, i);
	return labels;
}

static bool is_same_function(const struct model *model, uint32_t a, uint32_t b)
{
	return model_origin_name(model, model_frame(model, a)->function) ==
	       model_origin_name(model, model_frame(model, b)->function);
}

static void add_frame(const struct model *model, struct row *row, uint32_t line,
		      uint32_t frame)
{
	row->shared |= row->frame &&
		       !is_same_function(model, row->frame, frame);
	row->line = line;
	row->frame = frame;
}

/* By line. The tree's own self would take in the callees that have no lines. */
static struct row *start_rows(const struct selection *selection,
			      const uint32_t *labels)
{
	const struct model *model = selection->model;
	struct row *rows = g_new0(struct row, source_line_limit(model));

	for (size_t i = 1; i < model->frames->len; i++)
		if (labels[i])
			add_frame(model, &rows[labels[i]], labels[i], i);
	for_each_pick(pick, selection)
		rows[labels[model_stack(model, pick->sample->stack)->frame]]
			.self += pick->weight;
	return rows;
}

static void fill(struct report *report)
{
	const struct selection *selection = report->request->selection;
	g_autofree uint32_t *labels = label_frames(selection);
	g_autofree struct row *rows = start_rows(selection, labels);
	struct calltree *tree = calltree_create(selection, NULL, labels);
	g_autoptr(GArray) sums = calltree_sums(tree, tree->groups);

	report->lineless = tree->nodes[tree->groups->root].self;
	for_each_item(struct calltree_sum, sum, sums) {
		rows[sum->label].total = sum->total;
		g_array_append_val(report->rows, rows[sum->label]);
	}
	g_array_sort(report->rows, hotter);
	calltree_destroy(tree);
}

static void print_rows(const struct report *report)
{
	static const struct table_column columns[] = {
		{ .title = "total", .right = true },
		{ .title = "self", .right = true },
		{ .title = "line", .share = 1 },
		{ .title = "function", .share = 1 },
		{ .title = "source", .prose = true, .below = true },
	};
	const struct request *request = report->request;
	const struct row *rows = (struct row *)report->rows->data;
	const struct model *model = request->model;
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	uint64_t whole = request->selection->weight;
	size_t i;

	for (i = 0; i < report->rows->len &&
		    request_shows(request, i, rank(&rows[i]), whole);
	     i++) {
		table_add_percent(table, rows[i].total, whole);
		table_add_percent(table, rows[i].self, whole);
		place_add_label(table, model, rows[i].line, "");
		table_add(table, "%s%s",
			  source_frame_name(model, rows[i].frame),
			  rows[i].shared ? " and others" : "");
		place_add_text(table, model, rows[i].line);
	}
	if (i < report->rows->len) {
		table_add_blanks(table, 2);
		table_add_rest(table, "(%zu more under %g%%)",
			       report->rows->len - i, request->min_percent);
	}
	fputc('\n', request->out);
	table_finish(table, request);
}

/* Drops the lines of libraries and headers, unless there are no others. Returns how many. */
static size_t keep_own(const struct report *report)
{
	const struct model *model = report->request->model;
	g_autofree bool *system = system_objects(model);
	size_t count = report->rows->len, kept = 0;

	for_each_item(const struct row, row, report->rows)
		if (!system[model_frame(model, row->frame)->object] &&
		    !source_line(model, row->line).file->system)
			g_array_index(report->rows, struct row, kept++) = *row;
	g_array_set_size(report->rows, kept ?: count);
	return count - report->rows->len;
}

static void print_text(const struct report *report)
{
	const struct request *request = report->request;
	size_t left_out = all_code ? 0 : keep_own(report);

	summary_print(request);
	waiting_print(request);
	if (report->lineless)
		render_field(
			request, "No lines",
			"%.1f%% of samples have no source line on their stack",
			percent_of(report->lineless,
				   request->selection->weight));
	if (left_out)
		render_field(
			request, "Lines",
			"your own; --all adds %zu of libraries and headers",
			left_out);
	if (report->rows->len)
		print_rows(report);
}

static void print_json(const struct report *report)
{
	const struct request *request = report->request;
	const struct selection *selection = request->selection;
	json_t *json = summary_json(selection), *lines = json_array();
	const struct model *model = request->model;

	for_each_item(const struct row, row, report->rows) {
		json_t *line;

		if (percent_of(rank(row), selection->weight) <
		    request->min_percent)
			break;
		line = place_json(
			model, source_frame_name(model, row->frame),
			model_object(model,
				     model_frame(model, row->frame)->object)
				->name,
			row->line);
		if (row->shared)
			json_object_set_new(line, "shared", json_true());
		render_set_shares(line, selection, row->self, row->total);
		json_array_append_new(lines, line);
	}
	json_object_set_new(json, "lines", lines);
	json_object_set_new(
		json, "no_line_percent",
		json_real(percent_of(report->lineless, selection->weight)));
	render_json(request, json);
}

static bool run(const struct request *request, GError **error)
{
	g_autoptr(GArray) rows = array_of(struct row);
	struct report report = { .request = request, .rows = rows };

	if (request->selection->count)
		fill(&report);
	if (request->json)
		print_json(&report);
	else
		print_text(&report);
	return true;
}

static gboolean parse_sort(const char *option, const char *value, void *data,
			   GError **error)
{
	by_self = !strcmp(value, "self");
	return by_self || !strcmp(value, "total") ||
	       fail(error, "%s takes 'total' or 'self'", option);
}

static const GOptionEntry options[] = {
	{ "sort", 0, PARSED_BY(parse_sort),
	  "Rank by 'total' (the default) or 'self'", "KEY" },
	{ "all", 0, 0, G_OPTION_ARG_NONE, &all_code,
	  "Also the lines of libraries and headers", NULL },
	{}
};

const struct view lines_view = {
	.name = "lines",
	.summary = "the source lines whose removal would save most",
	.examples =
		"  sprofalyze lines                 by CPU time\n"
		"  sprofalyze lines --wall          by wall-clock time, waits included\n"
		"  sprofalyze lines -b app.debug    with the lines of a stripped program\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT | VIEW_INLINE,
	.options = options,
	.run = run,
};
