// SPDX-License-Identifier: GPL-2.0
/* Time per host, process, thread, cgroup and CPU. */
#include <inttypes.h>

#include "model/usage.h"
#include "view/amount.h"
#include "view/output.h"
#include "view/request.h"
#include "view/summary.h"
#include "view/table.h"

#define MAX_COLUMNS 11

/* One of the tables. All begin with the same columns. */
struct part {
	const char *key;
	const char *heading; /* NULL if only JSON has it */
	struct table_column columns[5];
	void (*add_cells)(struct table *table,
			  const struct selection *selection,
			  const struct usage_row *row);
	json_t *(*json)(const struct selection *selection,
			const struct usage_row *row);
	bool waits;
	bool folds; /* rows that are too small to show */
};

static const struct model_thread *thread_of(const struct selection *selection,
					    const struct usage_row *row)
{
	return model_thread(selection->model, row->last->thread);
}

static void add_amount(struct table *table, const struct selection *selection,
		       uint64_t weight)
{
	g_autofree char *text = amount_text(selection, weight);

	table_add(table, "%s", text);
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
		     const struct usage_row *row)
{
	if (selection->knows_idle)
		add_amount(table, selection, row->idle);
	table_add(table, row->host->cpu_count ? "%" PRIu64 : "-",
		  row->host->cpu_count);
	table_add(table, "%s", row->host->name);
	table_add(table, "%s", row->host->release ?: "");
}

static void add_whose(struct table *table, const struct selection *selection,
		      const struct usage_row *row)
{
	if (selection->model->several_hosts)
		table_add(table, "%s", row->host->name);
}

static void add_process(struct table *table, const struct selection *selection,
			const struct usage_row *row)
{
	add_whose(table, selection, row);
	table_add(table, "%u", thread_of(selection, row)->pid);
	table_add(table, "%s", thread_of(selection, row)->process);
	table_add(table, "%u", row->threads);
}

static void add_thread(struct table *table, const struct selection *selection,
		       const struct usage_row *row)
{
	add_whose(table, selection, row);
	table_add(table, "%u", thread_of(selection, row)->pid);
	table_add(table, "%u", thread_of(selection, row)->tid);
	table_add(table, "%s", thread_of(selection, row)->name);
	add_cpus(table, row->cpus);
}

static void add_cgroup(struct table *table, const struct selection *selection,
		       const struct usage_row *row)
{
	const char *path = thread_of(selection, row)->cgroup;

	table_add(table, "%s", *path ? path : "[unknown]");
}

static void add_cpu(struct table *table, const struct selection *selection,
		    const struct usage_row *row)
{
	table_add(table, "%u", row->cpu);
	if (selection->knows_idle)
		add_amount(table, selection, row->idle);
}

static json_t *with_idle(json_t *json, const struct selection *selection,
			 const struct usage_row *row)
{
	if (selection->knows_idle)
		output_set_count(json, "idle_weight", row->idle);
	return json;
}

static json_t *host_json(const struct selection *selection,
			 const struct usage_row *row)
{
	return with_idle(output_host_json(row->host), selection, row);
}

static json_t *process_json(const struct selection *selection,
			    const struct usage_row *row)
{
	json_t *json = model_process_json(thread_of(selection, row));

	output_set_count(json, "thread_count", row->threads);
	json_object_set_new(json, "cpus", output_ids(row->cpus));
	return json;
}

static json_t *thread_json(const struct selection *selection,
			   const struct usage_row *row)
{
	json_t *json = model_thread_json(thread_of(selection, row));

	json_object_set_new(json, "cpus", output_ids(row->cpus));
	return json;
}

static json_t *cgroup_json(const struct selection *selection,
			   const struct usage_row *row)
{
	return json_pack("{s:s}", "cgroup", thread_of(selection, row)->cgroup);
}

static json_t *cpu_json(const struct selection *selection,
			const struct usage_row *row)
{
	return with_idle(json_pack("{s:s, s:I}", "host", row->host->name, "cpu",
				   (json_int_t)row->cpu),
			 selection, row);
}

static void add_weights(struct table *table, const struct selection *selection,
			const struct part *part, const struct usage_row *row)
{
	table_add_percent(table, row->weight, selection->weight);
	add_amount(table, selection, row->weight);
	add_amount(table, selection, row->user);
	add_amount(table, selection, row->kernel);
	if (part->waits && selection->filter->wall)
		add_amount(table, selection, row->waiting);
	/* Over several hosts, the sum of their times would understate it. */
	if (selection_is_timed(selection) && !row->host &&
	    selection->model->several_hosts)
		table_add(table, "-");
	else if (selection_is_timed(selection))
		table_add(table, "%.0f%%",
			  percent_of(row->user + row->kernel,
				     row->host ? row->host->duration :
						 selection->duration));
}

static struct table *start_table(const struct selection *selection,
				 const struct part *part,
				 struct table_column columns[MAX_COLUMNS])
{
	bool timed = selection_is_timed(selection);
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
	struct table *table = start_table(selection, part, columns);
	struct usage_row rest = {};
	size_t small = 0;

	for (size_t i = 0; i < rows->len; i++) {
		const struct usage_row *row = rows->pdata[i];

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
	if (rows->len) {
		fprintf(request->out, "\n%s\n", part->heading);
		table_print(table, request->out, request->width);
	}
	table_destroy(table);
}

static json_t *part_json(const struct request *request, const struct part *part,
			 const GPtrArray *rows)
{
	const struct selection *selection = request->selection;
	json_t *list = json_array();

	for (size_t i = 0; i < rows->len; i++) {
		const struct usage_row *row = rows->pdata[i];
		double percent = percent_of(row->weight, selection->weight);
		json_t *json;

		if (part->folds && percent < request->min_percent)
			break;
		json = part->json(selection, row);
		json_object_set_new(json, "percent", json_real(percent));
		output_set_count(json, "samples",
				 selection_samples(selection, row->weight));
		output_set_count(json, "weight", row->weight);
		output_set_count(json, "user_weight", row->user);
		output_set_count(json, "kernel_weight", row->kernel);
		if (part->waits)
			output_set_count(json, "wait_weight", row->waiting);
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

static void show(const struct request *request, const struct usage *usage)
{
	const char *idle = request->selection->knows_idle ? "idle" : NULL;
	bool several = request->model->several_hosts;
	const char *host = several ? "host" : NULL;
	const GPtrArray *rows[] = { usage->hosts, usage->processes,
				    usage->threads, usage->cgroups,
				    usage->cpus };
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
			if (parts[i].heading)
				print_part(request, &parts[i], rows[i]);
		return;
	}
	json = summary_json(request->selection);
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
		json_object_set_new(json, parts[i].key,
				    part_json(request, &parts[i], rows[i]));
	output_json(request, json);
}

static bool run(const struct request *request, GError **error)
{
	struct usage usage;

	usage_init(&usage, request->selection);
	show(request, &usage);
	usage_deinit(&usage);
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
