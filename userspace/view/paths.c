// SPDX-License-Identifier: GPL-2.0
/* Rows are written as they come, and not gathered in a table: there may be millions. */
#include "view/paths.h"

#include <inttypes.h>

#include "analysis/callpaths.h"
#include "base/text.h"
#include "base/units.h"
#include "view/render/render.h"
#include "view/render/shorten.h"

#define STEP 2 /* columns of indentation a level */
#define MOST_LEVELS 24 /* a deeper row gives its level as a number */
#define LEAST_ROOM 20
#define JOINT " > "
#define MORE ".." JOINT
#define JSON_FLAGS (JSON_ENSURE_ASCII | JSON_ENCODE_ANY)

struct printer {
	struct callpaths paths;
	const struct paths_options *options;
	FILE *out;
};

static int seen_earlier(const void *a, const void *b)
{
	const struct callpaths_row *x = a, *y = b;

	return smaller_first(x->node, y->node);
}

/* The sort is stable, so ties stay alphabetical. */
static GArray *rows_of(const struct printer *printer,
		       const struct calltree_group *group)
{
	const struct paths_options *options = printer->options;
	GArray *rows = options->functions ?
			       callpaths_functions(&printer->paths, group) :
			       callpaths_list(&printer->paths, group);

	if (options->order == PATHS_AS_SEEN)
		g_array_sort(rows, seen_earlier);
	else if (options->order == PATHS_BY_CALLS)
		sort_heaviest(rows, struct callpaths_row, calls);
	else if (options->order == PATHS_BY_TIME)
		sort_heaviest(rows, struct callpaths_row, self);
	return rows;
}

/* The names from the root down to @node. */
static GStrv trail_of(const struct printer *printer, uint32_t node)
{
	const struct callpaths *paths = &printer->paths;
	const struct calltree_node *nodes = paths->tree->nodes;
	char **names = g_new0(char *, paths->depths[node] + 1);

	for (; paths->depths[node]; node = nodes[node].parent)
		names[paths->depths[node] - 1] = (char *)model_function_name(
			paths->model, nodes[node].label);
	return names;
}

/* Leaves out the outer callers that do not fit: ".. > parse > next". */
static char *spell_trail(char **names, size_t room)
{
	size_t count = g_strv_length(names), first = count - 1;
	size_t used = text_width(names[first]);
	g_autofree char *path = NULL;

	for (; first; first--) {
		used += text_width(names[first - 1]) + strlen(JOINT);
		if (used + (first > 1 ? strlen(MORE) : 0) > room)
			break;
	}
	path = first == count - 1 ?
		       shorten_name(names[first],
				    room - (first ? strlen(MORE) : 0)) :
		       g_strjoinv(JOINT, names + first);
	return g_strconcat(first ? MORE : "", path, NULL);
}

/* @used columns of the line are taken. */
static void print_path(const struct printer *printer, uint32_t node,
		       size_t used)
{
	const struct paths_options *options = printer->options;
	size_t room = options->width ?
			      MAX(options->width, used + LEAST_ROOM) - used :
			      SIZE_MAX;
	uint32_t levels = MIN(MOST_LEVELS, room / 2 / STEP);
	uint32_t depth = printer->paths.depths[node];
	g_autofree char *text = NULL;
	FILE *out = printer->out;

	if (!options->functions &&
	    (options->full || options->order != PATHS_ALPHABETICAL)) {
		g_autofree char **names = trail_of(printer, node);

		text = spell_trail(names, room);
		fprintf(out, "%s\n", text);
		return;
	}
	if (!options->functions && depth <= levels)
		room -= fprintf(out, "%*s", (depth - 1) * STEP, "");
	else if (!options->functions)
		room -= fprintf(out, "%*u: ", (levels - 1) * STEP, depth);
	text = shorten_name(
		model_function_name(printer->paths.model,
				    printer->paths.tree->nodes[node].label),
		room);
	fprintf(out, "%s\n", text);
}

static double milliseconds(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static struct callpaths_row sum_of(const struct printer *printer,
				   const struct calltree_group *group)
{
	return (struct callpaths_row){
		.calls = printer->paths.calls[group->root],
		.total = printer->paths.tree->nodes[group->root].total,
	};
}

/* For a process, its first. */
static const struct model_thread *thread_of(const struct printer *printer,
					    const struct calltree_group *group)
{
	return model_thread(printer->paths.model,
			    group->picks[0]->sample->attr->thread);
}

static void print_heading(const struct printer *printer,
			  const struct calltree_group *group)
{
	struct callpaths_row root = sum_of(printer, group);
	const struct model_thread *thread = thread_of(printer, group);
	g_autofree char *time = render_duration(root.total);
	FILE *out = printer->out;

	fprintf(out, "Process %s (PID %u)%s", thread->process, thread->pid,
		model_on_host(printer->paths.model, thread->host));
	if (printer->options->threads)
		fprintf(out, ", thread %s", thread->name);
	if (printer->options->threads && thread->tid)
		fprintf(out, " (TID %u)", thread->tid);
	fprintf(out, ": %" PRIu64 " call%s, %s\n", root.calls,
		root.calls == 1 ? "" : "s", time);
}

static void print_table(const struct printer *printer,
			const struct calltree_group *group, const GArray *rows)
{
	struct callpaths_row root = sum_of(printer, group);
	const char *what = printer->options->functions ? "function" : "path";
	int calls = MAX(snprintf(NULL, 0, "%" PRIu64, root.calls), 5);
	int time = MAX(snprintf(NULL, 0, "%.3f", milliseconds(root.total)), 8);
	size_t count = MIN(rows->len, printer->options->limit);
	FILE *out = printer->out;

	print_heading(printer, group);
	fprintf(out, "%*s  %*s  %*s  %s\n", calls, "calls", time, "self ms",
		time, "total ms", what);
	for (size_t i = 0; i < count; i++) {
		const struct callpaths_row *row =
			&g_array_index(rows, struct callpaths_row, i);
		int used = fprintf(out, "%*" PRIu64 "  %*.3f  %*.3f  ", calls,
				   row->calls, time, milliseconds(row->self),
				   time, milliseconds(row->total));

		print_path(printer, row->node, MAX(used, 0));
	}
	if (count < rows->len)
		fprintf(out, "(%zu more %s%s)\n", rows->len - count, what,
			rows->len - count == 1 ? "" : "s");
}

static json_t *row_json(const struct printer *printer,
			const struct callpaths_row *row)
{
	g_autofree char **names = NULL;
	json_t *json = json_object(), *path;

	render_set_count(json, "calls", row->calls);
	render_set_count(json, "self_ns", row->self);
	render_set_count(json, "total_ns", row->total);
	json_object_update_new(
		json, render_function_json(
			      printer->paths.model,
			      printer->paths.tree->nodes[row->node].label));
	if (printer->options->functions)
		return json;

	names = trail_of(printer, row->node);
	path = json_array();
	for (char **name = names; *name; name++)
		json_array_append_new(path, json_string(*name));
	json_object_set_new(json, "path", path);
	return json;
}

static void print_group_json(const struct printer *printer,
			     const struct calltree_group *group,
			     const GArray *rows)
{
	struct callpaths_row root = sum_of(printer, group);
	const struct paths_options *options = printer->options;
	json_auto_t *head =
		options->threads ?
			model_thread_json(thread_of(printer, group)) :
			model_process_json(thread_of(printer, group));
	FILE *out = printer->out;

	render_set_count(head, "calls", root.calls);
	render_set_count(head, "total_ns", root.total);
	render_set_count(head, "row_count", rows->len);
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
	const struct calltree *tree = printer->paths.tree;
	bool json = printer->options->json;

	for (size_t i = 0; i < tree->nr_groups; i++) {
		const struct calltree_group *group = &tree->groups[i];
		g_autoptr(GArray) rows = rows_of(printer, group);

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
