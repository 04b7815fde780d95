// SPDX-License-Identifier: GPL-2.0
/* See tools/perf/Documentation/jitdump-specification.txt in Linux. */
#include <glib.h>

#include "base/cursor.h"
#include "record/jit/parse.h"

#define MAGIC 0x4a695444
#define MAX_VERSION 2 /* as the specification says; runtimes write 1 */
#define FLAG_ARCH_TIMESTAMP 1
#define V8_PADDING 0xdeadbeef
#define FILE_HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16

enum {
	CODE_LOAD,
	CODE_MOVE,
	CODE_DEBUG_INFO
};

static size_t give_up(struct jit_entry *entry)
{
	entry->kind = JIT_ENTRY_FATAL;
	return 1;
}

static size_t parse_header(struct jit_parser *parser, struct cursor *in,
			   struct jit_entry *entry)
{
	uint32_t magic = cursor_uint(in, 4);
	uint32_t version = cursor_uint(in, 4);
	uint32_t length = cursor_uint(in, 4);
	uint32_t padding;
	uint64_t flags;

	cursor_take(in, 4); /* the machine */
	padding = cursor_uint(in, 4);
	cursor_take(in, 12); /* PID and time */
	flags = cursor_uint(in, 8);
	if (in->bad)
		return 0;
	if (magic != MAGIC || version > MAX_VERSION ||
	    length < FILE_HEADER_SIZE)
		return give_up(entry);
	parser->begun = true;
	parser->v8 = padding == V8_PADDING;
	parser->timed = !(flags & FLAG_ARCH_TIMESTAMP);
	return length;
}

static enum jit_entry_kind parse_code(uint32_t type, struct cursor *in,
				      struct jit_entry *entry)
{
	cursor_take(in, 16); /* PID, TID and the address once more */
	if (type == CODE_MOVE)
		entry->from = cursor_uint(in, 8);
	entry->start = cursor_uint(in, 8);
	entry->size = cursor_uint(in, 8);
	cursor_take(in, 8); /* a serial number */
	if (type == CODE_LOAD) {
		entry->name = cursor_string(in);
		entry->name_length = strlen(entry->name);
	}
	if (in->bad ||
	    entry->size > UINT64_MAX - MAX(entry->start, entry->from))
		return JIT_ENTRY_BAD;
	if (!entry->size)
		return JIT_ENTRY_NOTHING;
	return type == CODE_LOAD ? JIT_ENTRY_CODE : JIT_ENTRY_MOVE;
}

size_t jit_parse_dump(struct jit_parser *parser, const char *data, size_t size,
		      struct jit_entry *entry)
{
	struct cursor in = cursor_over(data, size);
	uint32_t type, length;
	uint64_t time;
	size_t needed;

	*entry = (struct jit_entry){};
	if (!parser->begun)
		return parse_header(parser, &in, entry);
	type = cursor_uint(&in, 4);
	length = cursor_uint(&in, 4);
	time = cursor_uint(&in, 8);
	if (in.bad)
		return 0;
	if (length < RECORD_HEADER_SIZE)
		return give_up(entry);
	if (type > CODE_DEBUG_INFO)
		return length;

	needed = MIN(length, JIT_MAX_ENTRY);
	in = cursor_over(in.at, MIN(size, needed) - RECORD_HEADER_SIZE);
	if (type == CODE_DEBUG_INFO) {
		*entry = (struct jit_entry){ .kind = JIT_ENTRY_LINES,
					     .lines = in.at,
					     .lines_size = cursor_left(&in) };
		return size < needed ? 0 : length;
	}
	entry->time = parser->timed ? time : 0;
	entry->kind = parse_code(type, &in, entry);
	return in.bad && size < needed ? 0 : length;
}
