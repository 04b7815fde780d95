// SPDX-License-Identifier: GPL-2.0
#include "model/symbolize.h"

#include <unistd.h>

#include "elf/servers.h"
#include "elf/symbols.h"
#include "model/build.h"
#include "model/reach.h"
#include "model/recorded.h"
#include "model/source.h"

struct lack {
	GArray *frames; /* the numbers of an object's unnamed ones, or NULL */
	uint64_t samples; /* that have any */
};

static bool is_unnamed(const struct model *model, uint32_t frame)
{
	enum model_function_kind kind =
		model_function(model, model_frame(model, frame)->function)->kind;

	return kind == MODEL_FUNCTION_UNNAMED || kind == MODEL_FUNCTION_UNKNOWN;
}

/* By object. */
static struct lack *find_lacks(const struct model *model, uint32_t first)
{
	struct lack *lacks = g_new0(struct lack, model->objects->len);

	for (uint32_t i = MAX(first, 1); i < model->frames->len; i++) {
		struct lack *lack = &lacks[model_frame(model, i)->object];

		if (!is_unnamed(model, i))
			continue;
		if (!lack->frames)
			lack->frames = g_array_new(false, false, sizeof(i));
		g_array_append_val(lack->frames, i);
	}
	return lacks;
}

/* A sample counts each time its stack enters an object's unnamed code. */
static uint64_t weigh_lacks(const struct model *model,
			    const struct filter *filter, struct lack *lacks)
{
	g_autofree uint32_t *reach = reach_stacks(model, filter);
	g_autofree uint32_t *objects = g_new0(uint32_t, model->stacks->len);

	for (uint32_t i = 1; i < model->stacks->len; i++) {
		const struct model_stack *stack = model_stack(model, i);

		if (!is_unnamed(model, stack->frame))
			continue;
		objects[i] = model_frame(model, stack->frame)->object;
		if (objects[i] != objects[stack->parent])
			lacks[objects[i]].samples += reach[i];
	}
	return reach[0];
}

/* From its start to the number of each function that has a name already. */
static GHashTable *named_functions(const struct model *model, uint32_t object)
{
	GHashTable *named = g_hash_table_new(NULL, NULL);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);

		if (function->object == object && function->size &&
		    function->kind == MODEL_FUNCTION_NAMED)
			g_hash_table_insert(named, (void *)function->start,
					    GUINT_TO_POINTER(i));
	}
	return named;
}

static void name_frame(struct builder *builder, const struct symbols *symbols,
		       GHashTable *named, struct prof_frame *frame)
{
	struct recorded_function found = {
		.start = model_function(builder->model, frame->function)->start
	};

	if (!symbols_find(symbols, source_address(frame), &found))
		return;
	frame->function = GPOINTER_TO_UINT(
		g_hash_table_lookup(named, (void *)found.start));
	if (!frame->function)
		frame->function = builder_function(
			builder, MODEL_FUNCTION_NAMED,
			&(struct prof_function){ .object = frame->object,
						 .size = found.size,
						 .start = found.start,
						 .name = found.name,
						 .file = found.file,
						 .folded = found.folded });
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
			char *const *places, unsigned int flags, GArray *frames)
{
	struct model *model = builder->model;
	struct symbols *symbols =
		recorded_symbols(model, object, places, flags);
	g_autoptr(GHashTable) named = NULL;

	if (!symbols)
		return;
	add_details(builder, object, symbols);
	named = named_functions(model, object);
	for (size_t i = 0; i < frames->len; i++)
		name_frame(builder, symbols, named,
			   model_frame(model,
				       g_array_index(frames, uint32_t, i)));
	model_object(model, object)->flags |= PROF_OBJECT_SYMTAB;
	symbols_close(symbols);
}

/* Frees @lacks. Servers are asked about those with at least @least samples. */
static void name_objects(struct model *model, char *const *places,
			 struct lack *lacks, uint64_t least, unsigned int flags)
{
	struct builder builder;

	builder_init(&builder, model);
	for (uint32_t i = 1; i < model->objects->len; i++) {
		if (!lacks[i].frames)
			continue;
		name_object(&builder, i, places,
			    flags | (lacks[i].samples < least ?
					     RECORDED_OFFLINE :
					     0),
			    lacks[i].frames);
		g_array_unref(lacks[i].frames);
	}
	builder_deinit(&builder);
	g_free(lacks);
}

/* By object: whether it has two functions of one symbol, with no file for either. */
static bool *find_namesakes(const struct model *model)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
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
static void add_files(struct model *model, char *const *places)
{
	g_autofree bool *objects = find_namesakes(model);
	struct builder builder;

	builder_init(&builder, model);
	for (uint32_t i = 1; i < model->objects->len; i++) {
		struct symbols *symbols =
			objects[i] ?
				recorded_symbols(model, i, places,
						 RECORDED_OFFLINE |
							 RECORDED_ANY_SYMBOLS) :
				NULL;

		if (symbols)
			add_details(&builder, i, symbols);
		symbols_close(symbols);
	}
	builder_deinit(&builder);
}

void symbolize_model(struct model *model, char *const *places,
		     const struct filter *filter)
{
	struct lack *lacks = find_lacks(model, 1);
	uint64_t all = servers_exist() ? weigh_lacks(model, filter, lacks) : 0;

	name_objects(model, places, lacks,
		     MAX(all * RECORDED_FETCH_PERCENT / 100, 1), 0);
	add_files(model, places);
}

void symbolize_frames(struct model *model, char *const *places, uint32_t first)
{
	name_objects(model, places, find_lacks(model, first), UINT64_MAX,
		     geteuid() ? 0 : RECORDED_WARY);
}
