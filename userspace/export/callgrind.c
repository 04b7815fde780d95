// SPDX-License-Identifier: GPL-2.0
/*
 * Callgrind's text, for KCachegrind and callgrind_annotate. Readers take a
 * function's total to be the sum of the calls to it. So every stack starts at a
 * stand-in for its thread, and only the outermost of recursive calls has a cost.
 */
#include <inttypes.h>

#include "export/common.h"
#include "export/export.h"
#include "format/pairs.h"
#include "query/calltree.h"

#define UNKNOWN "???"

/* Time at a line: the function's own if @callee is 0, or else in that call. */
struct cost {
	uint32_t function;
	uint32_t line;
	uint32_t callee;
	uint64_t weight;
	uint64_t calls; /* if they were counted */
};

/* Each kind of name is spelled out once, and then given by number. */
enum name_kind {
	NAME_OBJECT,
	NAME_FILE,
	NAME_FUNCTION,
	NR_NAME_KINDS
};

/* The threads' stand-ins are numbered after the model's functions. */
struct writer {
	const struct model *model;
	FILE *out;
	struct calltree *tree;
	const struct source_file **files;
	uint32_t *namesakes; /* by function: the first that is written alike */
	struct pairs sites; /* function and line: the tree's labels */
	struct pairs keys; /* site and callee: numbers the costs */
	GArray *costs;
	GHashTable *names[NR_NAME_KINDS];
};

static void label_frames(struct writer *writer,
			 const struct selection *selection, uint32_t *labels)
{
	const struct model *model = writer->model;
	g_autofree bool *selected = selection_frames(selection);

	for (size_t i = 1; i < model->frames->len; i++) {
		uint32_t function = model_frame(model, i)->function;
		struct source_line line;

		if (!selected[i])
			continue;
		/* callgrind_annotate would split a function that has two files. */
		line = export_line(model, i);
		labels[i] = pairs_intern(
			&writer->sites, function,
			line.file == writer->files[function] ? line.number : 0);
	}
}

static struct cost *cost_at(struct writer *writer, uint32_t site,
			    uint32_t callee)
{
	uint32_t key = pairs_intern(&writer->keys, site, callee);
	struct pair place = writer->sites.items[site];
	struct cost fresh = { place.first, place.second, callee, 0, 0 };

	if (key > writer->costs->len)
		g_array_append_val(writer->costs, fresh);
	return &g_array_index(writer->costs, struct cost, key - 1);
}

static uint32_t thread_site(struct writer *writer, uint32_t group)
{
	return pairs_intern(&writer->sites,
			    writer->model->functions->len + group, 0);
}

/* @depths counts how often each written name is on the present path. */
static void add_group(struct writer *writer, uint32_t group, uint32_t *depths)
{
	const struct calltree *tree = writer->tree;
	struct calltree_walk walk = { .root = tree->groups[group].root };
	uint32_t thread = thread_site(writer, group);

	while (calltree_step(tree, &walk)) {
		const struct calltree_node *node = &tree->nodes[walk.node];
		uint32_t function = writer->sites.items[node->label].first;
		uint32_t *depth = &depths[writer->namesakes[function]];
		uint32_t caller = node->parent == walk.root ?
					  thread :
					  tree->nodes[node->parent].label;

		if (walk.leaving) {
			--*depth;
			continue;
		}
		cost_at(writer, caller, function)->weight +=
			(*depth)++ ? 0 : node->total;
		if (node->self)
			cost_at(writer, node->label, 0)->weight += node->self;
	}
}

static void add_calls(struct writer *writer, const struct selection *calls,
		      const uint32_t *labels)
{
	g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
	const struct model *model = writer->model;

	for (uint32_t i = 0; i < writer->tree->nr_groups; i++)
		g_hash_table_insert(threads,
				    (void *)writer->tree->groups[i].key,
				    GUINT_TO_POINTER(thread_site(writer, i)));
	for (size_t i = 0; i < calls->count; i++) {
		const struct model_sample *sample = calls->picks[i].sample;
		uint32_t parent = model_stack(model, sample->stack)->parent;
		uint32_t site = number_of(
			threads, calltree_by_thread_name(model, sample));

		if (parent)
			site = labels[model_stack(model, parent)->frame];
		if (site)
			cost_at(writer, site, model_leaf(model, sample->stack))
				->calls += calls->picks[i].weight;
	}
}

static void put_name(struct writer *writer, const char *key,
		     enum name_kind kind, const char *name)
{
	GHashTable *known = writer->names[kind];
	uint32_t id = number_of(known, name);
	bool indented = *name == ' '; /* which readers would strip */

	if (id) {
		fprintf(writer->out, "%s=(%u)\n", key, id);
		return;
	}
	id = g_hash_table_size(known) + 1;
	g_hash_table_insert(known, g_strdup(name), GUINT_TO_POINTER(id));
	fprintf(writer->out, "%s=(%u) %s%s\n", key, id, indented ? "\\x20" : "",
		name + indented);
}

static bool is_thread(const struct writer *writer, uint32_t function)
{
	return function >= writer->model->functions->len;
}

static const struct source_file *file_of(const struct writer *writer,
					 uint32_t function)
{
	return is_thread(writer, function) ? NULL : writer->files[function];
}

static char *name_of(const struct writer *writer, uint32_t function)
{
	uint32_t group = function - writer->model->functions->len;

	if (!is_thread(writer, function))
		return g_strdup(model_function_name(writer->model, function));
	return g_strdup_printf("[thread:%s]",
			       (char *)writer->tree->groups[group].key);
}

static const char *object_of(const struct writer *writer, uint32_t function)
{
	const struct model *model = writer->model;
	const char *path = "";

	if (!is_thread(writer, function))
		path = model_object(model,
				    model_function(model, function)->object)
			       ->path;
	return *path ? path : UNKNOWN;
}

/* Two builds of a function have one name, so to a reader a call between is recursion. */
static uint32_t *find_namesakes(const struct writer *writer,
				const uint32_t *labels)
{
	g_autoptr(GHashTable) firsts = string_table();
	const struct model *model = writer->model;
	uint32_t *namesakes = g_new0(uint32_t, model->functions->len);

	for (size_t i = 1; i < model->frames->len; i++) {
		uint32_t function = model_frame(model, i)->function;
		char *key;

		if (!labels[i] || namesakes[function])
			continue;
		key = g_strdup_printf("%p %p %s", object_of(writer, function),
				      file_of(writer, function),
				      model_function_name(model, function));
		namesakes[function] = intern_number(firsts, key, function);
	}
	return namesakes;
}

/* As the next to have costs if @caller is 0, or else as the next callee. */
static void put_function(struct writer *writer, uint32_t function,
			 uint32_t caller)
{
	const struct source_file *file = file_of(writer, function);
	const char *object = object_of(writer, function);
	g_autofree char *name = name_of(writer, function);
	g_autofree char *base = g_path_get_basename(object);
	/*
	 * callgrind_annotate tells functions of one name apart only by their files.
	 */
	g_autofree char *stand_in =
		g_strdup_printf(strchr("[?", *base) ? "%s" : "[%s]", base);

	put_name(writer, caller ? "cob" : "ob", NAME_OBJECT, object);
	/*
	 * callgrind_annotate strips the current directory from "fl", but not from
	 * "cfi".
	 */
	if (!caller || !file || file != file_of(writer, caller))
		put_name(writer, caller ? "cfi" : "fl", NAME_FILE,
			 file ? file->path : stand_in);
	put_name(writer, caller ? "cfn" : "fn", NAME_FUNCTION, name);
}

static int by_place(const void *a, const void *b)
{
	const struct cost *x = a, *y = b;

	return smaller_first(x->function, y->function) ?:
		       smaller_first(x->line, y->line);
}

static void put_costs(struct writer *writer)
{
	uint32_t function = 0;

	g_array_sort(writer->costs, by_place);
	for_each_item(const struct cost, cost, writer->costs) {
		if (cost->function != function) {
			function = cost->function;
			fputc('\n', writer->out);
			put_function(writer, function, 0);
		}
		if (cost->callee) {
			put_function(writer, cost->callee, function);
			/* Samples cannot count calls, and 0 would mean none. */
			fprintf(writer->out, "calls=%" PRIu64 " 0\n",
				MAX(cost->calls, 1));
		}
		fprintf(writer->out, "%u %" PRIu64 "\n", cost->line,
			cost->weight);
	}
}

static void put_header(const struct selection *selection, FILE *out)
{
	const char *event = selection->event->timed ? "ns" : "count";

	fprintf(out,
		"# callgrind format\n"
		"version: 1\n"
		"creator: sprof " SPROF_VERSION "\n"
		"cmd: %s\n"
		"desc: Note: %s\n"
		"positions: line\n"
		"event: %s : %s (%s)\n"
		"events: %s\n"
		"summary: %" PRIu64 "\n",
		model_recording(selection->model, 0)->file,
		selection_has(selection, MODEL_HAS_CALL_COUNTS) ?
			"by call hooks" :
			"sampled, so the numbers of calls are not known",
		event, export_measure(selection), event, event,
		selection->weight);
}

static bool write_callgrind(const struct selection *selection,
			    const struct export_options *options, FILE *out,
			    GError **error)
{
	const struct model *model = selection->model;
	g_autofree const struct source_file **files = export_files(selection);
	g_autoptr(GArray) costs = array_of(struct cost);
	g_autofree uint32_t *depths = g_new0(uint32_t, model->functions->len);
	g_autofree uint32_t *labels = g_new0(uint32_t, model->frames->len);
	struct selection *calls =
		selection_has(selection, MODEL_HAS_CALL_COUNTS) ?
			selection_vary(selection, PROF_EVENT_CALLS, false,
				       NULL) :
			NULL;
	struct writer writer = { .model = model,
				 .out = out,
				 .files = files,
				 .costs = costs };

	pairs_init(&writer.sites);
	pairs_init(&writer.keys);
	for (size_t i = 0; i < NR_NAME_KINDS; i++)
		writer.names[i] = string_table();
	label_frames(&writer, selection, labels);
	if (calls)
		label_frames(&writer, calls, labels);
	writer.namesakes = find_namesakes(&writer, labels);
	writer.tree =
		calltree_create(selection, calltree_by_thread_name, labels);
	for (uint32_t i = 0; i < writer.tree->nr_groups; i++)
		add_group(&writer, i, depths);
	if (calls)
		add_calls(&writer, calls, labels);
	selection_destroy(calls);

	put_header(selection, out);
	put_costs(&writer);

	calltree_destroy(writer.tree);
	g_free(writer.namesakes);
	for (size_t i = 0; i < NR_NAME_KINDS; i++)
		g_hash_table_unref(writer.names[i]);
	pairs_deinit(&writer.keys);
	pairs_deinit(&writer.sites);
	return true;
}

const struct exporter callgrind_exporter = {
	.name = "callgrind",
	.write = write_callgrind,
};
