/* SPDX-License-Identifier: GPL-2.0 */
/* Functions that share one copy of their code; see elf/folding.h. */
#ifndef MODEL_FOLDED_H
#define MODEL_FOLDED_H

#include "model/model.h"

/*
 * A raw symbol for each function that has the code of @number, its own first.
 * It is folded if there are several.
 */
GStrv folded_symbols(const struct model *model, uint32_t number);

/* Whether there are more than that, which the profile had no room for. */
bool folded_is_partial(const struct model *model, uint32_t function);

/*
 * Unmarks the functions whose other symbols are only aliases, where debug
 * information is at hand to show that. See search_build() for @places.
 */
void folded_check(struct model *model, char *const *places);

#endif
