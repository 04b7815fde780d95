// SPDX-License-Identifier: GPL-2.0
#include "top/top.h"

#include <curses.h>
#include <inttypes.h>
#include <locale.h>

#include "base/text.h"
#include "view/render/render.h"
#include "view/render/shorten.h"

#define ESCAPE_MS 50
#define FIGURES_WIDTH 24
#define LEAST_COLUMNS 40
#define LEAST_LINES 8

static const char *const help[] = {
	"Up, Down, k, j    move; so do PgUp, PgDn, Home and End",
	"Enter, Right      open the function's callers and callees",
	"Esc, Left         go back to all functions, or clear the filter",
	"a                 all of the recording, or its last seconds",
	"s                 sort by self, total or name",
	"/                 filter by function, process or object",
	"w                 count waits too, if they are recorded",
	"p, Space          pause the display, or go on",
	"?, h              this help",
	"q                 quit",
	"",
	"self is the share of the samples in a function itself, and total of those",
	"with it anywhere on the stack. The filter hides rows, and changes no share.",
};

struct screen *top_open_screen(GError **error)
{
	SCREEN *screen;

	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (screen && tigetstr("cup")) {
		cbreak();
		noecho();
		keypad(stdscr, true);
		set_escdelay(ESCAPE_MS);
		curs_set(0);
		return screen;
	}
	if (screen)
		top_close_screen(screen);
	fail(error,
	     "TERM names no terminal that 'top' can draw on; set it, as in TERM=xterm");
	return NULL;
}

void top_close_screen(struct screen *screen)
{
	endwin();
	delscreen(screen);
}

/* Whatever the terminal makes of @text, it cannot reach into the next column. */
static void put(int y, int x, const char *text)
{
	g_autofree char *fitting = shorten_end(text, MAX(COLS - x, 2));

	mvhline(y, x, ' ', COLS - x);
	mvinsstr(y, x, fitting);
}

static void put_cells(int y, const char *figures, const char *process,
		      const char *function, const char *object)
{
	int room = COLS - FIGURES_WIDTH;
	int side = MIN(room / 4, 24), first = MIN(side, 16);
	g_autofree char *short_process = shorten_end(process, first - 1);
	g_autofree char *short_function =
		shorten_name(function, room - first - side - 1);
	g_autofree char *short_object = shorten_end(object, side);

	put(y, 0, figures);
	put(y, FIGURES_WIDTH, short_process);
	put(y, FIGURES_WIDTH + first, short_function);
	put(y, COLS - side, short_object);
}

static void put_titles(const struct top *top, int y)
{
	enum top_order order = top->opened.function ? TOP_ORDERS : top->order;
	g_autofree char *figures = g_strdup_printf(
		"%6s %6s %8s", order == TOP_BY_SELF ? "*self" : "self",
		order == TOP_BY_TOTAL ? "*total" : "total",
		top->request.selection ? amount_noun(top->request.selection) :
					 "samples");

	put_cells(y, figures, "process",
		  order == TOP_BY_NAME ? "*function" : "function", "object");
	mvchgat(y, 0, -1, A_BOLD, 0, NULL);
}

static char *figures_of(const struct selection *selection,
			const struct top_row *row)
{
	double total = percent_of(row->total, selection->weight);

	if (row->kind != TOP_FUNCTION)
		return g_strdup_printf("%6s %5.1f%% %8" PRIu64, "", total,
				       selection_samples(selection,
							 row->total));
	return g_strdup_printf("%5.1f%% %5.1f%% %8" PRIu64,
			       percent_of(row->self, selection->weight), total,
			       selection_samples(selection, row->self));
}

static void put_row(const struct top *top, int y, const struct top_row *row)
{
	const struct selection *selection = top->request.selection;
	g_autofree char *figures = figures_of(selection, row);
	uint32_t function = row->place.function;
	const char *const lead[] = {
		[TOP_FUNCTION] = row->place.process,
		[TOP_CALLER] = "  called by",
		[TOP_CALLEE] = "  calls",
	};

	if (function)
		put_cells(y, figures, lead[row->kind],
			  model_function_name(selection->model, function),
			  model_object_name(selection->model, function));
	else
		put_cells(y, figures, lead[row->kind],
			  "(nothing: the stack begins here)", "");
}

static void put_table(struct top *top, int y)
{
	size_t count = top->rows->len;

	put_titles(top, y++);
	top->page = LINES - 1 - y;
	top->first = MIN(top->first,
			 MIN(top->cursor, count - MIN(count, top->page)));
	if (top->cursor >= top->first + top->page)
		top->first = top->cursor + 1 - top->page;

	for (size_t i = top->first; i < MIN(count, top->first + top->page);
	     i++, y++) {
		put_row(top, y, top_row(top, i));
		if (i == top->cursor)
			mvchgat(y, 0, -1, A_REVERSE, 0, NULL);
	}
	if (count)
		return;
	if (top->request.selection->count)
		put(y, 0, "No row matches the filter.");
	else if (filter_narrows(&top->request.filter))
		put(y, 0, "No sample passes the filters on the command line.");
	else
		put(y, 0, "No samples.");
}

static void put_keys(const struct top *top)
{
	g_autofree char *search = text_printable(top->search->str);
	g_autofree char *line = NULL;

	if (top->typing)
		line = g_strdup_printf("Filter (Enter keeps it): %s_", search);
	else
		line = g_strdup_printf(
			"q quit  ? help  %s  a %s  s sort  / filter  p %s",
			top->opened.function ? "Esc back" : "Enter callers",
			top->all ? "recent" : "all",
			top->paused ? "go on" : "pause");
	put(LINES - 1, 0, line);
}

static void put_page(struct top *top)
{
	g_auto(GStrv) heading = top_heading(top, COLS);
	int y = 0;

	/* The titles, a row and the keys always have their lines. */
	for (; heading[y] && y < LINES - 3; y++)
		put(y, 0, heading[y]);
	if (top->request.selection)
		put_table(top, y);
	put_keys(top);
}

static void put_help(void)
{
	for (int y = 0; y < MIN((int)G_N_ELEMENTS(help), LINES - 1); y++)
		put(y, 0, help[y]);
	put(LINES - 1, 0, "Any key goes back.");
}

void top_draw(struct top *top)
{
	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES)
		mvaddstr(0, 0, "The window is too small; q quits.");
	else if (top->helping)
		put_help();
	else
		put_page(top);
	refresh();
}
