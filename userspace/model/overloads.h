/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Names for symbols that are no functions of the model, such as inlined calls in
 * a listing. See model/distinct.h for those that are.
 */
#ifndef MODEL_OVERLOADS_H
#define MODEL_OVERLOADS_H

#include "model/model.h"

struct overloads {
	GHashTable *noted; /* symbols, by address */
	GHashTable *signatures; /* by name: the only one, or NULL for several */
};

void overloads_init(struct overloads *overloads);
void overloads_deinit(struct overloads *overloads);

/* @symbol must last as long as @overloads. */
void overloads_note(struct overloads *overloads, const struct model *model,
		    const char *symbol);

/* Notes @symbol, and names it with parameters if others have its name. */
const char *overloads_name(struct overloads *overloads,
			   const struct model *model, const char *symbol);

#endif
