// SPDX-License-Identifier: GPL-2.0
#include "top/top.h"

#include <curses.h>
#include <unistd.h>

#define ESCAPE 27
#define DELETE 127
#define MAX_SEARCH 200

/* The numbers of curses' function keys are those of letters too. */
#define SPECIAL(key) (-(key))

static void move_cursor(struct top *top, long step)
{
	long last = (long)top->rows->len - 1;

	if (last < 0)
		return;
	top->cursor = CLAMP((long)top->cursor + step, 0, last);
	/* At the top it stays there, to keep the hottest rows in sight. */
	top->chosen = top->cursor ? *top_row(top, top->cursor) :
				    (struct top_row){};
}

static enum top_effect start_over(struct top *top)
{
	top->chosen = (struct top_row){};
	return TOP_NEW_ROWS;
}

static enum top_effect open_row(struct top *top)
{
	if (!top->rows->len || !top_row(top, top->cursor)->place.function)
		return TOP_NOTHING;
	top->opened = top_row(top, top->cursor)->place;
	return start_over(top);
}

static enum top_effect go_back(struct top *top)
{
	if (!top->opened.function)
		g_string_truncate(top->search, 0);
	top->chosen = (struct top_row){ .place = top->opened };
	top->opened = (struct top_place){};
	return TOP_NEW_ROWS;
}

static enum top_effect type(struct top *top, int key)
{
	GString *search = top->search;

	if (key == '\n' || key == SPECIAL(KEY_ENTER)) {
		top->typing = false;
	} else if (key == ESCAPE) {
		top->typing = false;
		g_string_truncate(search, 0);
	} else if (key == DELETE || key == '\b' ||
		   key == SPECIAL(KEY_BACKSPACE)) {
		if (search->len)
			g_string_truncate(
				search,
				g_utf8_prev_char(search->str + search->len) -
					search->str);
	} else if (key >= ' ' && search->len < MAX_SEARCH) {
		g_string_append_unichar(search, key);
	}
	return start_over(top);
}

static enum top_effect switch_clock(struct top *top)
{
	const struct selection *selection = top->request.selection;

	if (!selection || !model_recording(selection->model, 0)->wall ||
	    (top->request.filter.event && !selection->event->timed))
		return TOP_NOTHING;
	top->request.filter.wall = !top->request.filter.wall;
	return TOP_NEW_SELECTION;
}

static long step_of(const struct top *top, int key)
{
	switch (key) {
	case 'k':
	case SPECIAL(KEY_UP):
		return -1;
	case 'j':
	case SPECIAL(KEY_DOWN):
		return 1;
	case SPECIAL(KEY_PPAGE):
		return -(long)top->page;
	case SPECIAL(KEY_NPAGE):
		return top->page;
	case SPECIAL(KEY_HOME):
		return -(long)top->rows->len;
	case SPECIAL(KEY_END):
		return top->rows->len;
	}
	return 0;
}

static enum top_effect obey(struct top *top, int key)
{
	switch (key) {
	case 'q':
		return TOP_QUIT;
	case 'a':
		top->all = !top->all;
		return TOP_NEW_SELECTION;
	case 'w':
		return switch_clock(top);
	case 's':
		top->order = (top->order + 1) % TOP_ORDERS;
		top->opened = (struct top_place){};
		return start_over(top);
	case '/':
		top->typing = true;
		top->opened = (struct top_place){};
		return start_over(top);
	case '\n':
	case SPECIAL(KEY_ENTER):
	case SPECIAL(KEY_RIGHT):
		return open_row(top);
	case ESCAPE:
	case SPECIAL(KEY_LEFT):
		return go_back(top);
	case 'p':
	case ' ':
		top->paused = !top->paused;
		break;
	case '?':
	case 'h':
		top->helping = true;
		break;
	default:
		move_cursor(top, step_of(top, key));
	}
	return TOP_NOTHING;
}

enum top_effect top_take_key(struct top *top, int ms)
{
	wint_t code;
	int kind, key;

	timeout(ms);
	kind = get_wch(&code);
	/* A terminal that has hung up fails every read at once. */
	if (kind == ERR)
		return isatty(STDIN_FILENO) ? TOP_NOTHING : TOP_QUIT;

	key = kind == KEY_CODE_YES ? SPECIAL((int)code) : (int)code;
	if (key == SPECIAL(KEY_RESIZE))
		return TOP_NOTHING;
	if (top->helping) {
		top->helping = false;
		return TOP_NOTHING;
	}
	return top->typing ? type(top, key) : obey(top, key);
}
