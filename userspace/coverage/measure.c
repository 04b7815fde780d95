// SPDX-License-Identifier: GPL-2.0
#include "coverage/measure.h"

#include "debuginfo/symbols.h"
#include "load/passes.h"
#include "model/builder.h"
#include "source/object_files.h"
#include "source/source.h"

static void clear_part(void *data)
{
	struct coverage_part *part = data;

	g_array_unref(part->blocks);
}

static void free_function(void *data)
{
	struct coverage_function *function = data;

	g_array_unref(function->parts);
	g_free(function);
}

struct coverage_function *coverage_get(struct coverage *coverage,
				       uint32_t function)
{
	struct coverage_function *found = g_hash_table_lookup(
		coverage->by_number, GUINT_TO_POINTER(function));

	if (found)
		return found;
	found = g_new0(struct coverage_function, 1);
	found->function = function;
	found->parts = array_of(struct coverage_part);
	g_array_set_clear_func(found->parts, clear_part);
	g_ptr_array_add(coverage->functions, found);
	g_hash_table_insert(coverage->by_number, GUINT_TO_POINTER(function),
			    found);
	return found;
}

struct coverage_part *coverage_get_part(struct coverage_function *whole,
					uint32_t function)
{
	struct coverage_part part = { .function = function };
	size_t place = function == whole->function ? 0 : whole->parts->len;

	for (size_t i = 0; i < whole->parts->len; i++)
		if (coverage_part(whole, i)->function == function)
			return coverage_part(whole, i);
	part.blocks = array_of(struct covered_block);
	g_array_insert_val(whole->parts, place, part);
	return coverage_part(whole, place);
}

bool coverage_find_builds(const struct model *model, const bool *used,
			  uint32_t builds[2])
{
	g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 1; i < model->objects->len; i++) {
		const struct model_object *object = model_object(model, i);

		if (!used[i] || object->kind == PROF_OBJECT_ANON)
			continue;
		builds[0] = intern_number(by_path, object->path, i);
		builds[1] = i;
		if (builds[0] != i)
			return true;
	}
	return false;
}

/* From its start to the number of each function of @object that is in use. */
static GHashTable *find_known(const struct model *model, uint32_t object)
{
	GHashTable *known = symbolize_index(model, object);

	/* An unnamed one counts only if no debug file has replaced it. */
	for (uint32_t i = 1; i < model->frames->len; i++) {
		uint32_t number = model_frame(model, i)->function;
		const struct model_function *function =
			model_function(model, number);

		if (function->object == object && function->start)
			g_hash_table_insert(known, (void *)function->start,
					    GUINT_TO_POINTER(number));
	}
	return known;
}

static uint32_t add_function(struct builder *builder, uint32_t object,
			     const struct symbols *symbols,
			     struct recorded_function found)
{
	struct recorded_function named = found;

	if (!*found.name && symbols &&
	    symbols_find(symbols, found.start, &named) &&
	    named.start == found.start) {
		found.name = named.name;
		found.file = named.file;
		found.folded = named.folded;
	}
	return symbolize_add(builder, object, &found);
}

static GArray *add_functions(struct model *model, uint32_t object,
			     const GArray *found)
{
	GArray *numbers = array_of(uint32_t);
	g_autoptr(GHashTable) known = find_known(model, object);
	struct symbols *symbols =
		object_symbols(model, object, !source_has_lines(model, object));
	struct builder builder;

	builder_init(&builder, model);
	for_each_item(const struct recorded_function, one, found) {
		uint32_t number = number_of(known, (void *)one->start);

		number = number ?:
				  add_function(&builder, object, symbols, *one);
		g_array_append_val(numbers, number);
	}
	builder_deinit(&builder);
	symbols_close(symbols);
	return numbers;
}

GArray *coverage_list_file(struct coverage *coverage, uint32_t object)
{
	struct model *model = coverage->model;
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) found = NULL;
	struct objfile *program = source_program(model, object, &error);

	if (program) {
		found = objfile_functions(program);
		return add_functions(model, object, found);
	}
	model_warn(model, "only the functions of %s that ran are listed: %s",
		   model_object(model, object)->name, error->message);
	source_take_problem(model, object);
	coverage->partial = true;
	return NULL;
}

static enum coverage_kind kind_of(const struct coverage_request *request)
{
	if (selection_has(request->selection, MODEL_HAS_CALL_COUNTS))
		return COVERAGE_CALLS;
	return !request->sampled && covered_by_any(request->model) ?
		       COVERAGE_BLOCKS :
		       COVERAGE_SAMPLES;
}

struct coverage *coverage_measure(const struct coverage_request *request,
				  GError **error)
{
	static typeof(coverage_fill_blocks) *const fill[] = {
		[COVERAGE_BLOCKS] = coverage_fill_blocks,
		[COVERAGE_SAMPLES] = coverage_fill_samples,
		[COVERAGE_CALLS] = coverage_fill_calls,
	};
	struct coverage *coverage = g_new(struct coverage, 1);

	*coverage = (struct coverage){
		.kind = kind_of(request),
		.model = request->model,
		.functions = g_ptr_array_new_with_free_func(free_function),
		.by_number = g_hash_table_new(NULL, NULL),
	};
	if (!fill[coverage->kind](coverage, request, error)) {
		coverage_free(coverage);
		return NULL;
	}
	/* The functions that did not run have joined the model. */
	drop_aliases(request->model);
	disambiguate_names(request->model, NAMING_SUMMED);
	return coverage;
}
