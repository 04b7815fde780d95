/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the ways into and through a family's code, and where that code ends. */
#ifndef COVER_FLOW_H
#define COVER_FLOW_H

#include "cover/part.h"

/*
 * Completes the steps, and sets each part's extent and owner. False if the code
 * makes no sense, as when another tool's probe has overwritten some of it.
 */
bool flow_trace(const GPtrArray *family, GArray *edges,
		const struct kcore *kcore);

static inline bool step_is_padding(const struct step *step)
{
	return (step->kind == STEP_NOP && !step->traceable) ||
	       step->kind == STEP_BREAK || step->kind == STEP_FILL;
}

#endif
