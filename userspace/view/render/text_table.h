/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned columns of printable text that fit a terminal. */
#ifndef VIEW_RENDER_TEXT_TABLE_H
#define VIEW_RENDER_TEXT_TABLE_H

#include "view/view.h"

struct table_column {
	const char *title;
	bool right;
	/* Its relative width when room is short; with 0 it is never shortened. */
	unsigned int share;
	unsigned int least; /* its minimum width */
	bool prose; /* it loses its end, and not its middle as a name does */
	bool below; /* for the last: a cell that would be cut gets a line of its own */
	bool spare; /* it is left out before anything is shortened */
};

/* The kernel's limit on the name of a thread. */
#define TABLE_COMM_WIDTH 15

struct table;

/* If all titles are empty, there is no row for them. */
struct table *table_create(const struct table_column *columns, size_t count);

/* Each fills the next cell; a row ends when it is full. */
void table_add(struct table *table, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* Takes @text over. */
void table_take(struct table *table, char *text);
void table_add_blanks(struct table *table, int count);
void table_add_percent(struct table *table, uint64_t part, uint64_t whole);
/* Two cells: the names of @function and of its object. */
void table_add_function(struct table *table, const struct model *model,
			uint32_t function);
void table_add_bar(struct table *table, uint64_t part, uint64_t whole);

/* Of a bar for @part, where that for @whole is @full. */
int table_bar_length(uint64_t part, uint64_t whole, int full);

/* Takes the rest of the row, across its columns. */
void table_add_rest(struct table *table, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

/* Prints @table within the width of @request, and frees it. */
void table_finish(struct table *table, const struct request *request);

#endif
