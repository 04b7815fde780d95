/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions that a user means. Patterns are raw, with * and ?. */
#ifndef MODEL_NAMES_H
#define MODEL_NAMES_H

#include "base/spelling.h"
#include "model/model.h"

/*
 * The functions called @pattern, as shown or as mangled, with their inlined
 * copies and clones such as "f.cold"; failing those, the ones so called without
 * their scope and template arguments. A name without parameters or a file means
 * all that have it, and folded code has several names. The array holds uint32_t, and is never
 * empty: the error suggests near names.
 */
GArray *names_find_functions(const struct model *model, const char *pattern,
			     GError **error);

/*
 * Sets the flags, by function, of those, or else of all in objects so called.
 * Fails likewise if there are none.
 */
bool names_mark_code(const struct model *model, const char *pattern,
		     bool *marks, GError **error);

#endif
