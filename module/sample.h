/* SPDX-License-Identifier: GPL-2.0 */
/* Capture, which every source shares: a task and its stacks, into a ring. */
#ifndef SPROF_SAMPLE_H
#define SPROF_SAMPLE_H

#include "bounds.h"
#include "sampler.h"

static inline void sprof_tally_count(struct sprof_tally *tally, u64 weight,
				     bool kept)
{
	tally->taken++;
	if (kept)
		return;
	tally->lost++;
	tally->lost_weight += weight;
}

/*
 * Samples the code that a timer interrupted at @regs, and counts the outcome in
 * @tally. Runs in that interrupt.
 */
void sprof_sample_interrupt(struct sprof_sampler *sampler,
			    struct sprof_tally *tally, struct pt_regs *regs,
			    u64 time, u64 weight);

/*
 * A wait is captured in two steps, since the user stack cannot be walked under
 * the locks that keep the thread still.
 */
struct sprof_waiter {
	struct sprof_wait record;
	struct task_struct *task;
	unsigned long switches;
	struct pt_regs user;
	u64 kernel[SPROF_MAX_KERNEL_DEPTH];
};

static inline bool sprof_task_on_cpu(struct task_struct *task)
{
#ifdef CONFIG_SMP
	/* Pairs with finish_task(): its registers have been saved. */
	return smp_load_acquire(&task->on_cpu);
#else
	return task == current;
#endif
}

/* Describes the running code. Runs under scheduler locks. */
void sprof_note_waker(struct sprof_sampler *sampler, struct sprof_waker *waker);

/*
 * Adds who and where @task is to a record that has its times and weights. The
 * caller keeps it off the CPU, and may hold scheduler locks.
 */
void sprof_note_waiter(struct sprof_sampler *sampler,
		       struct sprof_waiter *waiter, struct task_struct *task);

/*
 * Adds the user stack and writes the record; false if it is lost. The task's
 * address space is the current one, or else the caller has cleared @task. Runs
 * with interrupts off, and under no scheduler lock.
 */
bool sprof_sample_waiter(struct sprof_sampler *sampler,
			 struct sprof_waiter *waiter);

#endif
