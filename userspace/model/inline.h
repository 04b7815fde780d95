/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_INLINE_H
#define MODEL_INLINE_H

#include "model/filter.h"

/*
 * Gives each inlined call a frame, of a MODEL_FUNCTION_INLINED function, in the
 * stacks of the threads that @filter takes. The frame has the address and flags
 * of the real one. Call it once, before anything is selected.
 */
void model_inline(struct model *model, const struct filter *filter);

/*
 * Reads debug information for static functions whose symbols and files' names are alike,
 * so that views with and without inlined calls tell them apart in the same way.
 */
void model_place_namesakes(struct model *model);

#endif
