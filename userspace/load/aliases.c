// SPDX-License-Identifier: GPL-2.0
/* Tells aliases of one function from functions that the linker folded. */
#include "debuginfo/lines.h"
#include "elf/demangle.h"
#include "load/passes.h"
#include "model/icf.h"
#include "source/object_files.h"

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

static void check_object(struct model *model, uint32_t object)
{
	struct lines *lines = object_lines(model, object, true, NULL);
	GHashTable *definitions;

	if (!lines)
		return;
	definitions = lines_definitions(lines);
	for (uint32_t i = 1; i < model->functions->len; i++) {
		struct model_function *function = model_function(model, i);
		g_auto(GStrv) symbols = NULL;

		if (function->object != object || !function->raw_folded)
			continue;
		symbols = icf_symbols(model, i);
		/* With none defined, the code has no debug information. */
		if (count_defined(symbols, definitions) == 1)
			function->raw_folded = NULL;
	}
	g_hash_table_unref(definitions);
	lines_close(lines);
}

void drop_aliases(struct model *model)
{
	g_autofree bool *doubtful = g_new0(bool, model->objects->len);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const struct model_function *function =
			model_function(model, i);
		g_auto(GStrv) symbols =
			function->raw_folded ? icf_symbols(model, i) : NULL;

		doubtful[function->object] |= symbols &&
					      may_have_aliases(symbols);
	}
	for (uint32_t i = 1; i < model->objects->len; i++)
		if (doubtful[i])
			check_object(model, i);
}
