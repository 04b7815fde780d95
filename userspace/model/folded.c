// SPDX-License-Identifier: GPL-2.0
#include "model/folded.h"

#include "elf/demangle.h"
#include "elf/lines.h"
#include "model/recorded.h"

bool folded_is_partial(const struct model *model, uint32_t function)
{
	return g_str_has_suffix(
		model_function(model, function)->raw_folded ?: "", "...");
}

GStrv folded_symbols(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);
	g_autoptr(GStrvBuilder) symbols = g_strv_builder_new();
	g_autoptr(GHashTable) seen = NULL;
	g_auto(GStrv) others = NULL;

	g_strv_builder_add(symbols, function->raw_symbol);
	if (!function->raw_folded)
		return g_strv_builder_end(symbols);

	/* A constructor has two symbols, and so has one that was folded in. */
	seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_hash_table_add(seen, demangle_overload(function->raw_symbol));
	others = g_strsplit(function->raw_folded, "\n", -1);
	for (char **other = others; *other; other++)
		if (g_hash_table_add(seen, demangle_overload(*other)))
			g_strv_builder_add(symbols, *other);
	return g_strv_builder_end(symbols);
}

/* Mangled symbols that differ are always of different functions. */
static bool may_have_aliases(char *const *symbols)
{
	size_t mangled = 0;

	for (char *const *symbol = symbols; *symbol; symbol++)
		mangled += demangle_is_mangled(*symbol);
	return mangled < 2 && symbols[1];
}

static size_t count_defined(char *const *symbols, GHashTable *definitions)
{
	size_t count = 0;

	for (; *symbols; symbols++) {
		g_autofree char *name =
			g_strndup(*symbols, demangle_original_length(*symbols));

		count += demangle_is_mangled(name) ||
			 g_hash_table_contains(definitions, name);
	}
	return count;
}

static void check_object(struct model *model, uint32_t object,
			 char *const *places)
{
	struct lines *lines = recorded_lines(model, object, places, true, NULL);
	GHashTable *definitions;

	if (!lines)
		return;
	definitions = lines_definitions(lines);
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct model_function *function = model_function(model, i);
		g_auto(GStrv) symbols = NULL;

		if (function->object != object || !function->raw_folded)
			continue;
		symbols = folded_symbols(model, i);
		/* With none defined, the code has no debug information. */
		if (count_defined(symbols, definitions) == 1)
			function->raw_folded = NULL;
	}
	g_hash_table_unref(definitions);
	lines_close(lines);
}

void folded_check(struct model *model, char *const *places)
{
	g_autofree bool *doubtful = g_new0(bool, model->objects->len);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);
		g_auto(GStrv) symbols =
			function->raw_folded ? folded_symbols(model, i) : NULL;

		doubtful[function->object] |= symbols &&
					      may_have_aliases(symbols);
	}
	for (uint32_t i = 1; i < model->objects->len; i++)
		if (doubtful[i])
			check_object(model, i, places);
}
