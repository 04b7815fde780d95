/* SPDX-License-Identifier: GPL-2.0 */
/* Aligned columns of printable text that fit a terminal. */
#ifndef VIEW_TABLE_H
#define VIEW_TABLE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct table_column {
	const char *title;
	bool right;
	/* Its claim to room when that is short; with 0 it is never shortened. */
	unsigned int share;
	unsigned int least; /* columns that it keeps all the same */
	bool prose; /* it loses its end, and not its middle as a name does */
	bool spare; /* it is left out before anything is shortened */
};

/* The kernel's limit on the name of a thread. */
#define TABLE_COMM_WIDTH 15

struct table;

/* If all titles are empty, there is no row for them. */
struct table *table_create(const struct table_column *columns, size_t count);
void table_destroy(struct table *table);

/* Each fills the next cell; a row ends when it is full. */
void table_add(struct table *table, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
void table_add_percent(struct table *table, uint64_t part, uint64_t whole);
void table_add_bar(struct table *table, uint64_t part, uint64_t whole);

/* Of a bar for @part, where that for @whole is @full. */
int table_bar_length(uint64_t part, uint64_t whole, int full);

/* Takes the rest of the row, across its columns. */
void table_add_rest(struct table *table, const char *format, ...)
	G_GNUC_PRINTF(2, 3);

void table_print(struct table *table, FILE *out, size_t width);

#endif
