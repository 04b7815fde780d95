// SPDX-License-Identifier: GPL-2.0
#include <glib.h>

#include "record/jit/parse.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const char *skip_blanks(const char *at, const char *end)
{
	while (at < end && g_ascii_isspace(*at))
		at++;
	return at;
}

/* Returns where the next field begins, or NULL if this one is no number. */
static const char *parse_number(const char *at, const char *end,
				uint64_t *value)
{
	const char *digits;

	if (end - at > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
		at += 2;
	*value = 0;
	for (digits = at; at < end && g_ascii_isxdigit(*at); at++) {
		if (*value >> 60)
			return NULL;
		*value = *value << 4 | g_ascii_xdigit_value(*at);
	}
	if (at == digits || at == end || !g_ascii_isspace(*at))
		return NULL;
	return skip_blanks(at, end);
}

static enum jit_entry_kind parse_line(const char *at, const char *end,
				      struct jit_entry *entry)
{
	at = skip_blanks(at, end);
	while (end > at && g_ascii_isspace(end[-1]))
		end--;
	if (at == end)
		return JIT_ENTRY_NOTHING;
	at = parse_number(at, end, &entry->start);
	if (at)
		at = parse_number(at, end, &entry->size);
	if (!at || entry->size > UINT64_MAX - entry->start ||
	    memchr(at, 0, end - at))
		return JIT_ENTRY_BAD;
	entry->name = at;
	entry->name_length = end - at;
	return entry->size ? JIT_ENTRY_CODE : JIT_ENTRY_NOTHING;
}

size_t jit_parse_map(struct jit_parser *parser, const char *data, size_t size,
		     struct jit_entry *entry)
{
	size_t length = MIN(size, JIT_MAX_ENTRY), mark = 0;
	const char *newline = length ? memchr(data, '\n', length) : NULL;
	bool too_long = !newline && length == JIT_MAX_ENTRY;

	*entry = (struct jit_entry){};
	if (newline)
		length = newline + 1 - data;
	else if (!length || (!too_long && !parser->at_end))
		return 0;

	if (!parser->begun && length >= strlen(BYTE_ORDER_MARK) &&
	    !memcmp(data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		mark = strlen(BYTE_ORDER_MARK);
	if (!parser->in_long_line)
		entry->kind = too_long ? JIT_ENTRY_BAD :
					 parse_line(data + mark, data + length,
						    entry);
	parser->begun = true;
	parser->in_long_line = too_long;
	return length;
}
