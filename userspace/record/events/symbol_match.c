// SPDX-License-Identifier: GPL-2.0
#include "record/events/probe.h"

#include "base/text.h"
#include "elf/demangle.h"

#define CLONES_SHOWN 4

void symbol_match_init(struct symbol_match *symbols, const char *wanted)
{
	*symbols = (struct symbol_match){ wanted, g_ptr_array_new(),
					  g_ptr_array_new() };
}

void symbol_match_deinit(struct symbol_match *symbols)
{
	g_ptr_array_unref(symbols->others);
	g_ptr_array_unref(symbols->clones);
}

bool symbol_match_offer(struct symbol_match *symbols, const char *name)
{
	const char *wanted = symbols->wanted;
	GPtrArray *clones = symbols->clones;

	if (!strcmp(name, wanted))
		return true;
	/* Nothing calls these: a rare branch, and the padding before a function. */
	if (strstr(name, ".cold") || g_str_has_prefix(name, "__pfx_"))
		return false;
	if (!g_str_has_prefix(name, wanted) ||
	    demangle_original_length(name) != strlen(wanted))
		g_ptr_array_add(symbols->others, (char *)name);
	else if (clones->len <= CLONES_SHOWN &&
		 !g_ptr_array_find_with_equal_func(clones, name, g_str_equal,
						   NULL))
		g_ptr_array_add(clones, (char *)name);
	return false;
}

static void append_clones(GString *text, const GPtrArray *clones)
{
	for (guint i = 0; i < MIN(clones->len, CLONES_SHOWN); i++)
		g_string_append_printf(text, "%s'%s'", i ? ", " : "",
				       (char *)clones->pdata[i]);
	if (clones->len > CLONES_SHOWN)
		g_string_append(text, " and more");
}

char *symbol_match_advice(const struct symbol_match *symbols)
{
	GString *text;

	if (!symbols->clones->len)
		return names_suggest(symbols->wanted, symbols->others);
	text = g_string_new("; probe what the compiler made of it: ");
	append_clones(text, symbols->clones);
	return g_string_free(text, false);
}

char *symbol_match_caveat(const struct symbol_match *symbols,
			  unsigned int count)
{
	GString *text = g_string_new(NULL);

	if (count > 1)
		g_string_printf(text,
				"%u functions are called '%s', and all count",
				count, symbols->wanted);
	if (symbols->clones->len) {
		g_string_append_printf(
			text,
			"%ssome calls of '%s' may go uncounted to what the compiler made of it: ",
			text->len ? "; " : "", symbols->wanted);
		append_clones(text, symbols->clones);
	}
	return g_string_free(text, !text->len);
}
