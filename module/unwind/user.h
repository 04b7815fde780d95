/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a user stack in the current address space, without faulting. */
#ifndef SPROF_UNWIND_USER_H
#define SPROF_UNWIND_USER_H

#include "maps.h"
#include "unwind/cache.h"
#include "unwind/hold.h"

struct sprof_walk {
	/* In. */
	struct sprof_maps *maps;
	struct sprof_rule_cache *cache;
	struct task_struct *task; /* whose address space is the current one */
	struct pt_regs *user; /* its saved registers */
	u64 *frames;
	unsigned int max_frames;
	bool more_stacks; /* SPROF_SETUP_MORE_STACKS */
	bool may_wake; /* a task: not in an NMI, nor under a scheduler lock */
	struct sprof_hold hold; /* for when it may not */

	/* Out. */
	unsigned int nr_frames;
	u32 flags; /* SPROF_SAMPLE_* */
	struct sprof_regs regs; /* of the last frame */

	/* Out, for a walk that the reader could finish. */
	u64 snapshot; /* an ID, or 0 if there is no recent one */
	unsigned long stack_end; /* of the stack's mapping; 0 if unknown */
};

/* Returns a SPROF_END_* value. Any context with interrupts off. */
int sprof_walk_user(struct sprof_walk *walk);

#endif
