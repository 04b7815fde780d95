// SPDX-License-Identifier: GPL-2.0
/* The tables of the report. Unless -p is given, they are held to about 60 lines in all. */
#include "analysis/activity.h"
#include "analysis/hotspots.h"
#include "analysis/votes.h"
#include "view/render/code.h"
#include "view/render/efficiency.h"
#include "view/render/render.h"
#include "view/render/shorten.h"
#include "view/render/summary.h"
#include "view/render/waiting.h"
#include "view/report/report.h"
#include "view/request.h"

#define LONE_ROWS 30 /* of the first table, if it is the only one */
#define MIXED_ROWS 15
#define PROCESS_ROWS 5
#define PROCESSES 3
#define PROCESS_PERCENT 5
#define OTHERS_NAMED 3

/* Fewer samples are mostly chance, unless they are this much of a short profile. */
#define LEAST_SAMPLES 5
#define LARGE_PERCENT 10

/* Rows under 1% are for a flat profile, where the first is at most this many times as large. */
#define FLAT_RATIO 10

/* A function of this share gets its lines listed, if this much of it was inlined. */
#define HIDING_PERCENT 20
#define HIDDEN_PERCENT 50
#define HIDDEN_ROWS 3

#define ONLY_CALLER_PERCENT 90

struct printer {
	const struct report *report;
	const struct request *request;
	const struct model *model;
	bool sprof_apart; /* its processes are one row */
};

static uint64_t rank(const struct report *report,
		     const struct calltree_sum *row)
{
	return report->by_total ? row->total : row->self;
}

static bool is_sprof(const struct printer *printer, const char *process)
{
	return printer->sprof_apart && activity_is_sprof(process);
}

static bool is_shown(const struct printer *printer, size_t index, size_t most,
		     uint64_t part, uint64_t top, uint64_t whole)
{
	const struct selection *selection = printer->report->selection;

	if (!request_shows(printer->request, index, part, whole))
		return false;
	if (printer->request->min_percent_given)
		return true;
	if (percent_of(part, whole) < printer->request->min_percent &&
	    part < top / FLAT_RATIO)
		return false;
	return index < most &&
	       (!index || selection->event->probe ||
		!selection_has(selection, MODEL_HAS_SAMPLING) ||
		selection_samples(selection, part) >= LEAST_SAMPLES ||
		percent_of(part, selection->weight) >= LARGE_PERCENT);
}

/* Nearly every stack has these, so they say nothing of an unnamed function. */
static bool starts_threads(const char *name)
{
	return g_str_has_prefix(name, "__libc_start_") ||
	       !strcmp(name, "start_thread") || !strcmp(name, "_start");
}

static bool has_name(const struct model *model, uint32_t function)
{
	return model_function(model, function)->kind == MODEL_FUNCTION_NAMED ||
	       model_is_inlined(model, function);
}

/* The nearest named function on @stack, or 0. */
static uint32_t nearest_named(const struct model *model, uint32_t stack)
{
	for (; stack; stack = model_stack(model, stack)->parent) {
		uint32_t function =
			model_common(model, model_leaf(model, stack));

		if (has_name(model, function))
			return function;
	}
	return 0;
}

/* Weighs the nearest named callers of @row's function. 0 stands for none. */
static void vote_for_callers(const struct printer *printer,
			     const struct calltree_sum *row,
			     struct votes *callers)
{
	const struct model *model = printer->model;
	g_autofree bool *frames = g_new0(bool, model->frames->len);
	/* By stack: whether @row counts it, and only then its caller. */
	g_autofree bool *counts = g_new0(bool, model->stacks->len);
	g_autofree uint32_t *named = g_new(uint32_t, model->stacks->len);

	for (uint32_t i = 1; i < model->frames->len; i++)
		frames[i] =
			model_common(model, model_frame(model, i)->function) ==
			row->label;
	for (uint32_t i = 1; i < model->stacks->len; i++) {
		const struct model_stack *stack = model_stack(model, i);

		if (frames[stack->frame])
			named[i] = nearest_named(model, i);
		else if (printer->report->by_total && counts[stack->parent])
			named[i] = named[stack->parent];
		else
			continue;
		counts[i] = true;
	}
	for_each_pick(pick, printer->report->selection) {
		uint32_t stack = pick->sample->stack;

		if (counts[stack] &&
		    calltree_by_process_name(model, pick->sample) == row->key)
			votes_add(callers, GUINT_TO_POINTER(named[stack]),
				  pick->weight);
	}
}

/* The name is made of the object's, so the caller can have that column. */
static void add_unnamed(const struct printer *printer, struct table *table,
			const struct calltree_sum *row, bool with_caller)
{
	const char *name = model_function_name(printer->model, row->label);
	const char *caller = NULL;
	auto_votes callers = {};

	if (with_caller)
		vote_for_callers(printer, row, &callers);
	if (callers.winner)
		caller = model_local_name(printer->model,
					  GPOINTER_TO_UINT(callers.winner));
	if (!caller || starts_threads(caller))
		table_add_rest(table, "%s", name);
	else
		table_add_rest(table, "%s, %sunder %s", name,
			       percent_of(callers.most, callers.total) <
					       ONLY_CALLER_PERCENT ?
				       "partly " :
				       "",
			       caller);
}

static void add_figures(const struct report *report, struct table *table,
			const struct calltree_sum *row, uint64_t top,
			uint64_t whole)
{
	struct ratio_key key = report_key_of(row);

	table_add_percent(table, row->self, whole);
	table_add_percent(table, row->total, whole);
	table_take(table, amount_count(report->selection, row->self));
	efficiency_add_cells(report->ratios, table, &key);
	table_add_bar(table, rank(report, row), top);
}

/* The figures of a row that stands for several. Their totals overlap, so they have no sum. */
static void add_sum(const struct report *report, struct table *table,
		    uint64_t self, uint64_t whole)
{
	table_add_percent(table, self, whole);
	table_add_blanks(table, 1);
	table_take(table, amount_count(report->selection, self));
	efficiency_add_cells(report->ratios, table, NULL);
	table_add_blanks(table, 1);
}

static void add_rest(const struct printer *printer, struct table *table,
		     size_t count, uint64_t self, uint64_t whole)
{
	const char *plural = count == 1 ? "" : "s";

	add_sum(printer->report, table, self, whole);
	if (printer->request->min_percent_given)
		table_add_rest(table, "(%zu function%s under %g%%)", count,
			       plural, printer->request->min_percent);
	else
		table_add_rest(table, "(%zu more function%s; -p 0 lists all)",
			       count, plural);
}

static void add_rows(const struct printer *printer, struct table *table,
		     const GArray *rows, uint64_t whole, size_t most,
		     bool mixed)
{
	const struct report *report = printer->report;
	uint64_t top = 0, rest = 0, sprof = 0;
	size_t shown = 0, small = 0;

	for_each_item(const struct calltree_sum, row, rows) {
		if (is_sprof(printer, row->key)) {
			sprof += row->self;
			continue;
		}
		if (!is_shown(printer, shown, most, rank(report, row), top,
			      whole)) {
			rest += row->self;
			small += row->self > 0;
			continue;
		}
		top = top ?: rank(report, row);
		add_figures(report, table, row, top, whole);
		if (mixed)
			table_add(table, "%s", (char *)row->key);
		/* Each look-up is a pass over the profile. */
		if (model_is_unnamed(printer->model, row->label))
			add_unnamed(printer, table, row, shown < LONE_ROWS);
		else
			table_add_function(table, printer->model, row->label);
		shown++;
	}
	if (sprof) {
		add_sum(report, table, sprof, whole);
		table_add_rest(table, "(the profiler's own processes)");
	}
	if (small)
		add_rest(printer, table, small, rest, whole);
}

/* The rows of @process, or of all if that is NULL. */
static void print_table(const struct printer *printer,
			const struct process *process, size_t most)
{
	const struct report *report = printer->report;
	struct table_column columns[7 + EFFICIENCY_COLUMNS] = {
		{ .title = "self", .right = true },
		{ .title = "total", .right = true },
		{ .title = amount_noun(report->selection), .right = true },
	};
	bool mixed = !process && report->nr_processes > 1;
	size_t nr_columns = 3;
	struct table *table;

	nr_columns += efficiency_columns(report->ratios, columns + nr_columns);
	columns[nr_columns++] =
		(struct table_column){ .title = "", .spare = true };
	if (mixed)
		columns[nr_columns++] =
			(struct table_column){ .title = "process",
					       .share = 1,
					       .least = TABLE_COMM_WIDTH };
	columns[nr_columns++] =
		(struct table_column){ .title = "function", .share = 2 };
	columns[nr_columns++] =
		(struct table_column){ .title = "object", .share = 1 };
	table = table_create(columns, nr_columns);
	add_rows(printer, table, process ? process->rows : report->rows,
		 process ? process->weight : report->selection->weight, most,
		 mixed);
	table_finish(table, printer->request);
}

static void print_lines(const struct printer *printer, const GArray *spots)
{
	static const struct table_column columns[] = {
		{ .title = "self", .right = true },
		{ .title = "line", .share = 3 },
		{ .title = "function", .share = 2 },
		{ .title = "source", .prose = true, .below = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));

	for (size_t i = 0; i < MIN(spots->len, HIDDEN_ROWS); i++) {
		const struct hotspot *spot =
			&g_array_index(spots, struct hotspot, i);
		uint64_t whole = printer->report->selection->weight;

		if (i && percent_of(spot->weight, whole) < 1)
			break;
		table_add_percent(table, spot->weight, whole);
		place_add_label(table, printer->model, spot->line, "");
		table_add(table, "%s", spot->function);
		place_add_text(table, printer->model, spot->line);
	}
	table_finish(table, printer->request);
}

/* Returns whether inlining hides most of what @function does. */
static bool print_inlined(const struct printer *printer, uint32_t function)
{
	const struct request *request = printer->request;
	uint64_t inlined, self = 0;
	g_autoptr(GArray) spots =
		hotspots_within(request->selection, function, &inlined);
	g_autofree char *name =
		shorten_name(model_function_name(printer->model, function),
			     request->width / 3);

	for_each_item(const struct calltree_sum, row, printer->report->rows)
		self += row->label == function ? row->self : 0;
	if (!spots->len || percent_of(inlined, self) < HIDDEN_PERCENT)
		return false;
	fputc('\n', request->out);
	render_field(request, "Inlined",
		     "%.0f%% of %s is inlined calls; --inline ranks them",
		     percent_of(inlined, self), name);
	print_lines(printer, spots);
	return true;
}

static void print_hidden(const struct printer *printer)
{
	const struct selection *selection = printer->report->selection;
	g_autofree bool *own = NULL;

	if (printer->model->inlined ||
	    !selection_has(selection, MODEL_HAS_ADDRESSES))
		return;
	own = own_functions(printer->model);
	for_each_item(const struct calltree_sum, row, printer->report->rows)
		if (own[row->label] &&
		    percent_of(row->self, selection->weight) >=
			    HIDING_PERCENT &&
		    print_inlined(printer, row->label))
			return;
}

static void print_heading(const struct printer *printer,
			  const struct process *process)
{
	const struct selection *selection = printer->report->selection;
	g_autofree char *pids =
		render_members(printer->model, process->members);
	g_autofree char *kernel = g_strdup_printf(
		", %.1f%% of them in the kernel",
		percent_of(process->kernel_weight, process->weight));

	fputc('\n', printer->request->out);
	render_field(printer->request, "Process", "%s (%s): %.1f%% of %s%s",
		     process->name, pids,
		     percent_of(process->weight, selection->weight),
		     amount_noun(selection),
		     selection_has(selection, MODEL_HAS_KERNEL) ? kernel : "");
}

static bool is_listed(const struct printer *printer, size_t index,
		      const struct process *process)
{
	const struct request *request = printer->request;
	double percent =
		percent_of(process->weight, printer->report->selection->weight);

	if (request->min_percent_given)
		return percent >= request->min_percent;
	return index < PROCESSES && percent >= PROCESS_PERCENT;
}

static void print_processes(const struct printer *printer)
{
	const struct report *report = printer->report;
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	uint64_t rest = 0;
	size_t listed = 0;

	for (size_t i = 0; i < report->nr_processes; i++) {
		const struct process *process = &report->processes[i];

		if (is_sprof(printer, process->name))
			continue;
		if (!is_listed(printer, listed, process)) {
			g_ptr_array_add(others, (char *)process->name);
			rest += process->weight;
			continue;
		}
		listed++;
		print_heading(printer, process);
		/* A lone process's table would repeat the first. */
		if (report->nr_processes > 1)
			print_table(printer, process, PROCESS_ROWS);
	}
	if (!others->len)
		return;
	fputc('\n', printer->request->out);
	render_field(printer->request, "Others", "%s: %.1f%% of %s",
		     model_list(printer->model, others, OTHERS_NAMED),
		     percent_of(rest, report->selection->weight),
		     amount_noun(report->selection));
}

void report_print(const struct report *report, double waited,
		  const char *callee)
{
	const struct request *request = report->request;
	struct printer printer = { report, request, report->model,
				   activity_is_whole_system(
					   report->selection) };

	summary_print(request);
	efficiency_print(report->ratios, request, (struct ratio_key){});
	waiting_print_share(request, waited, "the table");
	if (callee) {
		g_autofree char *name =
			shorten_name(callee, request->width / 2);

		render_field(request, "Table", "the callers of %s", name);
	}
	if (!report->nr_processes)
		return;

	fputc('\n', request->out);
	print_table(&printer, NULL,
		    report->nr_processes > 1 ? MIXED_ROWS : LONE_ROWS);
	print_hidden(&printer);
	print_processes(&printer);
}
