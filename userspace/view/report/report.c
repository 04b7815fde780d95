// SPDX-License-Identifier: GPL-2.0
/*
 * The hottest functions, over all processes and then in each. Processes of one
 * name count as one, or a build's thousand compilers would each be too small
 * to see.
 */
#include "view/report/report.h"

#include <inttypes.h>

#include "analysis/probe_callers.h"
#include "format/pairs.h"
#include "model/icf.h"
#include "view/render/efficiency.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/report/findings.h"

/* With more, the findings and the rows take too much memory to be made at the same time. */
#define MOST_STACKS_AT_ONCE 2000000

static bool by_total;
static gboolean brief;

static uint64_t rank(const struct calltree_sum *row)
{
	return by_total ? row->total : row->self;
}

static int hotter(const void *a, const void *b)
{
	const struct calltree_sum *x = a, *y = b;

	return heavier_first(rank(x), rank(y)) ?:
		       heavier_first(x->total, y->total);
}

static bool is_small(const struct report *report, uint64_t part, uint64_t whole)
{
	return percent_of(part, whole) < report->request->min_percent;
}

/* Gives each process its members, in the order of their first picks, and its kernel time. */
static void sum_processes(struct report *report)
{
	const struct model *model = report->model;
	g_autofree struct process **of_thread =
		g_new0(struct process *, model->threads->len);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
	struct pairs members;

	pairs_init(&members);
	for (size_t i = 0; i < report->nr_processes; i++)
		g_hash_table_insert(by_name, (char *)report->processes[i].name,
				    &report->processes[i]);
	for_each_pick(pick, report->selection) {
		const struct model_sample *sample = pick->sample;
		struct process **process = &of_thread[sample->attr->thread];

		if (!*process) {
			struct model_thread *thread =
				model_thread(model, sample->attr->thread);
			uint32_t known = members.count;

			*process =
				g_hash_table_lookup(by_name, thread->process);
			if (pairs_intern(&members, *process - report->processes,
					 thread->process_id) > known)
				g_ptr_array_add((*process)->members, thread);
		}
		if (sample->state == PROF_STATE_RUNNING &&
		    sample->flags & PROF_SAMPLE_KERNEL)
			(*process)->kernel_weight += pick->weight;
	}
	pairs_deinit(&members);
}

/* It may run beside findings_print(), so it must not change the model, nor read its names. */
static void *fill_rows(void *data)
{
	struct report *report = data;
	struct calltree *tree = calltree_create(report->selection,
						calltree_by_process_name, NULL);

	report->processes = g_new0(struct process, tree->nr_groups);
	report->nr_processes = tree->nr_groups;
	report->rows = array_of(struct calltree_sum);
	for (size_t i = 0; i < tree->nr_groups; i++) {
		const struct calltree_group *group = &tree->groups[i];
		struct process *process = &report->processes[i];

		process->name = group->key;
		process->weight = tree->nodes[group->root].total;
		process->members = g_ptr_array_new();
		process->rows = calltree_sums(tree, group);
		g_array_sort(process->rows, hotter);
		g_array_append_vals(report->rows, process->rows->data,
				    process->rows->len);
	}
	g_array_sort(report->rows, hotter);
	calltree_destroy(tree);
	return NULL;
}

/* Returns the thread that goes on to fill in the rows, or NULL if that is done. */
static GThread *report_start(struct report *report,
			     const struct request *request)
{
	*report = (struct report){
		.request = request,
		.selection = request->selection,
		.model = request->model,
		.by_total = by_total,
	};
	if (request->model->stacks->len > MOST_STACKS_AT_ONCE)
		return fill_rows(report);
	return g_thread_try_new("rows", fill_rows, report, NULL) ?:
		       fill_rows(report);
}

static void report_finish(struct report *report, GThread *thread)
{
	report->ratios = ratios_create(report->selection);
	if (thread)
		g_thread_join(thread);
	sum_processes(report);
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

static void print_text(const struct request *request)
{
	struct request shown = *request;
	struct probe_callers callers = {};
	struct report report;

	if (request->selection->event->probe) {
		probe_callers_init(&callers, request->selection);
		shown.selection = &callers.selection;
	}
	if (brief) {
		findings_print(&shown);
	} else {
		GThread *thread = report_start(&report, &shown);
		double waited = findings_print(&shown);

		report_finish(&report, thread);
		report_print(&report, waited, callers.callee);
		report_deinit(&report);
	}
	probe_callers_deinit(&callers);
}

static void print_dump(const struct report *report)
{
	for_each_item(const struct calltree_sum, row, report->rows)
		if (row->self &&
		    !is_small(report, rank(row), report->selection->weight))
			fprintf(report->request->out, "%s\t%s\t%" PRIu64 "\n",
				(char *)row->key,
				model_function_name(report->model, row->label),
				selection_samples(report->selection,
						  row->self));
}

static void add_folded(json_t *json, const struct model *model,
		       uint32_t function)
{
	g_auto(GStrv) symbols = icf_symbols(model, function);
	json_t *names;

	if (!symbols[1])
		return;
	names = json_array();
	for (char **symbol = symbols; *symbol; symbol++)
		json_array_append_new(names, json_string(model_demangle(
						     model, *symbol, true)));
	json_object_set_new(json, "folded", names);
}

static json_t *row_json(const struct report *report,
			const struct calltree_sum *row)
{
	json_t *json = json_pack(
		"{s:s, s:s, s:s, s:b}", "process", row->key, "function",
		model_function_name(report->model, row->label), "object",
		model_object_name(report->model, row->label), "kernel",
		model_in_kernel(report->model, row->label));

	add_folded(json, report->model, row->label);
	render_set_shares(json, report->selection, row->self, row->total);
	efficiency_set_json(report->ratios, json, report_key_of(row));
	return json;
}

static json_t *process_json(const struct report *report,
			    const struct process *process)
{
	json_t *json = render_members_json(process->name, process->members);

	render_set_weight(json, report->selection, process->weight);
	return json;
}

static void print_json(const struct report *report)
{
	json_t *functions = json_array(), *processes = json_array();
	json_t *json = summary_json(report->selection);
	uint64_t whole = report->selection->weight;

	for_each_item(const struct calltree_sum, row, report->rows)
		if (!is_small(report, rank(row), whole))
			json_array_append_new(functions, row_json(report, row));
	for (size_t i = 0; i < report->nr_processes; i++)
		if (!is_small(report, report->processes[i].weight, whole))
			json_array_append_new(
				processes,
				process_json(report, &report->processes[i]));
	efficiency_set_json(report->ratios, json, (struct ratio_key){});
	json_object_set_new(json, "functions", functions);
	json_object_set_new(json, "processes", processes);
	render_json(report->request, json);
}

static bool run(const struct request *request, GError **error)
{
	struct report report;

	if (!request->json && !request->dump) {
		print_text(request);
		return true;
	}
	report_finish(&report, report_start(&report, request));
	if (request->json)
		print_json(&report);
	else
		print_dump(&report);
	report_deinit(&report);
	return true;
}

static bool prepare(struct request *request, GError **error)
{
	return !brief || !(request->json || request->dump) ||
	       fail(error, "--brief is text for people; leave out --%s",
		    request->json ? "json" : "dump");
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
	{ "brief", 0, 0, G_OPTION_ARG_NONE, &brief,
	  "Print only the findings, and no table", NULL },
	{}
};

const struct view report_view = {
	.name = "report",
	.summary = "what limited the run, and the hottest functions",
	.examples =
		"  sprofalyze                       report on profile.stat.out\n"
		"  sprofalyze -p 0.1 a.out b.out    sum two files, in more detail\n"
		"  sprofalyze --host 'db*' *.out    sum some hosts of a fleet\n"
		"  sprofalyze --comm cc1 -d         one program, for a script\n",
	.takes = VIEW_JSON | VIEW_DUMP | VIEW_MIN_PERCENT | VIEW_CALLS |
		 VIEW_UNLISTED,
	.options = options,
	.prepare = prepare,
	.run = run,
};
