/* SPDX-License-Identifier: GPL-2.0 */
/* Adds interpreted frames to a sample whose native walk has found an interpreter. */
#ifndef SPROF_INTERP_CAPTURE_H
#define SPROF_INTERP_CAPTURE_H

#include "interp/layout.h"
#include "unwind/user.h"

/* The scratch space and caches of one capture at a time. */
struct sprof_interp;

/* Also has @native look for interpreters. Returns NULL or what kvfree() takes. */
struct sprof_interp *sprof_interp_create(struct sprof_layouts *layouts,
					 struct sprof_walk *native,
					 unsigned int depth, int node);

/* The rest run in any context with interrupts off, straight after the native walk. */

/*
 * Writes a struct sprof_interpreted of at most @room bytes, of which descriptions take at
 * most @spare. Returns its size, 0 if the thread is in no interpreted code, or -ENOSPC.
 */
ssize_t sprof_interp_capture(struct sprof_interp *interp, u64 time, void *to,
			     size_t room, size_t spare);

/* What was last captured will not reach the reader after all. */
void sprof_interp_retract(struct sprof_interp *interp);

/* Is @futex part of a GIL? If so, sets @holder to another thread, or NULL. Under RCU. */
bool sprof_interp_is_gil(struct sprof_interp *interp, u64 futex,
			 struct task_struct **holder);

#endif
