/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TOP_ROWS_H
#define TOP_ROWS_H

#include "top/state.h"

/* Makes the rows of the present page anew, and finds the cursor among them. */
void top_make_rows(struct top *top);

#endif
