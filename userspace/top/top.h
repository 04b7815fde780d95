/* SPDX-License-Identifier: GPL-2.0 */
/* What the live view shows, and the user's choices that decide it. */
#ifndef TOP_TOP_H
#define TOP_TOP_H

#include "view/view.h"

enum top_order {
	TOP_BY_SELF,
	TOP_BY_TOTAL,
	TOP_BY_NAME,
	TOP_ORDERS,
};

enum top_row_kind {
	TOP_FUNCTION,
	TOP_CALLER,
	TOP_CALLEE,
};

/* A function in the processes of one name. Its number is 0 for none. */
struct top_place {
	const char *process;
	uint32_t function;
};

struct top_row {
	enum top_row_kind kind;
	struct top_place place;
	uint64_t self;
	uint64_t total;
};

struct top {
	struct request request; /* its selection is NULL until there is data */
	GArray *rows; /* struct top_row */
	GPtrArray *unmatched; /* from filter_check_names() */
	bool recursive; /* the opened function is, so its rows overlap */
	long silence; /* seconds since the file grew */
	long interval; /* milliseconds between refreshes */

	bool all; /* the whole recording, not its last seconds */
	bool paused;
	bool helping;
	bool typing; /* into @search */
	enum top_order order;
	GString *search; /* raw */
	struct top_place opened; /* whose callers are shown */

	struct top_row chosen; /* the cursor stays on it as the rows move */
	size_t cursor;
	size_t first; /* on the screen */
	size_t page; /* rows that fit there */
};

#define top_row(top, n) (&g_array_index((top)->rows, struct top_row, n))

#define TOP_REFRESH_MS 1000

/* The lines above the table, wrapped to @width. The caller frees them. */
GStrv top_heading(const struct top *top, int width);

/* What must follow a key, besides drawing. */
enum top_effect {
	TOP_NOTHING,
	TOP_NEW_ROWS,
	TOP_NEW_SELECTION,
	TOP_QUIT,
};

/* Waits up to @ms for a key, or without limit if that is negative, and obeys it. */
enum top_effect top_take_key(struct top *top, int ms);

/* Makes the rows of the present page anew, and finds the cursor among them. */
void top_make_rows(struct top *top);

struct screen;

/* Takes the terminal over, until it is closed. */
struct screen *top_open_screen(GError **error);
void top_close_screen(struct screen *screen);

/* Also scrolls, to keep the cursor in sight. */
void top_draw(struct top *top);

#endif
