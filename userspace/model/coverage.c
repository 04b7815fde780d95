// SPDX-License-Identifier: GPL-2.0
#include "model/coverage.h"

#include "elf/sort.h"
#include "elf/symbols.h"
#include "model/build.h"
#include "model/coverage_fill.h"
#include "model/distinct.h"
#include "model/folded.h"
#include "model/recorded.h"
#include "model/source.h"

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
	found->parts = g_array_new(false, false, sizeof(struct coverage_part));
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
	part.blocks = g_array_new(false, false, sizeof(struct covered_block));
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
		builds[0] = GPOINTER_TO_UINT(
			g_hash_table_lookup(by_path, object->path));
		builds[1] = i;
		if (builds[0])
			return true;
		g_hash_table_insert(by_path, (char *)object->path,
				    GUINT_TO_POINTER(i));
	}
	return false;
}

/* From its start to the number of each function of @object that is in use. */
static GHashTable *find_known(const struct model *model, uint32_t object)
{
	GHashTable *known = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);

		if (function->object == object && function->start &&
		    function->kind == MODEL_FUNCTION_NAMED)
			g_hash_table_insert(known, (void *)function->start,
					    GUINT_TO_POINTER(i));
	}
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
	return builder_function(
		builder,
		*found.name ? MODEL_FUNCTION_NAMED : MODEL_FUNCTION_UNNAMED,
		&(struct prof_function){ object, found.size, found.start,
					 found.name, found.file, found.folded,
					 0 });
}

static GArray *add_functions(struct model *model, uint32_t object,
			     char *const *places, const GArray *found)
{
	GArray *numbers = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) known = find_known(model, object);
	struct symbols *symbols = recorded_symbols(
		model, object, places, !source_has_lines(model, object));
	struct builder builder;

	builder_init(&builder, model);
	for (size_t i = 0; i < found->len; i++) {
		struct recorded_function one =
			g_array_index(found, struct recorded_function, i);
		uint32_t number = GPOINTER_TO_UINT(
			g_hash_table_lookup(known, (void *)one.start));

		number = number ?: add_function(&builder, object, symbols, one);
		g_array_append_val(numbers, number);
	}
	builder_deinit(&builder);
	symbols_close(symbols);
	return numbers;
}

GArray *coverage_list_file(struct coverage *coverage, uint32_t object,
			   char *const *places)
{
	struct model *model = coverage->model;
	g_autoptr(GError) error = NULL;
	g_autoptr(GArray) found = NULL;
	struct program *program = source_program(model, object, &error);

	if (program) {
		found = program_functions(program);
		return add_functions(model, object, places, found);
	}
	model_warn(model, "only the functions of %s that ran are listed: %s",
		   model_object(model, object)->name, error->message);
	source_take_problem(model, object);
	coverage->partial = true;
	return NULL;
}

static enum coverage_kind kind_of(const struct coverage_request *request)
{
	if (model_is_hooked(request->selection->event))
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
	folded_check(request->model, request->places);
	distinct_name(request->model, DISTINCT_SUMMED);
	return coverage;
}

void coverage_free(struct coverage *coverage)
{
	g_hash_table_unref(coverage->by_number);
	g_ptr_array_unref(coverage->functions);
	g_free(coverage);
}

void coverage_count_blocks(const struct coverage_function *function,
			   struct coverage_counts *counts)
{
	for (size_t i = 0; i < function->parts->len; i++) {
		const struct coverage_part *part = coverage_part(function, i);

		for (size_t j = 0; j < part->blocks->len; j++)
			counts->of[coverage_block(part, j)->state]++;
	}
}

void coverage_count_doubts(const struct coverage_function *function,
			   uint64_t counts[COVERED_DOUBT_LIMIT])
{
	for (size_t i = 0; i < function->parts->len; i++) {
		const struct coverage_part *part = coverage_part(function, i);

		for (size_t j = 0; j < part->blocks->len; j++)
			counts[coverage_block(part, j)->doubt]++;
	}
}

const struct covered_block *coverage_block_in(const struct coverage_part *part,
					      uint64_t start, uint64_t end)
{
	const struct covered_block *best = NULL;

	for (size_t i = array_rank(part->blocks, end - 1);
	     i-- && coverage_block(part, i)->end > start;)
		if (!best || coverage_block(part, i)->state > best->state)
			best = coverage_block(part, i);
	return best;
}
