/* SPDX-License-Identifier: GPL-2.0 */
/* A block is consecutive rows of one table, stored column by column. */
#ifndef FORMAT_BLOCK_H
#define FORMAT_BLOCK_H

#include <glib.h>

#include "base/cursor.h"
#include "format/layout.h"

struct prof_block {
	uint32_t table;
	uint32_t first; /* the number of the first row */
	uint32_t count;
	void *rows; /* the table's structures */
};

/* Appends as many of @rows as make one block, and returns how many. */
uint32_t prof_block_encode(const struct prof_block *rows, GByteArray *out);

/*
 * Takes one block from @in, or fails if it is malformed. The rows lie in
 * @space and their strings in @in. A block of an unknown table has no rows.
 */
bool prof_block_decode(struct prof_block *block, struct cursor *in,
		       GByteArray *space);

/* The same, but the rows go after what @space holds. */
bool prof_block_decode_after(struct prof_block *block, struct cursor *in,
			     GByteArray *space);

#endif
