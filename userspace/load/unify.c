// SPDX-License-Identifier: GPL-2.0
#include "load/passes.h"

/* By object: whether it is united with another of its path. The caller frees it. */
static bool *find_rebuilt(const struct model *model)
{
	g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
	bool *rebuilt = g_new0(bool, model->objects->len);

	for (size_t i = 1; i < model->objects->len; i++) {
		char *path = (char *)model_object(model, i)->path;
		bool *first = g_hash_table_lookup(firsts, path);

		if (model->recordings->len < 2 &&
		    model_object(model, i)->kind != PROF_OBJECT_ANON)
			continue;
		if (first)
			*first = rebuilt[i] = true;
		else
			g_hash_table_insert(firsts, path, &rebuilt[i]);
	}
	return rebuilt;
}

/* NULL if @number has no counterpart: an address means nothing in another build. */
static char *key_of(const struct model *model, const bool *rebuilt,
		    uint32_t number)
{
	const struct model_function *function = model_function(model, number);

	/* Copies of one function in the source may have several symbols. */
	if (function->kind == MODEL_FUNCTION_INLINED)
		return g_strdup_printf(
			"i %u %p %p",
			rebuilt[function->object] ? 0 : function->object,
			model_object(model, function->object)->path,
			model_plain_name(model, number));
	if (!rebuilt[function->object] || function->by_address ||
	    function->kind == MODEL_FUNCTION_UNNAMED)
		return NULL;
	return g_strdup_printf("%u %p %p %p", function->kind,
			       model_object(model, function->object)->path,
			       function->raw_symbol,
			       model_local_name(model, number));
}

/* @group holds the numbers of the functions that have one key. */
static void unite(void *key, void *group, void *context)
{
	g_autoptr(GHashTable) builds = g_hash_table_new(NULL, NULL);
	uint32_t first = GPOINTER_TO_UINT(((GSList *)group)->data);
	struct model *model = context;

	for (GSList *each = group; each; each = each->next) {
		uint32_t object =
			model_function(model, GPOINTER_TO_UINT(each->data))
				->object;

		if (!g_hash_table_add(builds, GUINT_TO_POINTER(object)) &&
		    !model_is_inlined(model, first))
			return;
	}
	for (GSList *each = group; each; each = each->next)
		model_function(model, GPOINTER_TO_UINT(each->data))->common =
			first;
}

void unify_builds(struct model *model)
{
	g_autoptr(GHashTable) groups = g_hash_table_new_full(
		g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_slist_free);
	g_autofree bool *rebuilt = find_rebuilt(model);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		g_autofree char *key = key_of(model, rebuilt, i);
		GSList *group = key ? g_hash_table_lookup(groups, key) : NULL;

		if (group)
			group->next = g_slist_prepend(group->next,
						      GUINT_TO_POINTER(i));
		else if (key)
			g_hash_table_insert(
				groups, g_steal_pointer(&key),
				g_slist_prepend(NULL, GUINT_TO_POINTER(i)));
	}
	g_hash_table_foreach(groups, unite, model);
}
