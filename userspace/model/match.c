// SPDX-License-Identifier: GPL-2.0
#include "model/match.h"

#define BOTH_SIDES (1U << SIDE_BEFORE | 1U << SIDE_AFTER)

/* Sets of sides. */
struct presence {
	uint8_t *functions;
	uint8_t *objects;
	GHashTable *object_names;
};

static unsigned int sides_of_name(const struct presence *presence,
				  const char *name)
{
	return GPOINTER_TO_UINT(
		g_hash_table_lookup(presence->object_names, name));
}

static void survey(struct presence *presence, const struct selection *selection,
		   const struct runs *runs)
{
	const struct model *model = selection->model;

	for (size_t i = 0; i < selection->count; i++) {
		const struct model_sample *sample = selection->picks[i].sample;

		presence->functions[model_leaf(model, sample->stack)] |=
			1U
			<< runs->all[runs->of_recording[sample->recording]].side;
	}
	for (uint32_t i = 1; i < model->functions->len; i++) {
		const char *name = model_object_name(model, i);
		unsigned int sides = presence->functions[i];

		presence->objects[model_function(model, i)->object] |= sides;
		sides |= sides_of_name(presence, name);
		g_hash_table_insert(presence->object_names, (char *)name,
				    GUINT_TO_POINTER(sides));
	}
}

static const char *lasting_name(const struct model *model,
				const struct presence *presence,
				uint32_t number)
{
	const struct model_function *function = model_function(model, number);
	g_autofree char *name = NULL;

	if ((function->kind == MODEL_FUNCTION_UNNAMED ||
	     function->kind == MODEL_FUNCTION_UNKNOWN) &&
	    presence->objects[function->object] != BOTH_SIDES)
		name = g_strdup(MATCH_UNNAMED);
	else
		name = g_strconcat(
			model_origin_name(model, number),
			model_is_inlined(model, number) ? MODEL_INLINED : "",
			NULL);
	return g_string_chunk_insert_const(model->strings, name);
}

uint32_t *match_functions(const struct selection *selection,
			  const struct runs *runs, GArray *matches)
{
	const struct model *model = selection->model;
	g_autofree uint8_t *functions = g_new0(uint8_t, model->functions->len);
	g_autofree uint8_t *objects = g_new0(uint8_t, model->objects->len);
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) known =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct presence presence = { functions, objects, names };
	uint32_t *indices = g_new0(uint32_t, model->functions->len);

	survey(&presence, selection, runs);
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct match match;
		bool shared;
		void *index;
		char *key;

		if (!functions[i])
			continue;
		match.function = lasting_name(model, &presence, i);
		match.object = model_object_name(model, i);
		shared = sides_of_name(&presence, match.object) == BOTH_SIDES;
		key = g_strdup_printf("%p %p", match.function,
				      shared ? match.object : NULL);
		if (!g_hash_table_lookup_extended(known, key, NULL, &index)) {
			index = GUINT_TO_POINTER(matches->len);
			g_array_append_val(matches, match);
		}
		g_hash_table_insert(known, key, index);
		indices[i] = GPOINTER_TO_UINT(index);
		if (functions[i] & 1U << SIDE_AFTER)
			g_array_index(matches, struct match, indices[i]) =
				match;
	}
	return indices;
}
