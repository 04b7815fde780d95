// SPDX-License-Identifier: GPL-2.0
/*
 * The call tree of each program. Real stacks are deeper than a terminal is wide,
 * so only a fork indents: a lone call goes straight below its caller.
 */
#include "analysis/tree_rows.h"
#include "base/text.h"
#include "view/render/render.h"
#include "view/render/shorten.h"
#include "view/render/summary.h"

#define STEP 2 /* columns of indentation a fork */

/* A row on the path to the present one. */
struct level {
	uint32_t function;
	size_t indent; /* the length of the guides for the rows below it */
	uint64_t id;
};

struct printer {
	const struct request *request;
	GArray *path; /* struct level, by depth */
	GString *guides;
	uint64_t rows;
	bool recursive;
};

static gboolean reverse, fold;

/* Makes @row the end of the path. */
static struct level *descend(struct printer *printer,
			     const struct tree_row *row)
{
	struct level level = { .function = row->function,
			       .id = printer->rows++ };

	g_array_set_size(printer->path, row->depth);
	g_array_append_val(printer->path, level);
	return &g_array_index(printer->path, struct level, row->depth);
}

/* The lines that lead to @row, within @room; the caller frees them. */
static char *draw_guides(struct printer *printer, const struct tree_row *row,
			 struct level *level, size_t room)
{
	GString *guides = printer->guides;
	bool fork = row->depth && !(row->first && row->last);
	size_t kept = (room / STEP - 3) * STEP;
	g_autofree char *whole = NULL;

	g_string_truncate(guides, row->depth ? level[-1].indent : 0);
	whole = g_strconcat(guides->str,
			    fork ? (row->last ? "`-" : "|-") : NULL, NULL);
	if (fork)
		g_string_append(guides, row->last ? "  " : "| ");
	level->indent = guides->len;

	if (guides->len <= kept + 3 * STEP)
		return g_steal_pointer(&whole);
	return g_strdup_printf("%+5zd %s", (guides->len - kept) / STEP,
			       whole + guides->len - kept);
}

/* The object is named where it changes, unless the name is made of it. */
static const char *new_object(const struct model *model,
			      const struct level *level)
{
	enum model_function_kind kind =
		model_function(model, level->function)->kind;
	const char *object = model_object_name(model, level->function);

	if (kind != MODEL_FUNCTION_NAMED && kind != MODEL_FUNCTION_INLINED)
		return NULL;
	if (level[-1].function &&
	    model_object_name(model, level[-1].function) == object)
		return NULL;
	return object;
}

static char *describe(const struct request *request, const struct tree_row *row,
		      const struct level *level, size_t room)
{
	const char *name, *object;

	if (row->small)
		return g_strdup_printf("(%u under %g%%)", row->small,
				       request->min_percent);
	if (!row->depth)
		return g_strdup_printf("Process %s", row->process);

	name = model_function_name(request->model, row->function);
	object = new_object(request->model, level);
	if (object && text_width(name) + text_width(object) + 4 <= room)
		return g_strdup_printf(*object == '[' ? "%s  %s" : "%s  [%s]",
				       name, object);
	return g_strdup(name);
}

static int print_shares(const struct request *request,
			const struct tree_row *row)
{
	uint64_t whole = request->selection->weight;
	FILE *out = request->out;
	int used = fprintf(out, "%5.1f%% ", percent_of(row->total, whole));

	if (reverse)
		return used;
	if (!row->self)
		return used + fprintf(out, "%6s ", "");
	return used + fprintf(out, "%5.1f%% ", percent_of(row->self, whole));
}

static void print_row(const struct tree_row *row, void *data)
{
	g_autofree char *guides = NULL, *text = NULL, *shown = NULL;
	struct printer *printer = data;
	const struct request *request = printer->request;
	struct level *level = descend(printer, row);
	size_t room;

	for (uint32_t i = 1; i < row->depth && !printer->recursive; i++)
		printer->recursive = (level - i)->function == row->function;

	if (!row->depth)
		fputc('\n', request->out);
	if (!row->depth && row->first)
		fputs(reverse ? "  self function, then its callers\n" :
				" total   self function, then what it calls\n",
		      request->out);
	room = request->width - print_shares(request, row);
	guides = draw_guides(printer, row, level, room * 3 / 5);
	room -= strlen(guides);
	text = describe(request, row, level, room);
	shown = shorten_name(text, room);
	fprintf(request->out, "%s%s\n", guides, shown);
}

static void print_text(struct printer *printer,
		       const struct tree_options *options)
{
	const struct request *request = printer->request;

	summary_print(request);
	if (request->min_percent)
		render_field(
			request, "Cut-off",
			"branches under %g%% are left out; -p changes that",
			request->min_percent);
	tree_rows_walk(request->selection, options, print_row, printer);
	if (printer->recursive) {
		fputc('\n', request->out);
		render_field(request, "Hint",
			     "--fold-recursion merges the recursive calls");
	}
}

static void print_node(const struct tree_row *row, void *data)
{
	struct printer *printer = data;
	const struct request *request = printer->request;
	const struct model *model = request->model;
	uint32_t function = row->function;
	const struct level *level;
	json_t *json;

	if (row->small)
		return;

	level = descend(printer, row);
	json = json_pack("{s:I, s:o?, s:I, s:s, s:s?, s:s?}", "id",
			 (json_int_t)level->id, "parent",
			 row->depth ? json_integer(level[-1].id) : NULL,
			 "depth", (json_int_t)row->depth, "process",
			 row->process, "function",
			 function ? model_function_name(model, function) : NULL,
			 "object",
			 function ? model_object_name(model, function) : NULL);
	render_set_shares(json, request->selection, row->self, row->total);
	fputs(level->id ? ",\n    " : "\n    ", request->out);
	json_dumpf(json, request->out,
		   JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
	json_decref(json);
}

/*
 * Nodes are a flat list, because parsers limit nesting, and are written as they
 * come, because there may be millions.
 */
static void print_json(struct printer *printer,
		       const struct tree_options *options)
{
	const struct request *request = printer->request;
	json_auto_t *json = summary_json(request->selection);

	json_object_set_new(json, "reverse", json_boolean(reverse));
	fputc('{', request->out);
	json_dumpf(json, request->out,
		   JSON_EMBED | JSON_INDENT(2) | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(12));
	fputs("  , \"nodes\": [", request->out);
	tree_rows_walk(request->selection, options, print_node, printer);
	fputs("\n  ]\n}\n", request->out);
}

static bool run(const struct request *request, GError **error)
{
	g_autoptr(GArray) path = array_of(struct level);
	g_autoptr(GString) guides = g_string_new(NULL);
	struct tree_options options = { reverse, fold, request->min_percent };
	struct printer printer = { .request = request,
				   .path = path,
				   .guides = guides };

	if (request->json)
		print_json(&printer, &options);
	else
		print_text(&printer, &options);
	return true;
}

static const GOptionEntry options[] = {
	{ "reverse", 0, 0, G_OPTION_ARG_NONE, &reverse,
	  "Go from hot functions out to their callers", NULL },
	{ "fold-recursion", 0, 0, G_OPTION_ARG_NONE, &fold,
	  "Show a function once on each path", NULL },
	{}
};

const struct view tree_view = {
	.name = "tree",
	.summary = "the call tree, top-down or bottom-up",
	.examples =
		"  sprofalyze tree -p 5              the main paths from the top\n"
		"  sprofalyze tree --reverse         hot functions, and who calls them\n"
		"  sprofalyze tree --fold-recursion  for a parser or an interpreter\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT | VIEW_CALLS,
	.options = options,
	.run = run,
};
