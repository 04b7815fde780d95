/* SPDX-License-Identifier: GPL-2.0 */
/* From the patterns of --cover to the functions that they mean. */
#ifndef COVER_CHOOSE_H
#define COVER_CHOOSE_H

#include "cover/part.h"

/* Appends to @patterns, which owns its strings. */
bool choose_parse(const char *text, GPtrArray *patterns, GError **error);

/*
 * Returns the families, each a GPtrArray that owns its parts, which have no sizes
 * yet. A pattern that matches nothing is an error, whose code is ERANGE.
 */
GPtrArray *choose_families(const struct kallsyms *kallsyms,
			   const GPtrArray *patterns, GError **error);

#endif
