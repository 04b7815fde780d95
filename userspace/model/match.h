/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pairs up the functions of two builds, by name and object. What a rebuild
 * changes must not look like one function gone and another new:
 *
 * - clones, such as "f.isra.0" and "f.cold", count as "f";
 * - objects whose name only one side has, such as app-old and app-new, are one;
 * - in a build that only one side has, code without names is one function.
 */
#ifndef MODEL_MATCH_H
#define MODEL_MATCH_H

#include "model/runs.h"

#define MATCH_UNNAMED "[unnamed]"

struct match {
	const char *function;
	const char *object; /* as it is called afterwards, if it is there */
};

/*
 * Appends a struct match to @matches for each function that was sampled, and
 * returns their indices by function. The caller frees that.
 */
uint32_t *match_functions(const struct selection *selection,
			  const struct runs *runs, GArray *matches);

#endif
