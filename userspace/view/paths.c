// SPDX-License-Identifier: GPL-2.0
/* Rows are written as they come and never shortened: there may be millions. */
#include "view/paths.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/callpaths.h"
#include "view/output.h"

#define STEP 2 /* columns of indentation a level */
#define MOST_LEVELS 24 /* a deeper row gives its level as a number */
#define JSON_FLAGS (JSON_ENSURE_ASCII | JSON_ENCODE_ANY)

struct printer {
	struct callpaths paths;
	const struct paths_options *options;
	FILE *out;
};

static int seen_earlier(const void *a, const void *b)
{
	const struct callpaths_row *x = a, *y = b;

	return heavier_first(y->node, x->node);
}

static int called_more(const void *a, const void *b)
{
	const struct callpaths_row *x = a, *y = b;

	return heavier_first(x->calls, y->calls);
}

static int took_longer(const void *a, const void *b)
{
	const struct callpaths_row *x = a, *y = b;

	return heavier_first(x->self, y->self);
}

/* The sort is stable, so ties stay alphabetical. */
static GArray *rows_of(const struct printer *printer, uint32_t root)
{
	static const GCompareFunc orders[] = {
		[PATHS_AS_SEEN] = seen_earlier,
		[PATHS_BY_CALLS] = called_more,
		[PATHS_BY_TIME] = took_longer,
	};
	const struct paths_options *options = printer->options;
	GArray *rows = options->functions ?
			       callpaths_functions(&printer->paths, root) :
			       callpaths_list(&printer->paths, root);

	if (orders[options->order])
		g_array_sort(rows, orders[options->order]);
	return rows;
}

/* The names from the root down to @node. */
static GStrv trail_of(const struct printer *printer,
		      const struct callpath *node)
{
	const struct callpaths *paths = &printer->paths;
	char **names = g_new0(char *, node->depth + 1);

	for (; node->depth; node = callpaths_node(paths, node->parent))
		names[node->depth - 1] = (char *)model_function_name(
			paths->model, node->function);
	return names;
}

static void print_path(const struct printer *printer,
		       const struct callpath *node)
{
	const struct paths_options *options = printer->options;
	const char *name =
		model_function_name(printer->paths.model, node->function);
	FILE *out = printer->out;

	if (options->functions) {
		fprintf(out, "%s\n", name);
	} else if (options->full || options->order != PATHS_ALPHABETICAL) {
		g_autofree char **names = trail_of(printer, node);
		g_autofree char *path = g_strjoinv(" > ", names);

		fprintf(out, "%s\n", path);
	} else if (node->depth <= MOST_LEVELS) {
		fprintf(out, "%*s%s\n", (node->depth - 1) * STEP, "", name);
	} else {
		fprintf(out, "%*u: %s\n", (MOST_LEVELS - 1) * STEP, node->depth,
			name);
	}
}

static double milliseconds(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static void print_heading(const struct printer *printer,
			  const struct callpaths_group *group)
{
	const struct callpath *root =
		callpaths_node(&printer->paths, group->root);
	const struct model_thread *thread = group->thread;
	g_autofree char *time = output_duration(root->total);
	FILE *out = printer->out;

	fprintf(out, "Process %s (PID %u)%s", thread->process, thread->pid,
		model_on_host(printer->paths.model, thread->host));
	if (printer->options->threads)
		fprintf(out, ", thread %s", thread->name);
	if (printer->options->threads && thread->tid)
		fprintf(out, " (TID %u)", thread->tid);
	fprintf(out, ": %" PRIu64 " call%s, %s\n", root->calls,
		root->calls == 1 ? "" : "s", time);
}

static void print_table(const struct printer *printer,
			const struct callpaths_group *group, const GArray *rows)
{
	const struct callpath *root =
		callpaths_node(&printer->paths, group->root);
	const char *what = printer->options->functions ? "function" : "path";
	int calls = MAX(snprintf(NULL, 0, "%" PRIu64, root->calls), 5);
	int time = MAX(snprintf(NULL, 0, "%.3f", milliseconds(root->total)), 8);
	size_t count = MIN(rows->len, printer->options->limit);
	FILE *out = printer->out;

	print_heading(printer, group);
	fprintf(out, "%*s  %*s  %*s  %s\n", calls, "calls", time, "self ms",
		time, "total ms", what);
	for (size_t i = 0; i < count; i++) {
		const struct callpaths_row *row =
			&g_array_index(rows, struct callpaths_row, i);

		fprintf(out, "%*" PRIu64 "  %*.3f  %*.3f  ", calls, row->calls,
			time, milliseconds(row->self), time,
			milliseconds(row->total));
		print_path(printer, callpaths_node(&printer->paths, row->node));
	}
	if (count < rows->len)
		fprintf(out, "(%zu more %s%s)\n", rows->len - count, what,
			rows->len - count == 1 ? "" : "s");
}

static json_t *row_json(const struct printer *printer,
			const struct callpaths_row *row)
{
	const struct callpath *node =
		callpaths_node(&printer->paths, row->node);
	const struct model *model = printer->paths.model;
	g_autofree char **names = NULL;
	json_t *json = json_object(), *path;

	output_set_count(json, "calls", row->calls);
	output_set_count(json, "self_ns", row->self);
	output_set_count(json, "total_ns", row->total);
	json_object_update_new(
		json,
		json_pack("{s:s, s:s}", "function",
			  model_function_name(model, node->function), "object",
			  model_object_name(model, node->function)));
	if (printer->options->functions)
		return json;

	names = trail_of(printer, node);
	path = json_array();
	for (char **name = names; *name; name++)
		json_array_append_new(path, json_string(*name));
	json_object_set_new(json, "path", path);
	return json;
}

static void print_group_json(const struct printer *printer,
			     const struct callpaths_group *group,
			     const GArray *rows)
{
	const struct callpath *root =
		callpaths_node(&printer->paths, group->root);
	const struct paths_options *options = printer->options;
	json_auto_t *head = options->threads ?
				    model_thread_json(group->thread) :
				    model_process_json(group->thread);
	FILE *out = printer->out;

	output_set_count(head, "calls", root->calls);
	output_set_count(head, "total_ns", root->total);
	output_set_count(head, "row_count", rows->len);
	fputs("\n  {", out);
	json_dumpf(head, out, JSON_FLAGS | JSON_EMBED);
	fprintf(out, ", \"%s\": [", options->functions ? "functions" : "paths");
	for (size_t i = 0; i < MIN(rows->len, options->limit); i++) {
		json_auto_t *row = row_json(
			printer, &g_array_index(rows, struct callpaths_row, i));

		fputs(i ? ",\n    " : "\n    ", out);
		json_dumpf(row, out, JSON_FLAGS);
	}
	fputs("\n  ]}", out);
}

static void print_groups(const struct printer *printer)
{
	const GArray *groups = printer->paths.groups;
	bool json = printer->options->json;

	for (size_t i = 0; i < groups->len; i++) {
		const struct callpaths_group *group =
			&g_array_index(groups, struct callpaths_group, i);
		g_autoptr(GArray) rows = rows_of(printer, group->root);

		if (i)
			fputc(json ? ',' : '\n', printer->out);
		if (json)
			print_group_json(printer, group, rows);
		else
			print_table(printer, group, rows);
	}
}

static void print_json(const struct printer *printer)
{
	json_auto_t *list = model_warnings_json(printer->paths.model);
	FILE *out = printer->out;

	fputs("{\"warnings\": ", out);
	json_dumpf(list, out, JSON_FLAGS);
	fprintf(out, ", \"%s\": [",
		printer->options->threads ? "threads" : "processes");
	print_groups(printer);
	fputs("\n]}\n", out);
}

void paths_print(const struct model *model, const struct paths_options *options,
		 FILE *out)
{
	struct printer printer = { .options = options, .out = out };

	callpaths_init(&printer.paths, model, options->threads);
	if (options->json)
		print_json(&printer);
	else
		print_groups(&printer);
	callpaths_deinit(&printer.paths);
}
