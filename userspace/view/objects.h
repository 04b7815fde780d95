/* SPDX-License-Identifier: GPL-2.0 */
/* The part of info that lists each object, with what it lacks and the remedy. */
#ifndef VIEW_OBJECTS_H
#define VIEW_OBJECTS_H

#include "view/view.h"

/* @cut_reasons has the words for each end of a stack. */
void objects_print(const struct request *request,
		   const char *const *cut_reasons);
json_t *objects_json(const struct request *request);

#endif
