/* SPDX-License-Identifier: GPL-2.0 */
/* Capture, which every source shares: a task and its stacks, into a ring. */
#ifndef SPROF_SAMPLE_H
#define SPROF_SAMPLE_H

#include "arch/nmi.h"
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

/* A moment at which a source wants a sample of the current task. */
struct sprof_hit {
	struct pt_regs *regs;
	u64 time;
	u64 weight;
	/*
	 * SPROF_SAMPLE_IRQS_OFF and _NMI. If neither is set, the interrupted
	 * code holds no scheduler lock, so the capture may wake a task.
	 */
	u32 flags;
	bool at_entry; /* @regs are at the start of a kernel function */
};

/* A hit's flags, in an interrupt or NMI that came at @regs. */
static inline u32 sprof_interrupt_flags(struct pt_regs *regs)
{
	return (in_nmi() ? SPROF_SAMPLE_NMI : 0) |
	       (sprof_arch_irqs_were_off(regs) ? SPROF_SAMPLE_IRQS_OFF : 0);
}

/* Is the current task one to sample? Any context with preemption off. */
static inline bool sprof_sample_selected(struct sprof_sampler *sampler)
{
	if (sampler->follows && !sprof_thread_active(sampler->threads, current))
		return false;
	return sprof_cgroup_wanted(&sampler->cgroups, current);
}

/* These run in any context with interrupts off, and count in @tally. */

/*
 * Did the source interrupt task context? An NMI can also land in an IRQ or
 * softirq.
 */
static inline bool sprof_interrupted_task(void)
{
	return !in_serving_softirq() && hardirq_count() <= HARDIRQ_OFFSET;
}

/* Is the current task one to sample, and is it doing anything? */
static inline bool sprof_sample_wanted(struct sprof_sampler *sampler,
				       struct sprof_tally *tally, u64 weight)
{
	if (!sprof_sample_selected(sampler))
		return false;
	if (!is_idle_task(current) || !sprof_interrupted_task())
		return true;
	tally->idle++;
	tally->idle_weight += weight;
	return false;
}

void sprof_sample_take(struct sprof_sampler *sampler, struct sprof_tally *tally,
		       const struct sprof_hit *hit);

/* A record that is being built in place, in a context's ring. */
struct sprof_output {
	struct sprof_context *context;
	struct sprof_sample *sample;
	size_t room;
};

/*
 * sprof_sample_take() in two steps, for a source that learns the weight only
 * after the capture, and keeps its own tally. If begin returns true, end must
 * follow.
 */
bool sprof_sample_begin(struct sprof_sampler *sampler, unsigned int source,
			const struct sprof_hit *hit,
			struct sprof_output *output);
void sprof_sample_end(struct sprof_sampler *sampler,
		      struct sprof_output *output, u64 weight);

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

/* Under RCU. */
void sprof_identify_task(struct sprof_sampler *sampler, struct sprof_task *id,
			 struct task_struct *task);

/* Saves the current task and kernel stack as the waker. Under scheduler locks. */
void sprof_save_waker(struct sprof_sampler *sampler, struct sprof_waker *waker);

/*
 * The first fills in who @task is, and the second saves its kernel stack and user
 * registers. The caller keeps @task off the CPU. They run with interrupts off,
 * perhaps under scheduler locks.
 */
void sprof_identify_waiter(struct sprof_sampler *sampler,
			   struct sprof_wait *record, struct task_struct *task);
void sprof_save_waiter(struct sprof_waiter *waiter, struct task_struct *task);

/* Leaves @waiter with only the fixed part of its record. */
void sprof_forget_stacks(struct sprof_waiter *waiter);

/*
 * Adds the user stack and writes the record; false if it is lost. The task's
 * address space is the current one, or else the caller has cleared @task. Runs
 * with interrupts off, and under no scheduler lock. A NULL @context means this CPU's.
 */
bool sprof_sample_waiter(struct sprof_sampler *sampler,
			 struct sprof_waiter *waiter,
			 struct sprof_context *context);

#endif
