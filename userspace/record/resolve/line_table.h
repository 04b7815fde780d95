/* SPDX-License-Identifier: GPL-2.0 */
/* CPython's tables of lines, as a profiled process had them: any bytes at all. */
#ifndef RECORD_RESOLVE_LINE_TABLE_H
#define RECORD_RESOLVE_LINE_TABLE_H

#include "digest/digest.h"

/* The frames whose position is below @end, and in no earlier row, are on @line. */
struct line_row {
	uint32_t end;
	uint32_t line;
};

/* Appends to @rows. A @table that is @cut says nothing of the code past its end. */
void line_table_decode(GArray *rows, enum digest_lines format,
		       struct cursor table, bool cut, uint32_t first_line);

/* @position is that of an interpreted frame. Returns 0 if the table does not have it. */
uint32_t line_table_find(const struct line_row *rows, size_t count,
			 uint32_t position);

#endif
