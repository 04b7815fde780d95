/* SPDX-License-Identifier: GPL-2.0 */
/* Copies what the reader needs to finish a walk. */
#ifndef SPROF_UNWIND_COPY_H
#define SPROF_UNWIND_COPY_H

#include "unwind/user.h"

/*
 * Puts a struct sprof_copy and at most @max_stack bytes of stack at @copy, if
 * all that fits in @room. Returns its size, or 0. Runs where the walk did.
 */
size_t sprof_copy_stack(const struct sprof_walk *walk, struct sprof_copy *copy,
			size_t max_stack, size_t room);

#endif
