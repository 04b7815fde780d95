/* SPDX-License-Identifier: GPL-2.0 */
/* What the live view shows, and the user's choices that decide it. */
#ifndef TOP_STATE_H
#define TOP_STATE_H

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

#endif
