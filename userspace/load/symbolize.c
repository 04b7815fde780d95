// SPDX-License-Identifier: GPL-2.0
#include "load/passes.h"

#include <unistd.h>

#include "debuginfo/servers.h"
#include "debuginfo/symbols.h"
#include "model/builder.h"
#include "query/filter.h"
#include "source/object_files.h"
#include "source/source.h"

struct unnamed {
	GArray *frames; /* the numbers of an object's unnamed ones, or NULL */
	uint64_t samples; /* that have any */
};

/* By object. */
static struct unnamed *find_unnamed(const struct model *model, uint32_t first)
{
	struct unnamed *unnamed_by_object =
		g_new0(struct unnamed, model->objects->len);

	for (uint32_t i = MAX(first, 1); i < model->frames->len; i++) {
		struct unnamed *unnamed =
			&unnamed_by_object[model_frame(model, i)->object];

		if (!model_is_unnamed(model, model_frame(model, i)->function))
			continue;
		if (!unnamed->frames)
			unnamed->frames = array_of(i);
		g_array_append_val(unnamed->frames, i);
	}
	return unnamed_by_object;
}

/* A sample counts each time its stack enters an object's unnamed code. */
static uint64_t weigh_unnamed(const struct model *model,
			      const struct filter *filter,
			      struct unnamed *unnamed_by_object)
{
	g_autofree uint32_t *counts = filter_count_stacks(model, filter);
	g_autofree uint32_t *objects = g_new0(uint32_t, model->stacks->len);

	for (uint32_t i = 1; i < model->stacks->len; i++) {
		const struct model_stack *stack = model_stack(model, i);

		if (!model_is_unnamed(model, model_leaf(model, i)))
			continue;
		objects[i] = model_frame(model, stack->frame)->object;
		if (objects[i] != objects[stack->parent])
			unnamed_by_object[objects[i]].samples += counts[i];
	}
	return counts[0];
}

GHashTable *symbolize_index(const struct model *model, uint32_t object)
{
	GHashTable *named = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);

		if (function->object == object &&
		    (function->start || function->size) &&
		    function->kind == MODEL_FUNCTION_NAMED)
			g_hash_table_insert(named, (void *)function->start,
					    GUINT_TO_POINTER(i));
	}
	return named;
}

uint32_t symbolize_add(struct builder *builder, uint32_t object,
		       const struct recorded_function *found)
{
	struct prof_function row = {
		.object = object,
		.size = found->size,
		.start = found->start,
		.name = found->name,
		.file = found->file,
		.folded = found->folded,
	};

	return builder_function(builder,
				*row.name ? MODEL_FUNCTION_NAMED :
					    MODEL_FUNCTION_UNNAMED,
				&row);
}

static void name_frame(struct builder *builder, const struct symbols *symbols,
		       GHashTable *named, struct prof_frame *frame)
{
	struct recorded_function found = {
		.start = model_function(builder->model, frame->function)->start
	};

	if (symbols_find(symbols, source_address(frame), &found))
		frame->function =
			number_of(named, (void *)found.start) ?:
				symbolize_add(builder, frame->object, &found);
}

/* Exported symbols name no files, and may leave out what was folded with them. */
static void add_details(struct builder *builder, uint32_t object,
			const struct symbols *symbols)
{
	const struct model *model = builder->model;

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);
		struct recorded_function found = {};
		g_autofree char *folded = NULL;

		if (function->object != object || !function->size ||
		    function->kind != MODEL_FUNCTION_NAMED ||
		    !symbols_find(symbols, function->start, &found) ||
		    found.start != function->start)
			continue;
		if (*found.folded)
			folded =
				g_strjoin("\n", found.name, found.folded, NULL);
		builder_add_details(builder, i, found.file, folded);
	}
}

static void name_object(struct builder *builder, uint32_t object,
			unsigned int flags, GArray *frames)
{
	struct model *model = builder->model;
	struct symbols *symbols = object_symbols(model, object, flags);
	g_autoptr(GHashTable) named = NULL;

	if (!symbols)
		return;
	add_details(builder, object, symbols);
	named = symbolize_index(model, object);
	for (size_t i = 0; i < frames->len; i++)
		name_frame(builder, symbols, named,
			   model_frame(model,
				       g_array_index(frames, uint32_t, i)));
	model_object(model, object)->flags |= PROF_OBJECT_SYMTAB;
	symbols_close(symbols);
}

/* Frees @unnamed_by_object. Servers are asked about those with at least @least samples. */
static void name_objects(struct model *model, struct unnamed *unnamed_by_object,
			 uint64_t least, unsigned int flags)
{
	struct builder builder;

	builder_init(&builder, model);
	for (uint32_t i = 1; i < model->objects->len; i++) {
		if (!unnamed_by_object[i].frames)
			continue;
		name_object(&builder, i,
			    flags | (unnamed_by_object[i].samples < least ?
					     OBJECT_OFFLINE :
					     0),
			    unnamed_by_object[i].frames);
		g_array_unref(unnamed_by_object[i].frames);
	}
	builder_deinit(&builder);
	g_free(unnamed_by_object);
}

/* By object: whether it has two functions of one symbol, with no file for either. */
static bool *find_namesakes(const struct model *model)
{
	g_autoptr(GHashTable) seen = string_table();
	bool *objects = g_new0(bool, model->objects->len);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);

		if (function->kind == MODEL_FUNCTION_NAMED && function->start &&
		    !function->file)
			objects[function->object] |= !g_hash_table_add(
				seen, g_strdup_printf("%u %p", function->object,
						      function->raw_symbol));
	}
	return objects;
}

/* Call profiles, and those of release 0.1, lack the files of static functions. */
static void add_files(struct model *model)
{
	g_autofree bool *objects = find_namesakes(model);
	struct builder builder;

	builder_init(&builder, model);
	for (uint32_t i = 1; i < model->objects->len; i++) {
		struct symbols *symbols =
			objects[i] ?
				object_symbols(model, i,
					       OBJECT_OFFLINE |
						       OBJECT_ANY_SYMBOLS) :
				NULL;

		if (symbols)
			add_details(&builder, i, symbols);
		symbols_close(symbols);
	}
	builder_deinit(&builder);
}

void symbolize_model(struct model *model, const struct filter *filter)
{
	struct unnamed *unnamed_by_object = find_unnamed(model, 1);
	uint64_t all = servers_exist() ?
			       weigh_unnamed(model, filter, unnamed_by_object) :
			       0;

	name_objects(model, unnamed_by_object,
		     MAX(all * OBJECT_FETCH_PERCENT / 100, 1), 0);
	add_files(model);
}

void symbolize_frames(struct model *model, uint32_t first)
{
	name_objects(model, find_unnamed(model, first), UINT64_MAX,
		     geteuid() ? 0 : OBJECT_UNTRUSTED);
}
