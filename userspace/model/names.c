// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"

#include "elf/demangle.h"

static bool is_called(const char *pattern, const char *name)
{
	size_t length = demangle_original_length(name);

	return g_pattern_match_simple(pattern, name) ||
	       (strlen(pattern) == length && g_str_has_prefix(name, pattern));
}

/* A user may type a name as it is, or paste it as it was shown. */
static void match(const struct model *model, const char *raw, bool loosely,
		  GArray *found)
{
	const char *shown = model_text(model, raw);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const char *name = model_plain_name(model, i);
		g_autofree char *last = loosely ? names_unqualified(name) :
						  NULL;

		if (is_called(shown, last ?: name) ||
		    !strcmp(raw, model_function_name(model, i)) ||
		    (*raw &&
		     !strcmp(raw, model_function(model, i)->raw_symbol)))
			g_array_append_val(found, i);
	}
}

static void fail_to_find(const struct model *model, const char *pattern,
			 GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *advice = NULL;

	if (!error)
		return;

	for (uint32_t i = 1; i < model->functions->len; i++)
		g_ptr_array_add(names, (char *)model_plain_name(model, i));
	advice = names_suggest(pattern, names);
	fail(error, "no sampled function is called '%s'%s%s",
	     model_text(model, pattern), advice,
	     *advice || model->inlined ? "" :
					 "; if it was inlined, add --inline");
}

GArray *names_find_functions(const struct model *model, const char *pattern,
			     GError **error)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));

	match(model, pattern, false, found);
	if (!found->len)
		match(model, pattern, true, found);
	if (found->len)
		return g_steal_pointer(&found);

	fail_to_find(model, pattern, error);
	return NULL;
}

bool names_mark_code(const struct model *model, const char *pattern,
		     bool *marks, GError **error)
{
	g_autoptr(GArray) found = names_find_functions(model, pattern, NULL);
	const char *shown = model_text(model, pattern);
	bool any = found;

	for (size_t i = 0; found && i < found->len; i++)
		marks[g_array_index(found, uint32_t, i)] = true;
	/* "app*" means the functions so called, and not all of the program app. */
	for (uint32_t i = 1; !found && i < model->functions->len; i++)
		if (g_pattern_match_simple(shown, model_object_name(model, i)))
			any = marks[i] = true;
	if (!any)
		fail_to_find(model, pattern, error);
	return any;
}
