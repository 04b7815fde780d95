/* SPDX-License-Identifier: GPL-2.0 */
/* Which parts of a model matter, before anything is selected. */
#ifndef MODEL_REACH_H
#define MODEL_REACH_H

#include "model/filter.h"

/*
 * By stack: the samples in and below it, of any event or state, in the threads
 * that @filter takes. Stack 0 has them all. The caller frees it.
 */
uint32_t *reach_stacks(const struct model *model, const struct filter *filter);

#endif
