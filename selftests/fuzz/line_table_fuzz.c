// SPDX-License-Identifier: GPL-2.0
/* The input is a format, a first line, and a table of lines. */
#include "fuzz/support/fuzz.h"
#include "record/resolve/line_table.h"

static GArray *decode(struct cursor c, bool cut)
{
	GArray *rows = g_array_new(false, false, sizeof(struct line_row));
	enum digest_lines format = cursor_uint(&c, 1);
	uint32_t first_line = cursor_uint(&c, 4) & INT32_MAX;

	line_table_decode(rows, format, c, cut, first_line);
	return rows;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autoptr(GArray) whole = decode(cursor_over(data, size), false);
	g_autoptr(GArray) half =
		decode(cursor_over(data, MIN(size, 5 + size / 2)), true);
	const struct line_row *rows = (void *)whole->data;
	uint32_t start = 0;

	for (size_t i = 0; i < whole->len; start = rows[i++].end) {
		uint32_t early =
			line_table_find((void *)half->data, half->len, start);

		require(start < rows[i].end &&
			rows[i].end <= SPROF_NO_POSITION);
		require(line_table_find(rows, whole->len, start) ==
			rows[i].line);
		require(line_table_find(rows, whole->len, rows[i].end - 1) ==
			rows[i].line);
		require(!early || early == rows[i].line);
	}
	require(!line_table_find(rows, whole->len, SPROF_NO_POSITION));
	return 0;
}
