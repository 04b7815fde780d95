// SPDX-License-Identifier: GPL-2.0
#include "record/namesakes.h"

#include "base/spelling.h"
#include "elf/demangle.h"

#define CLONES_SHOWN 4

void namesakes_init(struct namesakes *namesakes, const char *wanted)
{
	*namesakes = (struct namesakes){ wanted, g_ptr_array_new(),
					 g_ptr_array_new() };
}

void namesakes_deinit(struct namesakes *namesakes)
{
	g_ptr_array_unref(namesakes->others);
	g_ptr_array_unref(namesakes->clones);
}

bool namesakes_offer(struct namesakes *namesakes, const char *name)
{
	const char *wanted = namesakes->wanted;
	GPtrArray *clones = namesakes->clones;

	if (!strcmp(name, wanted))
		return true;
	/* Nothing calls these: a rare branch, and the padding before a function. */
	if (strstr(name, ".cold") || g_str_has_prefix(name, "__pfx_"))
		return false;
	if (!g_str_has_prefix(name, wanted) ||
	    demangle_original_length(name) != strlen(wanted))
		g_ptr_array_add(namesakes->others, (char *)name);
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

char *namesakes_advice(const struct namesakes *namesakes)
{
	GString *text;

	if (!namesakes->clones->len)
		return names_suggest(namesakes->wanted, namesakes->others);
	text = g_string_new("; probe what the compiler made of it: ");
	append_clones(text, namesakes->clones);
	return g_string_free(text, false);
}

char *namesakes_caveat(const struct namesakes *namesakes, unsigned int count)
{
	GString *text = g_string_new(NULL);

	if (count > 1)
		g_string_printf(text,
				"%u functions are called '%s', and all count",
				count, namesakes->wanted);
	if (namesakes->clones->len) {
		g_string_append_printf(
			text,
			"%ssome calls of '%s' may go uncounted to what the compiler made of it: ",
			text->len ? "; " : "", namesakes->wanted);
		append_clones(text, namesakes->clones);
	}
	return g_string_free(text, !text->len);
}
