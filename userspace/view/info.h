/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of the info view. */
#ifndef VIEW_INFO_H
#define VIEW_INFO_H

#include "view/view.h"

/* @cut_reasons has the words for each end of a stack. */
void objects_print(const struct request *request,
		   const char *const *cut_reasons);
json_t *objects_json(const struct request *request);

void guesses_print(const struct request *request);
json_t *guesses_json(const struct request *request);

#endif
