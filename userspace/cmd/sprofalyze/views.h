/* SPDX-License-Identifier: GPL-2.0 */
#ifndef CMD_SPROFALYZE_VIEWS_H
#define CMD_SPROFALYZE_VIEWS_H

#include "view/view.h"

/* In the order of --help, ending with NULL. The first is the default. */
extern const struct view *const views[];

/* NULL if there is none. */
const struct view *view_find(const char *name);

#endif
