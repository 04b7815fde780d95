// SPDX-License-Identifier: GPL-2.0
#include "view/shorten.h"

#include <glib.h>
#include <stdbool.h>

#include "base/text.h"

#define GAP ".."
#define DEEPEST_KEPT 3

/* NULL if its brackets do not pair, as in "operator<". */
static char *without_arguments(const char *name, int kept)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int depth = 0;

	for (const char *at = name; *at; at++) {
		bool opens = *at == '<';

		depth -= *at == '>';
		if (depth < 0)
			return NULL;
		if (depth <= kept)
			g_string_append_c(text, *at);
		if (opens && depth++ == kept)
			g_string_append(text, GAP);
	}
	return depth ? NULL : g_strdup(text->str);
}

char *shorten_name(const char *name, size_t width)
{
	g_autofree char *lean = NULL;

	/* In Rust's "<A as B>::f" the brackets hold the point. */
	for (int kept = DEEPEST_KEPT;
	     kept >= (*name == '<') && text_width(lean ?: name) > width;
	     kept--) {
		g_free(lean);
		lean = without_arguments(name, kept);
	}
	return text_shorten(lean ?: name, width);
}

char *shorten_end(const char *text, size_t width)
{
	GString *kept = g_string_new(text);

	if (text_width(text) <= width)
		return g_string_free(kept, false);

	g_string_truncate(kept, 0);
	for (const char *at = text;
	     text_width(kept->str) + strlen(GAP) <= width;
	     at = g_utf8_next_char(at))
		g_string_append_unichar(kept, g_utf8_get_char(at));
	if (kept->len)
		g_string_truncate(kept,
				  g_utf8_prev_char(kept->str + kept->len) -
					  kept->str);
	return g_string_free(g_string_append(kept, GAP), false);
}

char *shorten_apart(const char *name, size_t common, size_t width)
{
	const char *from = name + common;
	g_autofree char *head = shorten_end(name, width / 3);
	g_autofree char *tail = NULL;

	if (text_width(name) <= width)
		return g_strdup(name);

	/* Back to the start of the character, and if it is near, of the word. */
	while (from > name && (*from & 0xc0) == 0x80)
		from--;
	for (size_t back = 0;
	     back < width / 5 && from > name && g_ascii_isalnum(from[-1]);
	     back++)
		from--;
	if ((size_t)(from - name) <= strlen(head))
		return shorten_end(name, width);

	tail = shorten_end(from, width - text_width(head));
	return g_strconcat(head, tail, NULL);
}
