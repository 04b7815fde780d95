// SPDX-License-Identifier: GPL-2.0
#include "load/passes.h"

#include "elf/demangle.h"
#include "model/builder.h"
#include "query/filter.h"
#include "source/source.h"

/* The frames that take one frame's place, outermost first. */
struct run {
	uint32_t first;
	uint32_t count;
};

struct inliner {
	struct model *model;
	struct builder builder;
	GHashTable *functions; /* by the address of a step's symbol */
	GHashTable *files; /* by the address of a step's path */
	struct run *runs; /* by original frame */
};

/* "L" before a name's length marks internal linkage. A false match is harmless. */
static bool may_be_static(const char *symbol)
{
	for (const char *at = symbol; (at = strchr(at, 'L')); at++)
		if (g_ascii_isdigit(at[1]))
			return true;
	return strstr(symbol, "_GLOBAL__N");
}

/*
 * The file that tells @step from other functions of its name, or NULL. A mangled
 * symbol needs none, unless it is static or in an anonymous namespace.
 */
static const char *file_of(struct inliner *inliner,
			   const struct source_step *step)
{
	const char *symbol = step->raw_symbol, *raw = step->raw_declared_in;
	g_autofree char *plain = NULL;
	const char *file;

	if (!raw || (demangle_is_mangled(symbol) && !may_be_static(symbol)))
		return NULL;
	file = g_hash_table_lookup(inliner->files, raw);
	if (file)
		return file;
	plain = g_canonicalize_filename(raw, "/");
	file = model_text(inliner->model, plain + (*raw != '/'));
	g_hash_table_insert(inliner->files, (char *)raw, (char *)file);
	return file;
}

static uint32_t inlined_function(struct inliner *inliner, uint32_t object,
				 const struct source_step *step)
{
	uint32_t number = number_of(inliner->functions, step->raw_symbol);
	const struct model_function *last =
		model_function(inliner->model, number);
	const char *file = file_of(inliner, step);
	uint32_t line = file ? step->declared : 0;

	if (last->object == object && last->declared_in == file &&
	    last->declared == line)
		return number;

	number = builder_inlined(&inliner->builder, object, step->raw_symbol,
				 file, line);
	g_hash_table_insert(inliner->functions, (char *)step->raw_symbol,
			    GUINT_TO_POINTER(number));
	return number;
}

/* Notes the declaration, so that a function and its inlined copies get one name. */
static void place_function(struct inliner *inliner, uint32_t number,
			   const struct source_step *step)
{
	struct model_function *function =
		model_function(inliner->model, number);

	if (step && !function->declared_in) {
		function->declared_in = file_of(inliner, step);
		function->declared = step->declared;
	}
}

void locate_static_functions(struct model *model)
{
	g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) firsts = string_table();
	struct inliner inliner = { .model = model, .files = files };

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);
		uint32_t first;

		if (function->kind != MODEL_FUNCTION_NAMED || !function->file)
			continue;
		first = intern_number(
			firsts,
			g_strdup_printf("%u %p %p", function->object,
					function->raw_symbol, function->file),
			i);
		if (first == i)
			continue;
		place_function(&inliner, first, source_entry(model, first));
		place_function(&inliner, i, source_entry(model, i));
	}
}

static struct run split_frame(struct inliner *inliner, uint32_t frame)
{
	struct model *model = inliner->model;
	struct prof_frame copy = *model_frame(model, frame);
	const struct source_step *steps;
	struct run run = { model->frames->len,
			   source_chain(model, frame, &steps) };

	if (run.count)
		place_function(inliner, copy.function, &steps[run.count - 1]);
	if (run.count < 2)
		return (struct run){ frame, 1 };

	for (size_t i = run.count; i--;) {
		if (i < run.count - 1)
			copy.function = inlined_function(inliner, copy.object,
							 &steps[i]);
		source_narrow(model, model->frames->len, frame, i);
		g_array_append_val(model->frames, copy);
	}
	return run;
}

static struct run run_of(struct inliner *inliner, uint32_t frame)
{
	if (!inliner->runs[frame].count)
		inliner->runs[frame] = split_frame(inliner, frame);
	return inliner->runs[frame];
}

void expand_inlined_calls(struct model *model, const struct filter *filter)
{
	g_autoptr(GHashTable) functions = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
	g_autofree struct run *runs = g_new0(struct run, model->frames->len);
	g_autofree uint32_t *moved = g_new0(uint32_t, model->stacks->len);
	/* The others may be in binaries that nobody has asked about. */
	g_autofree uint32_t *wanted = filter_count_stacks(model, filter);
	g_autoptr(GArray) old = g_array_copy(model->stacks);
	struct inliner inliner = { .model = model,
				   .functions = functions,
				   .files = files,
				   .runs = runs };

	builder_init(&inliner.builder, model);
	g_array_set_size(model->stacks, 1);
	for (size_t i = 1; i < old->len; i++) {
		struct model_stack row =
			g_array_index(old, struct model_stack, i);
		struct run run = wanted[i] ? run_of(&inliner, row.frame) :
					     (struct run){ row.frame, 1 };

		moved[i] = moved[row.parent];
		for (uint32_t j = 0; j < run.count; j++) {
			row = (struct model_stack){ moved[i], run.first + j };
			moved[i] =
				g_array_append_val(model->stacks, row)->len - 1;
		}
	}
	for (size_t i = 0; i < model->samples->len; i++)
		model_sample(model, i)->stack =
			moved[model_sample(model, i)->stack];
	builder_deinit(&inliner.builder);
	model->inlined = true;
}
