// SPDX-License-Identifier: GPL-2.0
/*
 * V8 departs from the specification in three ways, each of which would give wrong lines:
 *
 *  - It adds to each address the size of the ELF header that "perf inject" will write.
 *  - For baseline code, it gives offsets into the bytecode and not into the machine code.
 *  - Some versions write a script's name from memory that they have just freed. The length
 *    is right, but the allocator has overwritten the first bytes, some with zeros.
 */
#include "record/jit/jitdump_lines.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "format/layout.h"

#define V8_ADDRESS_BIAS 0x40
#define V8_OVERWRITTEN 16
#define ALIGNMENT 8 /* of records */
#define MAX_ROW 64 /* bytes, without names */

struct row {
	uint64_t offset;
	uint32_t line;
	const char *file;
	const char *inlined;
};

struct table {
	uint64_t start; /* of the code, as the record counts */
	uint64_t size;
	struct v8_owners *owners;
	const char *script; /* the function's own, or NULL */
	GString *text;
	struct row latest;
	GPtrArray *inlined; /* the symbols that @text has, in order */
};

/* The size of the name at @in, with its NUL: it ends where the next entry begins. */
static size_t measure_name(const struct table *table, struct cursor in)
{
	size_t left = cursor_left(&in);

	for (size_t size = 1; size + sizeof(uint64_t) <= left; size++) {
		uint64_t next;

		memcpy(&next, in.at + size, sizeof(next));
		if (!in.at[size - 1] && next - table->start <= table->size)
			return size;
	}
	return left;
}

/* NULL if the name is damaged, and what is left of it is not the function's script. */
static const char *take_v8_file(const struct table *table, struct cursor *in)
{
	size_t size = measure_name(table, *in);
	const char *name = cursor_take(in, size);
	size_t padding = cursor_left(in) ? 0 : ALIGNMENT - 1;
	size_t length = size ? strnlen(name, size) : 0;
	size_t own = strlen(table->script) + 1;
	size_t lost = MIN(own, V8_OVERWRITTEN);

	/* What the allocator wrote begins with a pointer, whose top bytes are zero. */
	if (length < size && size - length - 1 <= padding &&
	    (length >= sizeof(void *) || !strcmp(name, table->script)))
		return name;
	if (size >= own && size - own <= padding &&
	    !memcmp(name + lost, table->script + lost, own - lost))
		return table->script;
	return NULL;
}

static void name_inlined(struct table *table, const char *symbol)
{
	guint index;

	if (!symbol) {
		g_string_append(table->text, "#0\n");
	} else if (g_ptr_array_find(table->inlined, symbol, &index)) {
		g_string_append_printf(table->text, "#%u\n", index + 1);
	} else {
		g_string_append_printf(table->text, "=%s\n", symbol);
		g_ptr_array_add(table->inlined, (char *)symbol);
	}
}

/* False if the table is full. It then ends with a row that has no line. */
static bool add_row(struct table *table, struct row row)
{
	const char *file = row.file ?: "", *symbol = row.inlined ?: "";
	bool fits = table->text->len + strlen(file) + strlen(symbol) +
			    2 * (size_t)MAX_ROW <
		    PROF_MAX_STRING;
	struct row *latest = &table->latest;
	bool moves;

	if (!fits || !row.line || !*file || strchr(file, '\n') ||
	    strchr(symbol, '\n'))
		row = (struct row){ .offset = row.offset,
				    .file = latest->file };
	moves = g_strcmp0(row.file, latest->file);
	if (row.inlined != latest->inlined)
		name_inlined(table, row.inlined);
	if (moves || row.line != latest->line || row.inlined != latest->inlined)
		g_string_append_printf(table->text, "%" PRIu64 " %u%s%s\n",
				       row.offset, row.line, moves ? " " : "",
				       moves ? file : "");
	*latest = row;
	return fits;
}

static struct row take_row(struct table *table, struct cursor *in)
{
	struct row row = { .offset = cursor_uint(in, 8) - table->start };
	struct v8_place place;

	row.line = cursor_uint(in, 4);
	place.column = cursor_uint(in, 4);
	row.file = table->owners ? take_v8_file(table, in) : cursor_string(in);
	/* The specification's way to say "the same file again". */
	if (!g_strcmp0(row.file, "\xff"))
		row.file = table->latest.file;
	place.script = row.file;
	place.line = row.line;
	if (table->owners && row.file && !in->bad)
		row.inlined = v8_owners_visit(table->owners, &place);
	return row;
}

static bool add_rows(struct table *table, struct cursor *in)
{
	for (uint64_t left = cursor_uint(in, 8); left; left--) {
		struct row row = take_row(table, in);

		/* Only the start of a very long record was read. */
		if (in->bad) {
			add_row(table,
				(struct row){ .offset = table->latest.offset });
			break;
		}
		if (row.offset > table->size ||
		    row.offset < table->latest.offset)
			return false;
		if (!add_row(table, row))
			break;
	}
	return table->text->len;
}

char *jitdump_line_table(struct v8_owners *owners, const void *record,
			 size_t size, const struct jit_entry *code)
{
	g_autofree char *symbol = g_strndup(code->name, code->name_length);
	g_autoptr(GPtrArray) inlined = g_ptr_array_new();
	struct cursor in = cursor_over(record, size);
	struct table table = {
		.start = code->start + (owners ? V8_ADDRESS_BIAS : 0),
		.size = code->size,
		.owners = owners,
		.text = g_string_new(NULL),
		.inlined = inlined,
	};
	struct jit_name name;
	bool usable;

	jit_name_parse(&name, symbol);
	table.script = name.script;
	if (owners && name.script)
		v8_owners_begin(owners, symbol, &name);
	usable = (!owners || name.script) &&
		 cursor_uint(&in, 8) == code->start && add_rows(&table, &in) &&
		 (!owners || name.tier == JIT_TIER_OPTIMIZED);
	jit_name_clear(&name);
	return g_string_free(table.text, !usable);
}
