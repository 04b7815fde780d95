// SPDX-License-Identifier: GPL-2.0
/*
 * The hottest functions, over all processes and then in each. Processes of one
 * name count as one, or a build's thousand compilers would each be too small
 * to see.
 */
#include <inttypes.h>

#include "model/activity.h"
#include "model/calltree.h"
#include "model/folded.h"
#include "view/amount.h"
#include "view/efficiency.h"
#include "view/output.h"
#include "view/request.h"
#include "view/summary.h"
#include "view/table.h"

struct row {
	const char *process;
	uint32_t function;
	uint64_t self;
	uint64_t total;
};

struct process {
	const char *name;
	uint64_t weight;
	uint64_t kernel_weight;
	GPtrArray *members; /* a struct model_thread of each */
	GArray *rows;
};

struct report {
	const struct request *request;
	const struct selection *selection;
	const struct model *model;
	struct ratios *ratios;
	struct process *processes; /* heaviest first */
	size_t nr_processes;
	GArray *rows;
};

static bool by_total;

static uint64_t rank(const struct row *row)
{
	return by_total ? row->total : row->self;
}

static int hotter(const void *a, const void *b)
{
	const struct row *x = a, *y = b;

	return heavier_first(rank(x), rank(y)) ?:
		       heavier_first(x->total, y->total);
}

static bool is_small(const struct report *report, uint64_t part, uint64_t whole)
{
	return percent_of(part, whole) < report->request->min_percent;
}

static void survey(struct process *process, const struct model *model,
		   const struct calltree_group *group)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new(model_hash_process, model_same_process);

	process->members = g_ptr_array_new();
	for (size_t i = 0; i < group->count; i++) {
		const struct model_sample *sample = group->picks[i]->sample;
		struct model_thread *thread =
			model_thread(model, sample->thread);

		if (sample->state == PROF_STATE_RUNNING &&
		    sample->flags & PROF_SAMPLE_KERNEL)
			process->kernel_weight += group->picks[i]->weight;
		if (g_hash_table_add(seen, thread))
			g_ptr_array_add(process->members, thread);
	}
}

static GArray *rows_of(struct calltree *tree,
		       const struct calltree_group *group)
{
	g_autoptr(GArray) sums = calltree_sums(tree, group->root);
	GArray *rows = g_array_new(false, false, sizeof(struct row));

	for (size_t i = 0; i < sums->len; i++) {
		struct calltree_sum *sum =
			&g_array_index(sums, struct calltree_sum, i);
		struct row row = { group->key, sum->label, sum->self,
				   sum->total };

		g_array_append_val(rows, row);
	}
	g_array_sort(rows, hotter);
	return rows;
}

static void report_init(struct report *report, const struct request *request)
{
	struct calltree *tree = calltree_create(request->selection,
						calltree_by_process_name, NULL);

	*report = (struct report){
		.request = request,
		.selection = request->selection,
		.model = request->model,
		.ratios = ratios_create(request->selection),
		.processes = g_new0(struct process, tree->nr_groups),
		.nr_processes = tree->nr_groups,
		.rows = g_array_new(false, false, sizeof(struct row)),
	};
	for (size_t i = 0; i < tree->nr_groups; i++) {
		const struct calltree_group *group = &tree->groups[i];
		struct process *process = &report->processes[i];

		process->name = group->key;
		process->weight = tree->nodes[group->root].total;
		process->rows = rows_of(tree, group);
		survey(process, report->model, group);
		g_array_append_vals(report->rows, process->rows->data,
				    process->rows->len);
	}
	g_array_sort(report->rows, hotter);
	calltree_destroy(tree);
}

static void report_deinit(struct report *report)
{
	for (size_t i = 0; i < report->nr_processes; i++) {
		g_ptr_array_unref(report->processes[i].members);
		g_array_unref(report->processes[i].rows);
	}
	g_free(report->processes);
	ratios_destroy(report->ratios);
	g_array_unref(report->rows);
}

static struct ratio_key key_of(const struct row *row)
{
	return (struct ratio_key){ .process = row->process,
				   .function = row->function };
}

static void add_row(const struct report *report, struct table *table,
		    const struct row *row, const struct row *top,
		    uint64_t whole)
{
	g_autofree char *count = amount_count(report->selection, row->self);
	struct ratio_key key = key_of(row);

	table_add_percent(table, row->self, whole);
	table_add_percent(table, row->total, whole);
	table_add(table, "%s", count);
	efficiency_add_cells(report->ratios, table, &key);
	table_add_bar(table, rank(row), rank(top));
}

/* Their totals overlap, so they have no sum. */
static void add_small_rows(const struct report *report, struct table *table,
			   const struct row *rows, size_t count, uint64_t whole)
{
	g_autofree char *text = NULL;
	uint64_t self = 0;
	size_t hit = 0;

	for (size_t i = 0; i < count; i++) {
		self += rows[i].self;
		hit += rows[i].self > 0;
	}
	if (!hit)
		return;

	table_add_percent(table, self, whole);
	table_add(table, "%s", "");
	text = amount_count(report->selection, self);
	table_add(table, "%s", text);
	efficiency_add_cells(report->ratios, table, NULL);
	table_add(table, "%s", "");
	table_add_rest(table, "(%zu function%s under %g%%)", hit,
		       hit == 1 ? "" : "s", report->request->min_percent);
}

static void add_names(const struct model *model, struct table *table,
		      uint32_t function)
{
	enum model_function_kind kind = model_function(model, function)->kind;
	const char *name = model_function_name(model, function);

	/* These names are made of the object's, and need its room. */
	if (kind == MODEL_FUNCTION_UNNAMED || kind == MODEL_FUNCTION_UNKNOWN) {
		table_add_rest(table, "%s", name);
		return;
	}
	table_add(table, "%s", name);
	table_add(table, "%s", model_object_name(model, function));
}

/* The rows of @process, or of all if that is NULL. */
static void print_table(const struct report *report,
			const struct process *process)
{
	struct table_column columns[7 + EFFICIENCY_COLUMNS] = {
		{ .title = "self", .right = true },
		{ .title = "total", .right = true },
		{ .title = amount_noun(report->selection), .right = true },
	};
	bool mixed = !process && report->nr_processes > 1;
	const GArray *array = process ? process->rows : report->rows;
	uint64_t whole = process ? process->weight : report->selection->weight;
	const struct row *rows = (const struct row *)array->data;
	size_t nr_columns = 3, i;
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

	for (i = 0; i < array->len &&
		    request_shows(report->request, i, rank(&rows[i]), whole);
	     i++) {
		add_row(report, table, &rows[i], rows, whole);
		if (mixed)
			table_add(table, "%s", rows[i].process);
		add_names(report->model, table, rows[i].function);
	}
	add_small_rows(report, table, rows + i, array->len - i, whole);
	table_print(table, report->request->out, report->request->width);
	table_destroy(table);
}

static void print_heading(const struct report *report,
			  const struct process *process)
{
	g_autofree char *pids = output_members(report->model, process->members);
	g_autofree char *kernel = g_strdup_printf(
		", %.1f%% of them in the kernel",
		percent_of(process->kernel_weight, process->weight));

	fputc('\n', report->request->out);
	output_field(report->request, "Process", "%s (%s): %.1f%% of %s%s",
		     process->name, pids,
		     percent_of(process->weight, report->selection->weight),
		     amount_noun(report->selection),
		     model_is_hooked(report->selection->event) ? "" : kernel);
}

static void print_text(const struct report *report)
{
	uint64_t whole = report->selection->weight, rest = 0;
	const struct request *request = report->request;
	double waited = activity_hidden_percent(report->selection);
	size_t small = 0;

	summary_print(request);
	efficiency_print(report->ratios, request, (struct ratio_key){});
	if (waited)
		output_field(
			request, "Waiting",
			"%.0f%% of the time, not counted here; see 'sprofalyze activity'",
			waited);
	if (!report->nr_processes)
		return;

	fputc('\n', request->out);
	print_table(report, NULL);
	for (size_t i = 0; i < report->nr_processes; i++) {
		const struct process *process = &report->processes[i];

		if (is_small(report, process->weight, whole)) {
			rest += process->weight;
			small++;
			continue;
		}
		print_heading(report, process);
		/* A lone process's table would repeat the first. */
		if (report->nr_processes > 1)
			print_table(report, process);
	}
	if (small) {
		fputc('\n', request->out);
		output_field(request, "Others", "%zu under %g%%: %.1f%% of %s",
			     small, request->min_percent,
			     percent_of(rest, whole),
			     amount_noun(report->selection));
	}
}

static void print_dump(const struct report *report)
{
	for (size_t i = 0; i < report->rows->len; i++) {
		const struct row *row =
			&g_array_index(report->rows, struct row, i);

		if (row->self &&
		    !is_small(report, rank(row), report->selection->weight))
			fprintf(report->request->out, "%s\t%s\t%" PRIu64 "\n",
				row->process,
				model_function_name(report->model,
						    row->function),
				selection_samples(report->selection,
						  row->self));
	}
}

static void add_folded(json_t *json, const struct model *model,
		       uint32_t function)
{
	g_auto(GStrv) symbols = folded_symbols(model, function);
	json_t *names;

	if (!symbols[1])
		return;
	names = json_array();
	for (char **symbol = symbols; *symbol; symbol++)
		json_array_append_new(names, json_string(model_demangle(
						     model, *symbol, true)));
	json_object_set_new(json, "folded", names);
}

static json_t *row_json(const struct report *report, const struct row *row)
{
	json_t *json = json_pack(
		"{s:s, s:s, s:s, s:b}", "process", row->process, "function",
		model_function_name(report->model, row->function), "object",
		model_object_name(report->model, row->function), "kernel",
		model_in_kernel(report->model, row->function));

	add_folded(json, report->model, row->function);
	output_set_shares(json, report->selection, row->self, row->total);
	efficiency_set_json(report->ratios, json, key_of(row));
	return json;
}

static json_t *process_json(const struct report *report,
			    const struct process *process)
{
	json_t *json = output_members_json(process->name, process->members);

	json_object_set_new(json, "percent",
			    json_real(percent_of(process->weight,
						 report->selection->weight)));
	output_set_count(json, "samples",
			 selection_samples(report->selection, process->weight));
	return json;
}

static void print_json(const struct report *report)
{
	json_t *functions = json_array(), *processes = json_array();
	json_t *json = summary_json(report->selection);
	uint64_t whole = report->selection->weight;

	for (size_t i = 0; i < report->rows->len; i++) {
		const struct row *row =
			&g_array_index(report->rows, struct row, i);

		if (!is_small(report, rank(row), whole))
			json_array_append_new(functions, row_json(report, row));
	}
	for (size_t i = 0; i < report->nr_processes; i++)
		if (!is_small(report, report->processes[i].weight, whole))
			json_array_append_new(
				processes,
				process_json(report, &report->processes[i]));
	efficiency_set_json(report->ratios, json, (struct ratio_key){});
	json_object_set_new(json, "functions", functions);
	json_object_set_new(json, "processes", processes);
	output_json(report->request, json);
}

static bool run(const struct request *request, GError **error)
{
	struct report report;

	report_init(&report, request);
	if (request->json)
		print_json(&report);
	else if (request->dump)
		print_dump(&report);
	else
		print_text(&report);
	report_deinit(&report);
	return true;
}

static gboolean parse_sort(const char *option, const char *value, void *data,
			   GError **error)
{
	by_total = !strcmp(value, "total");
	return by_total || !strcmp(value, "self") ||
	       fail(error, "%s takes 'self' or 'total'", option);
}

static const GOptionEntry options[] = {
	{ "sort", 0, PARSED_BY(parse_sort),
	  "Rank by 'self' (the default) or 'total'", "KEY" },
	{}
};

const struct view report_view = {
	.name = "report",
	.summary = "the hottest functions, overall and in each process",
	.examples =
		"  sprofalyze                       report on profile.stat.out\n"
		"  sprofalyze -p 0.1 a.out b.out    sum two files, in more detail\n"
		"  sprofalyze --host 'db*' *.out    sum some hosts of a fleet\n"
		"  sprofalyze --comm cc1 -d         one program, for a script\n",
	.takes = VIEW_JSON | VIEW_DUMP | VIEW_MIN_PERCENT | VIEW_CALLS,
	.options = options,
	.run = run,
};
