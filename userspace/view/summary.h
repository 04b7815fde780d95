/* SPDX-License-Identifier: GPL-2.0 */
/* What any view may open with: how much was sampled, and how well. */
#ifndef VIEW_SUMMARY_H
#define VIEW_SUMMARY_H

#include "view/view.h"

void summary_print(const struct request *request);

/* Only the split between user, kernel and idle time. */
void summary_print_split(const struct request *request);

/* Only what was lost, cut, guessed or slowed. */
void summary_print_quality(const struct request *request);

/* The whole summary as an object, to which a view adds its own keys. */
json_t *summary_json(const struct selection *selection);

#endif
