// SPDX-License-Identifier: GPL-2.0
/* The part of info that lists each object, with what it lacks and the remedy. */
#include "view/info.h"

#include <inttypes.h>

#include "base/portable.h"
#include "base/text.h"
#include "debuginfo/search.h"
#include "source/inventory.h"
#include "source/missing.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/render/text_table.h"
#include "view/request.h"

static const char *const name_words[] = {
	[INVENTORY_NO_NAMES] = "none",
	[INVENTORY_EXPORTED] = "exported",
	[INVENTORY_SOME_NAMES] = "some",
	[INVENTORY_ALL_NAMES] = "all",
};

static const char *const cut_remedies[MODEL_END_LIMIT] = {
	[PROF_END_NO_RULE] =
		"; build it with -fasynchronous-unwind-tables or -fno-omit-frame-pointer",
	[PROF_END_NO_TABLE] = "; record with more memory (-m)",
	[PROF_END_COPY] = "; the module unwinds stacks of any size",
	[PROF_END_COMPAT] = "; build it with -fno-omit-frame-pointer",
};

static struct inventory_row *row_at(GArray *rows, size_t index)
{
	return &g_array_index(rows, struct inventory_row, index);
}

static const struct model_object *object_of(const struct request *request,
					    const struct inventory_row *row)
{
	return model_object(request->model, row->object);
}

/* Examines the rows that are large or have cuts, and drops and counts the others. */
static size_t narrow(const struct request *request, GArray *rows)
{
	const struct selection *selection = request->selection;
	size_t before = rows->len;

	for (size_t i = rows->len; i--;)
		if (!request_shows(request, i, row_at(rows, i)->total,
				   selection->weight) &&
		    (request->min_percent_given || !row_at(rows, i)->cut))
			g_array_remove_index(rows, i);
	for (size_t i = 0; i < rows->len; i++)
		inventory_examine(selection, row_at(rows, i));
	return before - rows->len;
}

/* Hooks keep stacks of their own, which are never cut. */
static bool is_unwound(const struct request *request)
{
	return selection_has(request->selection, MODEL_HAS_ADDRESSES);
}

static const char *unwind_word(const struct model_object *object)
{
	if (object->kind == PROF_OBJECT_SCRIPT)
		return "-";
	if (!(object->flags & PROF_OBJECT_UNWIND))
		return "no";
	if (object->flags & PROF_OBJECT_UNFINISHED)
		return "partly";
	return object->flags & PROF_OBJECT_INFERRED ? "inferred" : "yes";
}

static void add_row(const struct request *request, struct table *table,
		    const struct inventory_row *row)
{
	const struct model_object *object = object_of(request, row);
	const char *no_lines = row->no_lines ? "no" : "-";

	table_add_percent(table, row->self, request->selection->weight);
	table_add_percent(table, row->total, request->selection->weight);
	table_add(table, "%s", name_words[row->names]);
	table_add(table, "%s",
		  row->lines || object->kind == PROF_OBJECT_SCRIPT ? "yes" :
								     no_lines);
	if (is_unwound(request)) {
		table_add(table, "%s", unwind_word(object));
		table_add(table, "%" PRIu64, row->cut);
	}
	if (object->pid)
		table_add(table, "%s of PID %u", object->name, object->pid);
	else
		table_add(table, "%s%s", object->name,
			  object->flags & PROF_OBJECT_DELETED ? " (deleted)" :
								"");
}

static void print_table(const struct request *request, GArray *rows,
			size_t folded)
{
	static const struct table_column columns[] = {
		{ "self", .right = true }, { "total", .right = true },
		{ .title = "names" },	   { .title = "lines" },
		{ .title = "unwind" },	   { "cut", .right = true },
		{ "object", .share = 1 },
	};
	static const struct table_column without_unwinding[] = {
		{ "self", .right = true }, { "total", .right = true },
		{ .title = "names" },	   { .title = "lines" },
		{ "object", .share = 1 },
	};
	struct table *table =
		is_unwound(request) ?
			table_create(columns, G_N_ELEMENTS(columns)) :
			table_create(without_unwinding,
				     G_N_ELEMENTS(without_unwinding));

	for (size_t i = 0; i < rows->len; i++)
		add_row(request, table, row_at(rows, i));
	if (folded)
		table_add_rest(table, "(%zu more under %g%%)", folded,
			       request->min_percent);
	fputc('\n', request->out);
	table_finish(table, request);
	fputc('\n', request->out);
}

/* As render_field(), but a name or a path too long for a line is shortened. */
static G_GNUC_PRINTF(3, 4) void print_field(const struct request *request,
					    const char *label,
					    const char *format, ...)
{
	g_autofree char *text = NULL, *fitted = NULL;
	g_auto(GStrv) words = NULL;
	va_list args;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	words = g_strsplit(text, " ", 0);
	for (char **word = words; *word; word++) {
		g_autofree char *whole = *word;

		*word = text_shorten(whole, request->width - RENDER_INDENT);
	}
	fitted = g_strjoinv(" ", words);
	render_field(request, label, "%s", fitted);
}

static bool is_stripped(const struct inventory_row *row)
{
	return row->no_lines && row->no_lines->code == SEARCH_STRIPPED;
}

static GHashTable *find_packages(const struct request *request, GArray *rows)
{
	g_autoptr(GPtrArray) paths = g_ptr_array_new();

	for (size_t i = 0; i < rows->len; i++) {
		const struct model_object *object =
			object_of(request, row_at(rows, i));

		if (is_stripped(row_at(rows, i)) && packages_may_own(object))
			g_ptr_array_add(paths, (char *)object->raw_path);
	}
	return packages_for_debugging(paths);
}

/* NULL if nothing can be done, or need be. The caller frees it. */
static char *remedy_for(const struct model_object *object,
			const struct inventory_row *row, GHashTable *packages)
{
	const char *package = g_hash_table_lookup(packages, object->raw_path);

	if (object->kind == PROF_OBJECT_ANON && object->pid && row->unnamed)
		return g_strdup(
			"for Java or node, record with --jit; any other runtime must write a perf map");
	if (!row->no_lines)
		return NULL;
	if (object->kind == PROF_OBJECT_KERNEL)
		return g_strdup(
			"only annotate and coverage want them; install the kernel's debug package");
	if (!is_stripped(row))
		return g_strdup(row->no_lines->message);
	if (package)
		return g_strconcat("install ", package, NULL);
	if (packages_may_own(object))
		return g_strdup("install its debug package");
	return g_strdup(
		row->names == INVENTORY_ALL_NAMES ?
			"build it with -g" :
			"build it with -g, or give its debug file to -b");
}

/* Returns whether the remedy is a package. */
static bool print_lack(const struct request *request,
		       const struct inventory_row *row, GHashTable *packages)
{
	const struct model_object *object = object_of(request, row);
	g_autofree char *remedy = remedy_for(object, row, packages);
	const char *what = row->names == INVENTORY_ALL_NAMES ? "lines" :
			   row->no_lines ? "names and lines" :
					   "names";

	if (remedy)
		print_field(request, "Missing", "%s of %s: %s", what,
			    object->name, remedy);
	return remedy && g_hash_table_contains(packages, object->raw_path) &&
	       is_stripped(row);
}

static void print_cuts(const struct request *request,
		       const struct inventory_row *row,
		       const char *const *reasons)
{
	const struct model_object *object = object_of(request, row);

	for (int end = PROF_END_NONE + 1; model_end_is_cut(end); end++) {
		const char *remedy = cut_remedies[end] ?: "";

		if (*object->problem ||
		    (end == PROF_END_NO_TABLE &&
		     summary_memory_was_ample(request->model)))
			remedy = "";
		else if (end == PROF_END_NO_RULE && object->pid)
			remedy = "; have its runtime keep frame pointers";
		if (row->ends[end])
			print_field(request, "Cut in", "%s: %" PRIu64 " %s%s",
				    object->name, row->ends[end], reasons[end],
				    remedy);
	}
	if (row->cut && *object->problem)
		print_field(request, "Cause", "%s: %s", object->name,
			    object->problem);
}

void objects_print(const struct request *request,
		   const char *const *cut_reasons)
{
	g_autoptr(GArray) rows = inventory_create(request->selection);
	size_t folded = narrow(request, rows);
	g_autoptr(GHashTable) packages = find_packages(request, rows);
	bool packaged = false;

	if (!rows->len)
		return;
	print_table(request, rows, folded);
	for (size_t i = 0; i < rows->len; i++)
		packaged |= print_lack(request, row_at(rows, i), packages);
	if (packaged)
		render_field(
			request, "Note",
			"only that version fits this profile; if apt has only a later one, it upgrades the program too, and you must record again. -dbgsym packages are in the distribution's debug archive; %s.",
			!is_portable() ?
				"or set DEBUGINFOD_URLS to its server" :
				"this portable program cannot ask debuginfod");
	for (size_t i = 0; i < rows->len; i++)
		print_cuts(request, row_at(rows, i), cut_reasons);
}

static json_t *row_json(const struct request *request,
			const struct inventory_row *row)
{
	const struct model_object *object = object_of(request, row);
	json_t *json = json_pack(
		"{s:s, s:s, s:s?, s:b, s:s?, s:s, s:f, s:s?, s:s?, s:o?, s:o}",
		"object", object->name, "path", object->path, "build_id",
		*object->build_id ? object->build_id : NULL, "deleted",
		!!(object->flags & PROF_OBJECT_DELETED), "problem",
		*object->problem ? object->problem : NULL, "names",
		name_words[row->names], "unnamed_percent",
		percent_of(row->unnamed, request->selection->weight),
		"debug_file",
		row->lines ? model_text(request->model, row->lines) : NULL,
		"no_lines", row->no_lines ? row->no_lines->message : NULL,
		"unwind",
		is_unwound(request) ?
			json_boolean(object->flags & PROF_OBJECT_UNWIND) :
			NULL,
		"truncated_by_reason", render_ends_json(row->ends));

	render_set_shares(json, request->selection, row->self, row->total);
	json_object_set_new(json, "unwind_rules",
			    is_unwound(request) ?
				    json_string(unwind_word(object)) :
				    json_null());
	render_set_count(json, "truncated", row->cut);
	return json;
}

json_t *objects_json(const struct request *request)
{
	g_autoptr(GArray) rows = inventory_create(request->selection);
	json_t *list = json_array();

	narrow(request, rows);
	for (size_t i = 0; i < rows->len; i++)
		json_array_append_new(list, row_json(request, row_at(rows, i)));
	return list;
}
