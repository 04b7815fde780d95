/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOP_KEYS_H
#define TOP_KEYS_H

#include "top/state.h"

/* What must follow a key, besides drawing. */
enum top_effect {
	TOP_NOTHING,
	TOP_NEW_ROWS,
	TOP_NEW_SELECTION,
	TOP_QUIT,
};

/* Waits up to @ms for a key, or without limit if that is negative, and obeys it. */
enum top_effect top_take_key(struct top *top, int ms);

#endif
