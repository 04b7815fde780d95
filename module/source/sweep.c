// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the threads that are still waiting when a session stops. It borrows each
 * one's address space, so that the stack is read as it would be at a wake-up.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "source/wait.h"

static bool was_waiting(struct sprof_waits *waits, struct sprof_thread *thread)
{
	u64 began = READ_ONCE(thread->wait.began);

	return began && began < waits->sampler->until &&
	       !READ_ONCE(thread->dormant);
}

/* With a reference, or NULL. Each is found once, since take_wait() ends it. */
static struct task_struct *next_waiter(struct sprof_waits *waits,
				       struct hlist_head *bucket)
{
	struct task_struct *task = NULL;
	struct sprof_thread *thread;

	rcu_read_lock();
	hlist_for_each_entry_rcu(thread, bucket, link) {
		if (was_waiting(waits, thread)) {
			task = get_task_struct(thread->task);
			break;
		}
	}
	rcu_read_unlock();
	return task;
}

/* With interrupts off. True if there is a record to write. */
static bool take_wait(struct sprof_waits *waits, struct task_struct *task)
{
	struct sprof_thread *thread = sprof_thread_find(waits->threads, task);
	bool noted = false;

	if (!thread)
		return false;
	raw_spin_lock(&thread->wait.lock);
	if (was_waiting(waits, thread)) {
		/* Only a task that has died gives up its kernel stack. */
		if (!sprof_task_on_cpu(task) &&
		    READ_ONCE(task->__state) != TASK_DEAD)
			noted = sprof_wait_cut_short(waits, thread);
		thread->wait.began = 0;
	}
	raw_spin_unlock(&thread->wait.lock);
	return noted;
}

static void emit(struct sprof_waits *waits)
{
	struct sprof_sampler *sampler = waits->sampler;
	struct sprof_sample *sample = &waits->swept.record.sample;

	sample->source = this_cpu_ptr(waits->pace)->tally.source;
	sprof_tally_count(&waits->swept_tally, sample->weight,
			  sprof_sample_waiter(sampler, &waits->swept,
					      &sampler->sweep_lane));
}

/* If the wait is still there to take, the task has not run, nor changed mm. */
static void report(struct sprof_waits *waits, struct task_struct *task)
{
	struct sprof_loan *loan = sprof_loan_take(task->tgid);
	struct mm_struct *mm = get_task_mm(task);

	if (mm)
		kthread_use_mm(mm);
	local_irq_disable();
	if (take_wait(waits, task))
		emit(waits);
	local_irq_enable();
	if (mm) {
		kthread_unuse_mm(mm);
		sprof_loan_return_mm(loan, mm);
	} else {
		sprof_loan_cancel(loan);
	}
}

/* Unlike an interrupt, the sweep can wait for room. False if it should end. */
static bool wait_for_room(struct sprof_waits *waits)
{
	struct sprof_sampler *sampler = waits->sampler;

	while (!READ_ONCE(waits->abandoned)) {
		cond_resched();
		if (!sprof_ring_wants_reader(&sampler->sweep_lane.ring) &&
		    sprof_maps_backlog(&sampler->maps) <
			    SPROF_MAPS_REQUESTS / 2)
			return true;
		schedule_timeout_idle(1);
	}
	return false;
}

void sprof_waits_sweep(struct sprof_waits *waits)
{
	struct hlist_head *table = waits->threads->table;
	struct task_struct *task;
	unsigned int i;

	for (i = 0; i < HASH_SIZE(waits->threads->table); i++) {
		while ((task = next_waiter(waits, &table[i]))) {
			bool go_on = wait_for_room(waits);

			if (go_on)
				report(waits, task);
			put_task_struct(task);
			if (!go_on)
				return;
		}
	}
}
