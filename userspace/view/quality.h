/* SPDX-License-Identifier: GPL-2.0 */
/* The shares of a selection that are lost, cut, unnamed or guessed, by weight. */
#ifndef VIEW_QUALITY_H
#define VIEW_QUALITY_H

#include "view/view.h"

/* The line "Quality". */
void quality_print(const struct request *request);

/* The same shares, as percentages. */
json_t *quality_json(const struct selection *selection);

/* As in "0.3%", where "0.0%" is kept for none at all. The caller frees it. */
char *quality_percent(uint64_t part, uint64_t whole);

#endif
