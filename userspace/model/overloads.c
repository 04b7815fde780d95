// SPDX-License-Identifier: GPL-2.0
#include "model/overloads.h"

#include "elf/demangle.h"

void overloads_init(struct overloads *overloads)
{
	overloads->noted = g_hash_table_new(NULL, NULL);
	overloads->signatures = g_hash_table_new(NULL, NULL);
}

void overloads_deinit(struct overloads *overloads)
{
	g_hash_table_unref(overloads->signatures);
	g_hash_table_unref(overloads->noted);
}

void overloads_note(struct overloads *overloads, const struct model *model,
		    const char *symbol)
{
	const char *name, *signature;
	void *known;

	if (!demangle_is_mangled(symbol) ||
	    !g_hash_table_add(overloads->noted, (char *)symbol))
		return;
	name = model_demangle(model, symbol, false);
	signature = model_demangle(model, symbol, true);
	if (g_hash_table_lookup_extended(overloads->signatures, name, NULL,
					 &known) &&
	    known != signature)
		signature = NULL;
	g_hash_table_insert(overloads->signatures, (char *)name,
			    (char *)signature);
}

const char *overloads_name(struct overloads *overloads,
			   const struct model *model, const char *symbol)
{
	const char *name = model_demangle(model, symbol, false);

	overloads_note(overloads, model, symbol);
	if (!demangle_is_mangled(symbol) ||
	    g_hash_table_lookup(overloads->signatures, name))
		return name;
	return model_demangle(model, symbol, true);
}
