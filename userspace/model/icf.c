// SPDX-License-Identifier: GPL-2.0
#include "model/icf.h"

#include "elf/demangle.h"

bool icf_is_partial(const struct model *model, uint32_t function)
{
	return g_str_has_suffix(
		model_function(model, function)->raw_folded ?: "", "...");
}

GStrv icf_symbols(const struct model *model, uint32_t number)
{
	const struct model_function *function = model_function(model, number);
	g_autoptr(GStrvBuilder) symbols = g_strv_builder_new();
	g_autoptr(GHashTable) seen = NULL;
	g_auto(GStrv) others = NULL;

	g_strv_builder_add(symbols, function->raw_symbol);
	if (!function->raw_folded)
		return g_strv_builder_end(symbols);

	/* A constructor has two symbols, and so has one that was folded in. */
	seen = string_table();
	g_hash_table_add(seen, demangle_overload(function->raw_symbol));
	others = g_strsplit(function->raw_folded, "\n", -1);
	for (char **other = others; *other; other++)
		if (g_hash_table_add(seen, demangle_overload(*other)))
			g_strv_builder_add(symbols, *other);
	return g_strv_builder_end(symbols);
}
