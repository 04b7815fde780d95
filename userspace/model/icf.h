/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that share one copy of their code; see digest/folding.h. */
#ifndef MODEL_ICF_H
#define MODEL_ICF_H

#include "model/model.h"

/*
 * A raw symbol for each function that has the code of @number, its own first.
 * It is folded if there are several.
 */
GStrv icf_symbols(const struct model *model, uint32_t number);

/* Whether there are more than that, which the profile had no room for. */
bool icf_is_partial(const struct model *model, uint32_t function);

#endif
