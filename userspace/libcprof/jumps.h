/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the shadow stack true when functions are left without their exit hook. */
#ifndef LIBCPROF_JUMPS_H
#define LIBCPROF_JUMPS_H

#include "libcprof/shadow.h"

/*
 * In a critical section: repairs the stack when a hook does not match the top
 * frame.
 */
void cprof_resync_on_entry(struct shadow_stack *shadow,
			   const struct frame *entered);
void cprof_resync_on_exit(struct shadow_stack *shadow, uintptr_t function,
			  uintptr_t sp);

enum jump_kind {
	JUMP_TO_SETJMP,
	JUMP_TO_CATCH,
};

/* The thread goes on in the frame whose stack pointer is @sp. */
void cprof_jump(enum jump_kind kind, uintptr_t sp);

/* The frames that cprof_suspend() would save. */
size_t cprof_suspend_count(void);

/*
 * The thread leaves its stack for another. Saves up to @room frames and returns
 * their number, for whichever thread comes back to that stack.
 */
size_t cprof_suspend(struct frame *saved, size_t room);
void cprof_resume(const struct frame *saved, size_t count);

#endif
