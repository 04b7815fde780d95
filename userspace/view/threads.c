// SPDX-License-Identifier: GPL-2.0
/* Time per host, process, thread, cgroup and CPU. */
#include <inttypes.h>

#include "analysis/breakdown.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/text_table.h"
#include "view/request.h"

#define MAX_COLUMNS 11

/* One of the tables. All begin with the same columns. */
struct part {
	const char *key;
	const char *heading; /* NULL if only JSON has it */
	struct table_column columns[5];
	void (*add_cells)(struct table *table,
			  const struct selection *selection,
			  const struct breakdown_row *row);
	json_t *(*json)(const struct selection *selection,
			const struct breakdown_row *row);
	bool waits;
	bool folds; /* rows that are too small to show */
};

static const struct model_thread *thread_of(const struct selection *selection,
					    const struct breakdown_row *row)
{
	return model_thread(selection->model, row->last->attr->thread);
}

/* As "0,2-5", which --cpu takes. */
static void add_cpus(struct table *table, const GArray *array)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const uint32_t *cpus = (uint32_t *)array->data;

	for (size_t i = 0; i < array->len; i++) {
		if (!i || cpus[i - 1] + 1 != cpus[i])
			g_string_append_printf(text, "%s%u", i ? "," : "",
					       cpus[i]);
		else if (i + 1 == array->len || cpus[i] + 1 != cpus[i + 1])
			g_string_append_printf(text, "-%u", cpus[i]);
	}
	table_add(table, "%s", text->str);
}

static void add_host(struct table *table, const struct selection *selection,
		     const struct breakdown_row *row)
{
	if (selection->knows_idle)
		table_take(table, amount_text(selection, row->idle));
	table_add(table, row->host->cpu_count ? "%" PRIu64 : "-",
		  row->host->cpu_count);
	table_add(table, "%s", row->host->name);
	table_add(table, "%s", row->host->release ?: "");
}

static void add_whose(struct table *table, const struct selection *selection,
		      const struct breakdown_row *row)
{
	if (selection->model->several_hosts)
		table_add(table, "%s", row->host->name);
}

static void add_process(struct table *table, const struct selection *selection,
			const struct breakdown_row *row)
{
	add_whose(table, selection, row);
	table_add(table, "%u", thread_of(selection, row)->pid);
	table_add(table, "%s",
		  model_process_label(selection->model,
				      thread_of(selection, row)));
	table_add(table, "%u", row->threads);
}

static void add_thread(struct table *table, const struct selection *selection,
		       const struct breakdown_row *row)
{
	const struct model_thread *thread = thread_of(selection, row);

	add_whose(table, selection, row);
	table_add(table, "%u", thread->pid);
	table_add(table, "%u", thread->tid);
	table_add(table, "%s", model_thread_label(selection->model, thread));
	add_cpus(table, row->cpus);
}

static void add_cgroup(struct table *table, const struct selection *selection,
		       const struct breakdown_row *row)
{
	const char *path = thread_of(selection, row)->cgroup;

	table_add(table, "%s", *path ? path : "[unknown]");
}

static void add_cpu(struct table *table, const struct selection *selection,
		    const struct breakdown_row *row)
{
	table_add(table, "%u", row->cpu);
	if (selection->knows_idle)
		table_take(table, amount_text(selection, row->idle));
}

static json_t *with_idle(json_t *json, const struct selection *selection,
			 const struct breakdown_row *row)
{
	if (selection->knows_idle)
		render_set_count(json, "idle_weight", row->idle);
	return json;
}

static json_t *host_json(const struct selection *selection,
			 const struct breakdown_row *row)
{
	return with_idle(render_host_json(row->host), selection, row);
}

static json_t *process_json(const struct selection *selection,
			    const struct breakdown_row *row)
{
	json_t *json = model_process_json(thread_of(selection, row));

	json_object_set_new(json, "args",
			    json_string(thread_of(selection, row)->args));
	render_set_count(json, "thread_count", row->threads);
	json_object_set_new(json, "cpus", render_ids(row->cpus));
	return json;
}

static json_t *thread_json(const struct selection *selection,
			   const struct breakdown_row *row)
{
	json_t *json = model_thread_json(thread_of(selection, row));

	json_object_set_new(json, "cpus", render_ids(row->cpus));
	return json;
}

static json_t *cgroup_json(const struct selection *selection,
			   const struct breakdown_row *row)
{
	return json_pack("{s:s}", "cgroup", thread_of(selection, row)->cgroup);
}

static json_t *cpu_json(const struct selection *selection,
			const struct breakdown_row *row)
{
	return with_idle(json_pack("{s:s, s:I}", "host", row->host->name, "cpu",
				   (json_int_t)row->cpu),
			 selection, row);
}

static void add_weights(struct table *table, const struct selection *selection,
			const struct part *part,
			const struct breakdown_row *row)
{
	table_add_percent(table, row->weight, selection->weight);
	table_take(table, amount_text(selection, row->weight));
	table_take(table, amount_text(selection, row->user));
	table_take(table, amount_text(selection, row->kernel));
	if (part->waits && selection->filter->wall)
		table_take(table, amount_text(selection, row->waiting));
	/* Over several hosts, the sum of their times would understate it. */
	if (selection->event->timed && !row->host &&
	    selection->model->several_hosts)
		table_add(table, "-");
	else if (selection->event->timed)
		table_add(table, "%.0f%%",
			  percent_of(row->user + row->kernel,
				     row->host ? row->host->duration :
						 selection->duration));
}

static struct table *start_table(const struct selection *selection,
				 const struct part *part,
				 struct table_column columns[MAX_COLUMNS])
{
	bool timed = selection->event->timed;
	const char *const titles[] = {
		"share",
		timed ? "time" : "count",
		"user",
		"kernel",
		part->waits && selection->filter->wall ? "waiting" : NULL,
		timed ? "busy" : NULL,
	};
	size_t count = 0;

	for (size_t i = 0; i < G_N_ELEMENTS(titles); i++)
		if (titles[i])
			columns[count++] =
				(struct table_column){ .title = titles[i],
						       .right = true };
	for (size_t i = 0; i < G_N_ELEMENTS(part->columns); i++)
		if (part->columns[i].title)
			columns[count++] = part->columns[i];
	return table_create(columns, count);
}

static void print_part(const struct request *request, const struct part *part,
		       const GPtrArray *rows)
{
	const struct selection *selection = request->selection;
	struct table_column columns[MAX_COLUMNS];
	struct table *table;
	struct breakdown_row rest = {};
	size_t small = 0;

	if (!rows->len || !part->heading)
		return;
	fprintf(request->out, "\n%s\n", part->heading);
	table = start_table(selection, part, columns);
	for (size_t i = 0; i < rows->len; i++) {
		const struct breakdown_row *row = rows->pdata[i];

		if (!part->folds ||
		    request_shows(request, i, row->weight, selection->weight)) {
			add_weights(table, selection, part, row);
			part->add_cells(table, selection, row);
			continue;
		}
		rest.weight += row->weight;
		rest.user += row->user;
		rest.kernel += row->kernel;
		rest.waiting += row->waiting;
		small++;
	}
	if (small) {
		add_weights(table, selection, part, &rest);
		table_add_rest(table, "(%zu under %g%%)", small,
			       request->min_percent);
	}
	table_finish(table, request);
}

static json_t *part_json(const struct request *request, const struct part *part,
			 const GPtrArray *rows)
{
	const struct selection *selection = request->selection;
	json_t *list = json_array();

	for_each_pointer(const struct breakdown_row, row, rows) {
		json_t *json;

		if (part->folds && percent_of(row->weight, selection->weight) <
					   request->min_percent)
			break;
		json = part->json(selection, row);
		render_set_weight(json, selection, row->weight);
		render_set_count(json, "weight", row->weight);
		render_set_count(json, "user_weight", row->user);
		render_set_count(json, "kernel_weight", row->kernel);
		if (part->waits)
			render_set_count(json, "wait_weight", row->waiting);
		json_array_append_new(list, json);
	}
	return list;
}

#define NUMBER(text)                           \
	{                                      \
		.title = (text), .right = true \
	}
#define NAME(text)                          \
	{                                   \
		.title = (text), .share = 2 \
	}

static void show(const struct request *request,
		 const struct breakdown *breakdown)
{
	const char *idle = request->selection->knows_idle ? "idle" : NULL;
	bool several = request->model->several_hosts;
	const char *host = several ? "host" : NULL;
	/* In the order of enum breakdown_kind. */
	const struct part parts[] = {
		{ "hosts",
		  several ? "By host:" : NULL,
		  { NUMBER(idle),
		    NUMBER("CPUs"),
		    NAME("host"),
		    { .title = "release", .spare = true } },
		  add_host,
		  host_json,
		  true,
		  false },
		{ "processes",
		  "By process:",
		  { NAME(host), NUMBER("PID"), NAME("process"),
		    NUMBER("threads") },
		  add_process,
		  process_json,
		  true,
		  true },
		{ "threads",
		  "By thread:",
		  { NAME(host),
		    NUMBER("PID"),
		    NUMBER("TID"),
		    NAME("thread"),
		    { .title = "CPUs", .spare = true } },
		  add_thread,
		  thread_json,
		  true,
		  true },
		{ "cgroups",
		  "By cgroup:",
		  { NAME("cgroup") },
		  add_cgroup,
		  cgroup_json,
		  true,
		  true },
		{ "cpus",
		  several ? NULL : "By CPU:",
		  { NUMBER("CPU"), NUMBER(idle) },
		  add_cpu,
		  cpu_json,
		  false,
		  false },
	};
	json_t *json;

	if (!request->json) {
		summary_print(request);
		for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
			print_part(request, &parts[i], breakdown->rows[i]);
		return;
	}
	json = summary_json(request->selection);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		json_object_set_new(json, parts[i].key,
				    part_json(request, &parts[i],
					      breakdown->rows[i]));
	render_json(request, json);
}

static bool run(const struct request *request, GError **error)
{
	struct breakdown breakdown;

	breakdown_init(&breakdown, request->selection);
	show(request, &breakdown);
	breakdown_deinit(&breakdown);
	return true;
}

const struct view threads_view = {
	.name = "threads",
	.summary = "the time of each host, process, thread, cgroup and CPU",
	.examples =
		"  sprofalyze threads                   who used the CPUs\n"
		"  sprofalyze threads fleet/*.out       which host is busiest\n"
		"  sprofalyze threads --wall --pid 412  one process's threads, with their waits\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT,
	.run = run,
};
