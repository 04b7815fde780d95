/* SPDX-License-Identifier: GPL-2.0 */
/* What a thread waited for, judged from the names in its kernel stack. */
#ifndef RECORD_CAUSE_H
#define RECORD_CAUSE_H

#include <linux/sprof.h>
#include <stdbool.h>

#include "format/schema.h"

/* What one kernel function says about a stack that holds it; never 0. */
uint32_t cause_clue(const char *function);

/* The clues of a kernel stack, leaf first. */
struct clues {
	const uint32_t *frames;
	unsigned int count;
};

/* @io: the kernel counted the thread as waiting for I/O. */
enum prof_cause cause_of_wait(struct clues waiter, struct clues waker, bool io);

/* Was the wake-up the work of the thread that was running? */
bool cause_is_thread(uint32_t waker_flags, struct clues waker);

#endif
