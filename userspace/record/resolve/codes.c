// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/codes.h"

#include "base/units.h"
#include "record/resolve/line_table.h"

/* A CPU has 4,096 numbers in use at most, and most code takes a few hundred bytes. */
#define BASE_BUDGET (16 * MIB)
#define CPU_BUDGET (1 * MIB)

/* Python keeps each byte of a file's name that is not UTF-8 as this plus the byte. */
#define ESCAPED_BYTES 0xdc00
#define REPLACEMENT 0xfffd

/* Followed by the name and the file's name, each with a NUL. */
struct stored_code {
	uint32_t first_line;
	uint32_t nr_rows;
	struct line_row rows[];
};

void codes_init(struct lru *codes, unsigned int nr_cpus)
{
	lru_init(codes, BASE_BUDGET + (size_t)nr_cpus * CPU_BUDGET);
}

static struct cursor take_part(struct cursor *c, uint64_t size)
{
	struct cursor part = cursor_slice(c, size);

	cursor_take(c, -size % 8);
	return part;
}

static void append_text(GString *text, struct cursor part, unsigned int width)
{
	bool known = width == 1 || width == 2 || width == 4;

	while (known && cursor_left(&part) >= width) {
		gunichar point = cursor_uint(&part, width);

		if (point >= ESCAPED_BYTES + 0x80 &&
		    point <= ESCAPED_BYTES + 0xff)
			g_string_append_c(text, point - ESCAPED_BYTES);
		else if (point && point < 0x80)
			g_string_append_c(text, point);
		else
			g_string_append_unichar(
				text, point && g_unichar_validate(point) ?
					      point :
					      REPLACEMENT);
	}
	g_string_append_c(text, '\0');
}

static void add_code(struct lru *codes, const struct sprof_description *head,
		     struct cursor *c)
{
	g_autoptr(GArray) rows =
		g_array_new(false, false, sizeof(struct line_row));
	g_autoptr(GString) names =
		g_string_sized_new(head->name_bytes + head->file_bytes);
	uint32_t first_line = head->first_line <= INT32_MAX ? head->first_line :
							      0;
	struct stored_code *code;
	size_t row_bytes;

	append_text(names, take_part(c, head->name_bytes), head->name_width);
	append_text(names, take_part(c, head->file_bytes), head->file_width);
	line_table_decode(rows, head->format, take_part(c, head->table_bytes),
			  head->table_cut, first_line);
	row_bytes = rows->len * sizeof(struct line_row);
	code = lru_add(codes, head->code,
		       sizeof(*code) + row_bytes + names->len);
	code->first_line = first_line;
	code->nr_rows = rows->len;
	memcpy(mempcpy(code->rows, rows->data, row_bytes), names->str,
	       names->len);
}

bool codes_add(struct lru *codes, const struct sprof_interpreted *head)
{
	struct cursor c = cursor_over(head + 1, head->description_bytes);

	while (cursor_left(&c)) {
		const struct sprof_description *description =
			cursor_take(&c, sizeof(*description));

		if (!description ||
		    description->table_bytes > SPROF_MAX_LINE_TABLE_BYTES)
			return false;
		add_code(codes, description, &c);
	}
	return !c.bad;
}

struct code_place codes_find(struct lru *codes, uint64_t frame)
{
	const struct stored_code *code =
		lru_use(codes, SPROF_FRAME_CODE(frame));
	const char *name;

	if (!code)
		return (struct code_place){ .name = "", .file = "" };
	name = (const char *)(code->rows + code->nr_rows);
	return (struct code_place){
		.name = name,
		.file = name + strlen(name) + 1,
		.first_line = code->first_line,
		.line = line_table_find(code->rows, code->nr_rows,
					SPROF_FRAME_POSITION(frame)),
	};
}
