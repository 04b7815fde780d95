// SPDX-License-Identifier: GPL-2.0
#include "view/render/shorten.h"

#include <glib.h>
#include <stdbool.h>

#include "base/text.h"

#define GAP ".."
#define DEEPEST_KEPT 3
#define LEAST_SCOPE 12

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

/* The next "::" from @at on that is in no brackets, or NULL. */
static const char *next_scope(const char *at)
{
	for (int depth = 0; *at; at++) {
		if (!depth && g_str_has_prefix(at, "operator"))
			break;
		if (!depth && at[0] == ':' && at[1] == ':')
			return at;
		if (strchr("<({[", *at))
			depth++;
		else if (strchr(">)}]", *at) && depth)
			depth--;
	}
	return NULL;
}

/* The method of "com.shop.Cart.add", but not the suffix of "libc.so", "a.c:1" or "f.cold". */
static const char *after_last_dot(const char *name)
{
	const char *dot = g_strrstr_len(name, strcspn(name, " "), ".");
	size_t length = dot ? strspn(dot + 1,
				     G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
				     "_$") :
			      0;

	if (length < strlen("add") || g_ascii_isdigit(dot[1]) ||
	    !strchr(" (", dot[1 + length]) || g_str_has_prefix(dot, ".cold"))
		return name;
	return dot + 1;
}

const char *name_last_component(const char *name)
{
	const char *last = name;

	/* A closure has no name but that of the function which it is in. */
	for (const char *at = name; (at = next_scope(at)); at += 2)
		if (at[2] != '{')
			last = at + 2;
	return last == name ? after_last_dot(name) : last;
}

/* Drops scopes from the front: "..::screen::is_blocked", and at last "is_blocked". */
static char *without_scopes(const char *name, size_t width)
{
	const char *last = name_last_component(name);
	g_autofree char *head = NULL;

	if (last == name || text_width(name) <= width)
		return text_shorten(name, width);
	for (const char *at = name; (at = next_scope(at)) && at < last; at += 2)
		if (strlen(GAP) + text_width(at) <= width)
			return g_strconcat(GAP, at, NULL);
	if (last[-1] == ':' || text_width(last) + strlen(GAP) > width)
		return text_shorten(last, width);
	head = shorten_end(name, width - text_width(last));
	return g_strconcat(head, last, NULL);
}

static char *shorten_one(const char *name, size_t width)
{
	g_autofree char *lean = NULL;

	/* In Rust's "<A as B>::f" the brackets hold the point. */
	for (int kept = DEEPEST_KEPT;
	     kept >= (*name == '<') && text_width(lean ?: name) > width;
	     kept--) {
		g_free(lean);
		lean = without_arguments(name, kept);
	}
	return without_scopes(lean ?: name, width);
}

/* In "lib+0x40, partly under f", the words between the two names stay. */
char *shorten_name(const char *name, size_t width)
{
	const char *comma = name + strcspn(name, ",<(");
	const char *under = *comma == ',' ? strstr(comma, " under ") : NULL;
	g_autofree char *first = NULL, *head = NULL, *tail = NULL;
	size_t joint;

	if (!under || text_width(name) <= width)
		return shorten_one(name, width);
	joint = under + strlen(" under ") - comma;
	first = g_strndup(name, comma - name);
	if (width < joint + LEAST_SCOPE + LEAST_SCOPE)
		return shorten_one(first, width);
	tail = shorten_one(comma + joint,
			   width - joint -
				   MIN(text_width(first), (width - joint) / 2));
	head = shorten_one(first, width - joint - text_width(tail));
	return g_strdup_printf("%s%.*s%s", head, (int)joint, comma, tail);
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

static char *show_difference(const char *name, size_t common, size_t width)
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

char *shorten_apart(const char *name, size_t common, size_t width)
{
	const char *last = name_last_component(name);
	const char *joint = last - (last == name ? 0 : last[-1] == ':' ? 2 : 1);
	g_autofree char *scope = g_strndup(name, joint - name), *shown = NULL;

	if (common >= strlen(scope) || text_width(joint) + LEAST_SCOPE > width)
		return show_difference(name, common, width);
	shown = show_difference(scope, common, width - text_width(joint));
	return g_strconcat(shown, joint, NULL);
}
