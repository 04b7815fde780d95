/* SPDX-License-Identifier: GPL-2.0 */
/* The jump tables of switch statements, as GCC makes them for the kernel. */
#ifndef COVER_SWITCH_H
#define COVER_SWITCH_H

#include "cover/part.h"

/*
 * Marks as entered what the computed jump @index of @part is seen to lead to. If
 * that is surely all, the jump becomes a STEP_LEAVE.
 */
void switch_follow(const GPtrArray *family, const struct part *part,
		   guint index, const struct kcore *kcore);

#endif
