/* SPDX-License-Identifier: GPL-2.0 */
/* The part of "info" that says where stacks rest on a guess. */
#ifndef VIEW_GUESSES_H
#define VIEW_GUESSES_H

#include "view/view.h"

void guesses_print(const struct request *request);
json_t *guesses_json(const struct request *request);

#endif
