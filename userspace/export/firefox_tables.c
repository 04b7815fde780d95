// SPDX-License-Identifier: GPL-2.0
/* A table is an object with an array for each column, and the number of rows. */
#include "export/firefox_tables.h"

#include "export/common.h"
#include "model/json.h"
#include "source/listing.h"

#define RESOURCE_LIBRARY 1
#define CONTEXT 5 /* lines on either side of a sampled one */
#define WAIT_PREFIX "[wait:"

/* The tree's first node stands for all samples, and is no frame. */
#define FIRST_STACK 2

struct writer {
	struct firefox_tables *tables;
	const struct model *model;
	bool *system; /* by object */
	json_t *libs;
	json_t *frames;
	json_t *functions;
	json_t *resources;
	GPtrArray *files; /* struct source_file, by source */
	GPtrArray *
		sampled; /* by source: the set of its lines that frames are on */
	GHashTable *source_numbers; /* these three hold 1 + the row */
	GHashTable *resource_numbers;
	uint32_t *function_numbers;
	const struct source_file **function_files;
};

/* Appends the members of @row, which it consumes. Returns the number of rows. */
static uint32_t add_row(json_t *table, json_t *row)
{
	json_t *length = json_object_get(table, "length"), *value;
	const char *column;

	json_object_foreach(row, column, value)
		json_array_append(json_object_get(table, column), value);
	json_decref(row);
	json_integer_set(length, json_integer_value(length) + 1);
	return json_integer_value(length);
}

/* @columns has spaces between the names. */
static json_t *new_table(const char *columns)
{
	g_auto(GStrv) names = g_strsplit(columns, " ", 0);
	json_t *table = json_pack("{s:i}", "length", 0);

	for (char **name = names; *name; name++)
		json_object_set_new(table, *name, json_array());
	return table;
}

uint32_t firefox_string(struct firefox_tables *tables, const char *text)
{
	uint32_t count = json_array_size(tables->strings);
	uint32_t number = intern_number(tables->string_numbers, g_strdup(text),
					count + 1);

	if (number > count)
		json_array_append_new(tables->strings, json_string(text));
	return number - 1;
}

static uint32_t category(struct firefox_tables *tables, const char *name,
			 const char *colour)
{
	uint32_t count = json_array_size(tables->categories);
	uint32_t number = intern_number(tables->category_numbers,
					g_strdup(name), count + 1);

	if (number > count)
		json_push(tables->categories, "{s:s, s:s, s:[s]}", "name", name,
			  "color", colour, "subcategories", "Other");
	return number - 1;
}

/* The profiler has only a few colours. Those of idle threads are grey. */
uint32_t firefox_wait_category(struct firefox_tables *tables, const char *name)
{
	static const char *const colours[][2] = {
		{ "runqueue", "red" },	{ "throttled", "red" },
		{ "file", "green" },	{ "paging", "green" },
		{ "network", "blue" },	{ "pipe", "blue" },
		{ "lock", "purple" },	{ "gil", "purple" },
		{ "futex", "magenta" }, { "child", "brown" },
		{ "join", "brown" },
	};
	g_autofree char *title = g_strconcat("Wait: ", name, NULL);

	for (size_t i = 0; i < G_N_ELEMENTS(colours); i++)
		if (!strcmp(colours[i][0], name))
			return category(tables, title, colours[i][1]);
	return category(tables, title, "grey");
}

static uint32_t category_of(const struct writer *writer, uint32_t number)
{
	const struct model_function *function =
		model_function(writer->model, number);
	const char *name = model_function_name(writer->model, number);
	g_autofree char *wait = NULL;

	if (model_in_kernel(writer->model, number))
		return category(writer->tables, "Kernel", "orange");
	if (function->kind != MODEL_FUNCTION_MARKER)
		return writer->system[function->object] ?
			       category(writer->tables, "System", "lightblue") :
			       category(writer->tables, "Program", "yellow");
	if (!g_str_has_prefix(name, WAIT_PREFIX))
		return FIREFOX_OTHER;
	name += strlen(WAIT_PREFIX);
	wait = g_strndup(name, strcspn(name, "]"));
	return firefox_wait_category(writer->tables, wait);
}

/* -1 for the markers, which are in no object. */
static json_int_t resource_of(struct writer *writer, uint32_t number)
{
	const struct model_object *object = model_object(writer->model, number);
	uint32_t count = json_array_size(writer->libs);

	if (!*object->path)
		return -1;
	number = intern_number(writer->resource_numbers, object, count + 1);
	if (number <= count)
		return number - 1;

	json_push(writer->libs, "{s:s, s:s, s:s, s:s, s:s, s:s, s:s?}", "arch",
		  "", "name", object->name, "path", object->path, "debugName",
		  object->name, "debugPath", object->path, "breakpadId", "",
		  "codeId", *object->build_id ? object->build_id : NULL);
	add_row(writer->resources,
		json_pack("{s:i, s:i, s:i, s:n}", "type", RESOURCE_LIBRARY,
			  "lib", count, "name",
			  firefox_string(writer->tables, object->name),
			  "host"));
	return count;
}

static uint32_t source_of(struct writer *writer, const struct source_file *file)
{
	uint32_t number = intern_number(writer->source_numbers, file,
					writer->files->len + 1);

	if (number > writer->files->len) {
		g_ptr_array_add(writer->files, (void *)file);
		g_ptr_array_add(writer->sampled, g_hash_table_new(NULL, NULL));
	}
	return number - 1;
}

/* The profiler can show such frames alone, as it does a page's JavaScript. */
static bool is_scripted(const struct model *model, uint32_t function)
{
	return model_is_script(model, function) ||
	       !strcmp(model_object_name(model, function), MODEL_JIT);
}

static uint32_t function_of(struct writer *writer, uint32_t number)
{
	const struct source_file *file = writer->function_files[number];
	const struct model *model = writer->model;
	uint32_t *row = &writer->function_numbers[number];
	uint32_t name;

	if (*row)
		return *row - 1;
	name = firefox_string(writer->tables,
			      model_function_name(model, number));
	*row = add_row(
		writer->functions,
		json_pack("{s:i, s:b, s:b, s:I, s:o?, s:n, s:n, s:n}", "name",
			  name, "isJS", is_scripted(model, number),
			  "relevantForJS", false, "resource",
			  resource_of(writer,
				      model_function(model, number)->object),
			  "source",
			  file ? json_integer(source_of(writer, file)) : NULL,
			  "lineNumber", "columnNumber", "originalLocation"));
	return *row - 1;
}

/* A frame's line is read as one of its function's file, so any other is left out. */
static void add_frame(struct writer *writer, struct pair frame)
{
	uint32_t function = function_of(writer, frame.first);
	struct source_line line = {};

	if (frame.second)
		line = source_line(writer->model, frame.second);
	if (line.file != writer->function_files[frame.first])
		line.number = 0;
	if (line.number)
		g_hash_table_add(
			writer->sampled->pdata[source_of(writer, line.file)],
			GUINT_TO_POINTER(line.number));
	add_row(writer->frames,
		json_pack("{s:i, s:i, s:i, s:i, s:i, s:n, s:i, s:o?, s:n, s:n}",
			  "address", -1, "inlineDepth", 0, "category",
			  category_of(writer, frame.first), "subcategory", 0,
			  "func", function, "nativeSymbol", "innerWindowID", 0,
			  "line",
			  line.number ? json_integer(line.number) : NULL,
			  "column", "originalLocation"));
}

static void add_frames(struct writer *writer)
{
	const struct pairs *frames = &writer->tables->frames;

	for (uint32_t i = 1; i <= frames->count; i++)
		if (frames->items[i].second)
			export_offer_file(writer->model, writer->function_files,
					  frames->items[i].first,
					  source_line(writer->model,
						      frames->items[i].second)
						  .file);
	for (uint32_t i = 1; i <= frames->count; i++)
		add_frame(writer, frames->items[i]);
}

static bool is_near(GHashTable *sampled, uint32_t number)
{
	for (uint32_t i = number - MIN(number, CONTEXT); i <= number + CONTEXT;
	     i++)
		if (g_hash_table_contains(sampled, GUINT_TO_POINTER(i)))
			return true;
	return false;
}

/* Profiles get shared, so other lines are blank. NULL if there is no such file. */
static json_t *excerpts_of(const struct model *model,
			   const struct source_file *file, GHashTable *sampled)
{
	g_autoptr(GString) content = g_string_new(NULL);
	uint32_t length = listing_length(model, file);

	for (uint32_t i = 1; i <= length; i++) {
		g_autofree char *text = NULL;

		if (is_near(sampled, i))
			text = listing_text(model,
					    (struct source_line){ file, i });
		g_string_append_c(g_string_append(content, text ?: ""), '\n');
	}
	return length ? json_string(content->str) : NULL;
}

static json_t *sources_json(const struct writer *writer, bool with_source)
{
	json_t *sources = new_table(
		"id filename startLine startColumn sourceMapURL content");

	for (size_t i = 0; i < writer->files->len; i++) {
		const struct source_file *file = writer->files->pdata[i];
		json_t *content = NULL;

		if (with_source && !file->system &&
		    !writer->system[file->object])
			content = excerpts_of(writer->model, file,
					      writer->sampled->pdata[i]);
		add_row(sources,
			json_pack("{s:n, s:i, s:i, s:i, s:n, s:o?}", "id",
				  "filename",
				  firefox_string(writer->tables, file->path),
				  "startLine", 1, "startColumn", 1,
				  "sourceMapURL", "content", content));
	}
	return sources;
}

/* It can have millions of rows, too many for json_t. */
static void put_stacks(const struct calltree *tree, FILE *out)
{
	fputs("\"stackTable\":{\"frame\":[", out);
	for (uint32_t i = FIRST_STACK; i <= tree->nr_nodes; i++)
		fprintf(out, "%s%u", i > FIRST_STACK ? "," : "",
			tree->nodes[i].label - 1);
	fputs("],\n\"prefix\":[", out);
	for (uint32_t i = FIRST_STACK; i <= tree->nr_nodes; i++) {
		fputs(i > FIRST_STACK ? "," : "", out);
		if (tree->nodes[i].parent < FIRST_STACK)
			fputs("null", out);
		else
			fprintf(out, "%u", tree->nodes[i].parent - FIRST_STACK);
	}
	fprintf(out, "],\"length\":%u}", MAX(tree->nr_nodes, 1) - 1);
}

static void put_member(FILE *out, const char *key, json_t *value)
{
	fprintf(out, "\"%s\":", key);
	export_put_json(out, value);
	fputs(",\n", out);
}

void firefox_put_tables(struct firefox_tables *tables, bool with_source,
			FILE *out)
{
	const struct model *model = tables->selection->model;
	g_autofree bool *system = system_objects(model);
	g_autofree uint32_t *functions =
		g_new0(uint32_t, model->functions->len);
	g_autofree const struct source_file **function_files =
		g_new0(const struct source_file *, model->functions->len);
	g_autoptr(GHashTable) sources = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) resources = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	g_autoptr(GPtrArray) sampled = g_ptr_array_new_with_free_func(
		(GDestroyNotify)g_hash_table_unref);
	struct writer writer = {
		.tables = tables,
		.model = model,
		.system = system,
		.libs = json_array(),
		.frames = new_table(
			"address inlineDepth category subcategory func nativeSymbol innerWindowID line column originalLocation"),
		.functions = new_table(
			"name isJS relevantForJS resource source lineNumber columnNumber originalLocation"),
		.resources = new_table("type lib name host"),
		.files = files,
		.sampled = sampled,
		.source_numbers = sources,
		.resource_numbers = resources,
		.function_numbers = functions,
		.function_files = function_files,
	};

	add_frames(&writer);
	put_member(out, "libs", writer.libs);
	fputs("\"shared\":{", out);
	put_member(out, "frameTable", writer.frames);
	put_member(out, "funcTable", writer.functions);
	put_member(out, "resourceTable", writer.resources);
	put_member(out, "nativeSymbols",
		   new_table("libIndex address name functionSize"));
	put_member(out, "sourceLocationTable", new_table("source line column"));
	put_member(out, "sources", sources_json(&writer, with_source));
	put_member(out, "stringArray", json_incref(tables->strings));
	put_stacks(tables->tree, out);
	fputc('}', out);
}

uint32_t firefox_stack(const struct firefox_tables *tables,
		       const struct pick *pick)
{
	return tables->tree->leaves[pick - tables->selection->picks] -
	       FIRST_STACK;
}

void firefox_tables_init(struct firefox_tables *tables,
			 const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree bool *selected = selection_frames(selection);
	g_autofree uint32_t *labels = g_new0(uint32_t, model->frames->len);

	*tables = (struct firefox_tables){
		.selection = selection,
		.strings = json_array(),
		.categories = json_array(),
		.string_numbers = string_table(),
		.category_numbers = string_table(),
	};
	category(tables, "Other", "grey");
	pairs_init(&tables->frames);
	for (uint32_t i = 1; i < model->frames->len; i++)
		if (selected[i])
			labels[i] = pairs_intern(
				&tables->frames,
				model_common(model,
					     model_frame(model, i)->function),
				source_line_of(model, i));
	tables->tree = calltree_create(selection, NULL, labels);
}

void firefox_tables_deinit(struct firefox_tables *tables)
{
	calltree_destroy(tables->tree);
	pairs_deinit(&tables->frames);
	g_hash_table_unref(tables->category_numbers);
	g_hash_table_unref(tables->string_numbers);
	json_decref(tables->categories);
	json_decref(tables->strings);
}
