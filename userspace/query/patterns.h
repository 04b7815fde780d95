/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the functions that a user means. Patterns are raw, with * and ?. */
#ifndef QUERY_PATTERNS_H
#define QUERY_PATTERNS_H

#include "base/text.h"
#include "model/model.h"

/*
 * By function: whether it is called @pattern, as shown or as mangled. Its inlined
 * copies and clones such as "f.cold" are included. Failing those, scopes and
 * template arguments are ignored. A name without parameters or a file means all
 * that have it, and folded code has several names. Last, ".." stands for what a view
 * left out. If none matches, the error suggests near names. The caller frees the result.
 */
bool *pattern_mark_functions(const struct model *model, const char *pattern,
			     GError **error);

/*
 * Sets the flags, by function, of those, or else of all in objects so called.
 * Fails likewise if there are none.
 */
bool pattern_mark_code(const struct model *model, const char *pattern,
		       bool *marks, GError **error);

/* Whether one of the raw @symbols fits @pattern at least as closely as any function does. */
bool pattern_means_symbols(const struct model *model, const char *pattern,
			   const GPtrArray *symbols);

#endif
