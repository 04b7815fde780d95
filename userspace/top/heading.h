/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOP_HEADING_H
#define TOP_HEADING_H

#include "top/state.h"

#define TOP_REFRESH_MS 1000

/* The lines above the table, wrapped to @width. The caller frees them. */
GStrv top_heading(const struct top *top, int width);

#endif
