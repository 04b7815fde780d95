// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/line_table.h"

/* The position of the first instruction. A frame that has not begun has a lower one. */
#define START 2

#define NO_LINE_STEP (-128)

enum location_kind {
	LOCATION_SAME_LINE = 9, /* and all below */
	LOCATION_NEAR_LINE = 12, /* and those between */
	LOCATION_NONE = 15,
};

struct decoder {
	GArray *rows;
	uint32_t end;
	int64_t line;
};

/*
 * Code that the compiler added has no line, or in a module's first instruction line 0. It
 * counts as the line before it.
 */
static void advance(struct decoder *decoder, uint32_t length)
{
	struct line_row *last = &g_array_index(decoder->rows, struct line_row,
					       decoder->rows->len - 1);
	struct line_row row = { decoder->end + length, decoder->line };

	if (decoder->line <= 0 || decoder->line > INT32_MAX)
		row.line = last->line;
	decoder->end = MIN(row.end, SPROF_NO_POSITION);
	row.end = decoder->end;
	if (row.line == last->line)
		last->end = row.end;
	else if (row.end > last->end)
		g_array_append_val(decoder->rows, row);
}

/* 3.9: pairs of steps, in bytes and then in lines. The last line has the rest of the code. */
static void decode_lnotab(struct decoder *decoder, struct cursor *c, bool cut)
{
	while (cursor_left(c) >= 2) {
		advance(decoder, cursor_uint(c, 1));
		decoder->line += (int8_t)cursor_uint(c, 1);
	}
	if (!cut)
		advance(decoder, SPROF_NO_POSITION);
}

/* 3.10: pairs of a length in bytes and a step in lines. Frames count in pairs of bytes. */
static void decode_ranges(struct decoder *decoder, struct cursor *c)
{
	while (cursor_left(c) >= 2) {
		uint32_t length = cursor_uint(c, 1);
		int step = (int)(cursor_uint(c, 1) ^ 128) - 128;

		if (step != NO_LINE_STEP)
			decoder->line += step;
		advance(decoder, length / 2);
	}
}

/* Six bits a byte, lowest first. The lowest of them all is the sign. */
static int64_t take_signed(struct cursor *c)
{
	uint64_t value = 0, byte = 64;

	for (int shift = 0; byte & 64 && shift < 36; shift += 6) {
		byte = cursor_uint(c, 1);
		value |= (byte & 63) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* From 3.11: only the first byte of an entry has its top bit set. The columns are skipped. */
static void decode_locations(struct decoder *decoder, struct cursor *c)
{
	while (cursor_left(c)) {
		uint8_t head = cursor_uint(c, 1), kind = head >> 3 & 15;

		if (!(head & 128))
			continue;
		if (kind > LOCATION_NEAR_LINE && kind != LOCATION_NONE)
			decoder->line += take_signed(c);
		else if (kind > LOCATION_SAME_LINE && kind != LOCATION_NONE)
			decoder->line += kind - LOCATION_SAME_LINE - 1;
		if (!c->bad)
			advance(decoder, 2 * ((head & 7) + 1));
	}
}

void line_table_decode(GArray *rows, enum digest_lines format,
		       struct cursor table, bool cut, uint32_t first_line)
{
	struct decoder decoder = { rows, START, first_line };
	struct line_row before = { START, first_line };

	g_array_append_val(rows, before);
	if (format == DIGEST_LINES_LNOTAB)
		decode_lnotab(&decoder, &table, cut);
	else if (format == DIGEST_LINES_RANGES)
		decode_ranges(&decoder, &table);
	else if (format == DIGEST_LINES_LOCATIONS)
		decode_locations(&decoder, &table);
}

uint32_t line_table_find(const struct line_row *rows, size_t count,
			 uint32_t position)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (rows[middle].end <= position)
			low = middle + 1;
		else
			high = middle;
	}
	return low < count ? rows[low].line : 0;
}
