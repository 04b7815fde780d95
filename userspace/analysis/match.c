// SPDX-License-Identifier: GPL-2.0
/*
 * Pairs up the functions of two builds, by name and object. What a rebuild
 * changes must not look like one function gone and another new:
 *
 * - clones, such as "f.isra.0" and "f.cold", count as "f";
 * - objects whose name only one side has, such as app-old and app-new, are one;
 * - in a build that only one side has, code without names is one function.
 */
#include "analysis/runs.h"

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
	return number_of(presence->object_names, name);
}

static void find_presence(struct presence *presence,
			  const struct selection *selection,
			  const struct runs *runs)
{
	const struct model *model = selection->model;

	for (size_t i = 0; i < selection->count; i++) {
		const struct model_sample *sample = selection->picks[i].sample;

		presence->functions[model_leaf(model, sample->stack)] |=
			1U
			<< runs->all[runs->of_recording[sample->attr->recording]]
				   .side;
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

	if (model_is_unnamed(model, number) &&
	    presence->objects[function->object] != BOTH_SIDES)
		return model_text(model, MATCH_UNNAMED);
	return model_format(model, "%s%s", model_origin_name(model, number),
			    model_is_inlined(model, number) ? MODEL_INLINED :
							      "");
}

uint32_t *match_functions(const struct selection *selection,
			  const struct runs *runs, GArray *matches)
{
	const struct model *model = selection->model;
	g_autofree uint8_t *functions = g_new0(uint8_t, model->functions->len);
	g_autofree uint8_t *objects = g_new0(uint8_t, model->objects->len);
	g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) known = string_table();
	struct presence presence = { functions, objects, names };
	uint32_t *indices = g_new0(uint32_t, model->functions->len);

	find_presence(&presence, selection, runs);
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct match match;
		bool shared;
		char *key;

		if (!functions[i])
			continue;
		match.function = lasting_name(model, &presence, i);
		match.object = model_object_name(model, i);
		shared = sides_of_name(&presence, match.object) == BOTH_SIDES;
		key = g_strdup_printf("%p %p", match.function,
				      shared ? match.object : NULL);
		indices[i] = intern_number(known, key, matches->len + 1) - 1;
		if (indices[i] == matches->len ||
		    functions[i] & 1U << SIDE_AFTER)
			*(struct match *)array_slot(matches, indices[i]) =
				match;
	}
	return indices;
}
