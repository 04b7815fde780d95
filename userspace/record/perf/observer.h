/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Looks at profiled threads from outside, through /proc, and never stops one: for the
 * stacks of those that are blocked, and for command lines.
 */
#ifndef RECORD_PERF_OBSERVER_H
#define RECORD_PERF_OBSERVER_H

#include "record/perf/decoder.h"

struct observer {
	struct worker *worker;
	bool refused; /* a stack could not be read, for want of the right to ptrace */
	bool doubts_kernel; /* a thread has much less system time than was inferred */
	char *escaped; /* the name of a process that outlived its events; or NULL */
};

void observer_init(struct observer *observer);
void observer_deinit(struct observer *observer);

/* After switches_advance(): starts on the threads that have been blocked for a while. */
void observer_look(struct observer *observer, struct decoder *decoder);
/* Looks at every thread that is blocked, and waits for that unless a look gets stuck. */
void observer_look_at_all(struct observer *observer, struct decoder *decoder);
void observer_read_args(struct observer *observer,
			const struct sprof_task *task);
/* The kernel also ends a process's events when it executes a privileged program. */
void observer_check_end(struct observer *observer,
			const struct sprof_task *task);

/* Compares the kernel time that was @inferred for a thread with the kernel's own count. */
void observer_check_kernel(struct observer *observer,
			   const struct sprof_task *task, uint64_t inferred);

/* Gives the decoder what has been seen. Returns whether that is all. */
bool observer_collect(struct observer *observer, struct decoder *decoder);

#endif
