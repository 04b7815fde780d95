// SPDX-License-Identifier: GPL-2.0
#include "format/block.h"

#define MAX_NUMBER 10 /* bytes of a LEB128 */
#define BLOCK_TEXT (1U << 20) /* a block ends once its strings pass this */

/* The four numbers of a block's header, or the three of a column's. */
#define HEADER_ROOM (4 * MAX_NUMBER)

static void *cell_at(const struct prof_block *block,
		     const struct prof_column *column, uint32_t row)
{
	return (char *)block->rows + column->offset +
	       (size_t)row * prof_tables[block->table].row_size;
}

static inline uint8_t *put_number(uint8_t *at, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at++ = value;
	return at;
}

static inline uint64_t value_of(const char *cell, bool wide)
{
	return wide ? *(const uint64_t *)cell : *(const uint32_t *)cell;
}

/* Inlined with a constant @coding, so that each loop does only its own work. */
static inline uint8_t *put_numbers(uint8_t *at, const struct prof_block *block,
				   const struct prof_column *column,
				   enum prof_coding coding)
{
	size_t step = prof_tables[block->table].row_size;
	const char *end = cell_at(block, column, 0) + block->count * step;
	bool wide = column->size == sizeof(uint64_t);
	uint64_t last = 0, row = block->first;

	for (const char *cell = cell_at(block, column, 0); cell < end;
	     cell += step) {
		uint64_t value = value_of(cell, wide);
		uint64_t change = value - last;

		last = value;
		if (coding == PROF_CODING_DELTA)
			value = change << 1 ^ -(change >> 63);
		else if (coding == PROF_CODING_BACK)
			value = row++ - value;
		at = put_number(at, value);
	}
	return at;
}

/* Inlined with a constant @wide. */
static inline bool is_constant(const struct prof_block *block,
			       const struct prof_column *column, bool wide)
{
	size_t step = prof_tables[block->table].row_size;
	const char *cell = cell_at(block, column, 0);
	uint64_t first = value_of(cell, wide);

#pragma GCC unroll 8
	for (uint32_t row = 0; row < block->count; row++, cell += step)
		if (value_of(cell, wide) != first)
			return false;
	return true;
}

/* Most columns of samples hold one small number throughout. NULL if this does not. */
static uint8_t *put_constant(uint8_t *at, const struct prof_block *block,
			     const struct prof_column *column)
{
	bool wide = column->size == sizeof(uint64_t);
	uint64_t value = value_of(cell_at(block, column, 0), wide);

	if (value >= 0x80 || !(wide ? is_constant(block, column, true) :
				      is_constant(block, column, false)))
		return NULL;
	return (uint8_t *)memset(at, value, block->count) + block->count;
}

static uint8_t *put_values(uint8_t *at, const struct prof_block *block,
			   const struct prof_column *column)
{
	switch (column->coding) {
	case PROF_CODING_PLAIN:
		return put_constant(at, block, column) ?:
			       put_numbers(at, block, column,
					   PROF_CODING_PLAIN);
	case PROF_CODING_DELTA:
		return put_numbers(at, block, column, PROF_CODING_DELTA);
	case PROF_CODING_BACK:
		return put_numbers(at, block, column, PROF_CODING_BACK);
	}
	for (uint32_t row = 0; row < block->count; row++)
		at = (uint8_t *)stpcpy((char *)at,
				       *(char **)cell_at(block, column, row)) +
		     1;
	return at;
}

/* Limits @block to what fits in one, and returns the bytes of its strings. */
static size_t trim(struct prof_block *block)
{
	const struct prof_table *table = &prof_tables[block->table];
	size_t total = 0;

	block->count = MIN(block->count, PROF_MAX_BLOCK_ROWS);
	for (unsigned int id = 0; id < table->nr_columns; id++) {
		const struct prof_column *column = &table->columns[id];
		size_t text = 0;
		uint32_t row = 0;

		if (column->coding != PROF_CODING_STRING)
			continue;
		while (row < block->count && text < BLOCK_TEXT)
			text += strlen(*(char **)cell_at(block, column, row++));
		block->count = row;
		total += text;
	}
	return total;
}

static bool is_all_zero(const uint8_t *bytes, size_t size)
{
	return !bytes[0] && !memcmp(bytes, bytes + 1, size - 1);
}

/* Returns @at if the column says no more than its absence would. */
static uint8_t *put_column(uint8_t *at, const struct prof_block *block,
			   unsigned int id)
{
	const struct prof_column *column =
		&prof_tables[block->table].columns[id];
	uint8_t *values = at + HEADER_ROOM;
	size_t size = put_values(values, block, column) - values;

	/* Column 0 always stays: it is what proves the count of rows. */
	if (id && column->coding != PROF_CODING_BACK &&
	    is_all_zero(values, size))
		return at;

	at = put_number(at, id);
	at = put_number(at, column->coding);
	at = put_number(at, size);
	memmove(at, values, size);
	return at + size;
}

uint32_t prof_block_encode(const struct prof_block *rows, GByteArray *out)
{
	unsigned int nr_columns = prof_tables[rows->table].nr_columns;
	struct prof_block block = *rows;
	size_t start = out->len, room = trim(&block) + HEADER_ROOM;
	uint8_t *at, *present;

	room += nr_columns * (HEADER_ROOM + block.count * MAX_NUMBER);
	g_byte_array_set_size(out, start + room);

	at = put_number(out->data + start, block.table);
	at = put_number(at, block.first);
	present = put_number(at, block.count);
	at = put_number(present, 0);
	for (unsigned int id = 0; id < nr_columns; id++) {
		uint8_t *end = put_column(at, &block, id);

		*present += end != at;
		at = end;
	}
	g_byte_array_set_size(out, at - out->data);
	return block.count;
}

static bool get_numbers(struct cursor *in, const struct prof_block *block,
			const struct prof_column *column, uint64_t coding)
{
	size_t step = prof_tables[block->table].row_size;
	char *cells = cell_at(block, column, 0);
	uint64_t last = 0;

	for (uint32_t row = 0; row < block->count; row++) {
		uint64_t value = cursor_uleb(in);

		if (coding == PROF_CODING_DELTA)
			value = last + (value >> 1 ^ -(value & 1));
		else if (coding == PROF_CODING_BACK)
			value = block->first + row - value;
		last = value;

		if (column->size == sizeof(uint64_t))
			*(uint64_t *)(cells + row * step) = value;
		else if (value <= UINT32_MAX)
			*(uint32_t *)(cells + row * step) = value;
		else
			return false;
	}
	return true;
}

static bool get_strings(struct cursor *in, const struct prof_block *block,
			const struct prof_column *column)
{
	for (uint32_t row = 0; row < block->count; row++) {
		const char *text = cursor_string(in);

		if (strlen(text) > PROF_MAX_STRING)
			return false;
		*(const char **)cell_at(block, column, row) = text;
	}
	return true;
}

static bool get_column(struct cursor *in, const struct prof_block *block)
{
	const struct prof_table *table = &prof_tables[block->table];
	uint64_t id = cursor_uleb(in);
	uint64_t coding = cursor_uleb(in);
	uint64_t size = cursor_uleb(in);
	const void *bytes = cursor_take(in, size);
	const struct prof_column *column;
	struct cursor values;
	bool ok;

	if (in->bad)
		return false;
	if (id >= table->nr_columns)
		return true;

	column = &table->columns[id];
	values = cursor_over(bytes, size);
	if (column->coding == PROF_CODING_STRING)
		ok = coding == PROF_CODING_STRING &&
		     get_strings(&values, block, column);
	else
		ok = coding < PROF_CODING_STRING &&
		     get_numbers(&values, block, column, coding);
	return ok && !values.bad && !cursor_left(&values);
}

/* Gives every cell the value of an absent column. */
static void clear_rows(struct prof_block *block, GByteArray *space)
{
	const struct prof_table *table = &prof_tables[block->table];
	size_t start = (space->len + 7) & ~7UL;
	size_t size = (size_t)block->count * table->row_size;

	g_byte_array_set_size(space, start + size);
	block->rows = memset(space->data + start, 0, size);
	for (unsigned int id = 0; id < table->nr_columns; id++) {
		const struct prof_column *column = &table->columns[id];

		if (column->coding != PROF_CODING_STRING)
			continue;
		for (uint32_t row = 0; row < block->count; row++)
			*(const char **)cell_at(block, column, row) = "";
	}
}

bool prof_block_decode_after(struct prof_block *block, struct cursor *in,
			     GByteArray *space)
{
	uint64_t table = cursor_uleb(in);
	uint64_t first = cursor_uleb(in);
	uint64_t count = cursor_uleb(in);
	uint64_t nr_columns = cursor_uleb(in);
	size_t before = cursor_left(in);

	if (in->bad || !count || count > PROF_MAX_BLOCK_ROWS || !first ||
	    first > UINT32_MAX - count)
		return false;

	/* Entry 0 of prof_tables has no columns, so all of them are skipped. */
	*block = (struct prof_block){};
	if (table && table < PROF_TABLE_LIMIT) {
		*block = (struct prof_block){ table, first, count, NULL };
		clear_rows(block, space);
	}
	while (nr_columns--)
		if (!get_column(in, block))
			return false;

	/* Rows that took no bytes would let a small file ask for any memory. */
	return before - cursor_left(in) >= count;
}

bool prof_block_decode(struct prof_block *block, struct cursor *in,
		       GByteArray *space)
{
	return prof_block_decode_after(block, in,
				       g_byte_array_set_size(space, 0));
}
