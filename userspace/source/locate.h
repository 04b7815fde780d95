/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the frames that a user means by FUNCTION or FILE:LINE. */
#ifndef SOURCE_LOCATE_H
#define SOURCE_LOCATE_H

#include "query/selection.h"

/*
 * By frame: whether it is in the code that raw @name names. FUNCTION is as in
 * query/patterns.h, and FILE is any end of a path. A line is found in inlined calls
 * too, whether or not those are frames; @line gets its number for source_line(),
 * or 0 for a function. The error suggests what is near. The caller frees it.
 */
bool *locate_frames(const struct selection *selection, const char *name,
		    uint32_t *line, GError **error);

/*
 * Whether @pattern names a function that was inlined somewhere in @model, so that its
 * samples can be found only once inlined calls are frames.
 */
bool locate_is_inlined(const struct model *model, const char *pattern);

#endif
