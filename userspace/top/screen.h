/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOP_SCREEN_H
#define TOP_SCREEN_H

#include "top/state.h"

struct screen;

/* Takes the terminal over, until it is closed. */
struct screen *top_open_screen(GError **error);
void top_close_screen(struct screen *screen);

/* Also scrolls, to keep the cursor in sight. */
void top_draw(struct top *top);

#endif
