// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

#include <stdbool.h>

#define ELLIPSIS ".."

static bool is_shown(gunichar c)
{
	if (!g_unichar_validate(c))
		return false;

	switch (g_unichar_type(c)) {
	case G_UNICODE_CONTROL:
	case G_UNICODE_FORMAT:
	case G_UNICODE_LINE_SEPARATOR:
	case G_UNICODE_PARAGRAPH_SEPARATOR:
		return false;
	default:
		/* XML has no way to spell U+FFFE and U+FFFF. */
		return (c & 0xfffe) != 0xfffe;
	}
}

char *text_printable(const char *bytes)
{
	GString *text = g_string_sized_new(strlen(bytes));

	while (*bytes) {
		bool looks_escaped = bytes[0] == '\\' && bytes[1] == 'x';
		gunichar c = g_utf8_get_char_validated(bytes, -1);

		if (is_shown(c) && !looks_escaped) {
			g_string_append_unichar(text, c);
			bytes = g_utf8_next_char(bytes);
		} else {
			g_string_append_printf(text, "\\x%02x",
					       (unsigned char)*bytes++);
		}
	}
	return g_string_free(text, false);
}

static size_t char_width(const char *at)
{
	gunichar c = g_utf8_get_char(at);

	if (g_unichar_iszerowidth(c))
		return 0;
	return g_unichar_iswide(c) ? 2 : 1;
}

size_t text_width(const char *text)
{
	size_t width = 0;

	for (; *text; text = g_utf8_next_char(text))
		width += char_width(text);
	return width;
}

char *text_shorten(const char *text, size_t width)
{
	const char *head = text, *tail = text + strlen(text);
	size_t room, used = 0;

	if (text_width(text) <= width)
		return g_strdup(text);
	if (width <= strlen(ELLIPSIS))
		return g_strndup(ELLIPSIS, width);

	room = width - strlen(ELLIPSIS);
	while (used + char_width(head) <= room / 2) {
		used += char_width(head);
		head = g_utf8_next_char(head);
	}
	while (used + char_width(g_utf8_prev_char(tail)) <= room) {
		tail = g_utf8_prev_char(tail);
		used += char_width(tail);
	}
	return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head - text), text,
			       tail);
}

#define PLAIN_IN_SHELL G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_"

char *text_for_shell(const char *word)
{
	bool plain = *word && !word[strspn(word, PLAIN_IN_SHELL)];

	return plain ? g_strdup(word) : g_shell_quote(word);
}

char *text_read(const char *path_format, ...)
{
	g_autofree char *path = NULL;
	va_list args;
	char *text;

	va_start(args, path_format);
	path = g_strdup_vprintf(path_format, args);
	va_end(args);
	return g_file_get_contents(path, &text, NULL, NULL) ? g_strstrip(text) :
							      NULL;
}

int texts_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

json_t *text_to_json(const char *bytes)
{
	g_autofree char *valid = g_utf8_make_valid(bytes, -1);

	return json_string(valid);
}

json_t *texts_to_json(const GPtrArray *texts)
{
	json_t *array = json_array();

	for (guint i = 0; texts && i < texts->len; i++)
		json_array_append_new(array, text_to_json(texts->pdata[i]));
	return array;
}
