// SPDX-License-Identifier: GPL-2.0
/*
 * Reports the threads that are off-CPU at a listing, or when a session stops. A
 * worker adopts each one's mm, so that the stack is walked as it would be at a
 * wake-up.
 */
#include <linux/kthread.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "source/tasks.h"
#include "source/wait.h"

/* A full table has about 4,000 threads in so many. */
#define BUCKETS_AT_ONCE 256

/* Under RCU. Without the wait's lock, the answer is only a hint. */
static bool has_news(struct sprof_waits *waits, struct sprof_thread *thread,
		     const struct sprof_wait_request *request)
{
	const struct sprof_thread_wait *wait = &thread->wait;
	u64 began = READ_ONCE(wait->began);

	if (!began || began >= request->limit || READ_ONCE(thread->dormant))
		return false;
	if (READ_ONCE(wait->open) && !request->stop && !request->again)
		return wait->listed_blocked &&
		       READ_ONCE(wait->woken) >= waits->sampler->from;
	return sprof_wait_is_wanted(waits, thread);
}

/* With a reference, or NULL. Each is found once in a pass. */
static struct task_struct *next_waiter(struct sprof_waits *waits,
				       struct hlist_head *bucket,
				       const struct sprof_wait_request *request)
{
	struct task_struct *task = NULL;
	struct sprof_thread *thread;

	rcu_read_lock();
	hlist_for_each_entry_rcu(thread, bucket, link) {
		if (has_news(waits, thread, request) &&
		    thread->wait.visited != waits->pass) {
			thread->wait.visited = waits->pass;
			task = get_task_struct(thread->task);
			break;
		}
	}
	rcu_read_unlock();
	return task;
}

/* With interrupts off. True if there is a record to write. */
static bool take_wait(struct sprof_waits *waits, struct task_struct *task,
		      const struct sprof_wait_request *request)
{
	struct sprof_thread *thread = sprof_thread_find(waits->threads, task);
	bool saved = false;

	if (!thread)
		return false;
	raw_spin_lock(&thread->wait.lock);
	/* In this order, since a thread that is on a CPU may have a stale wait. */
	if (!sprof_task_on_cpu(task) && has_news(waits, thread, request)) {
		/* Only a task that has died gives up its kernel stack. */
		bool dead = READ_ONCE(task->__state) == TASK_DEAD;

		if (!dead)
			saved = request->stop ?
					sprof_wait_cut_short(waits, thread) :
					sprof_wait_open(waits, thread);
		if (dead || request->stop)
			WRITE_ONCE(thread->wait.began, 0);
	}
	raw_spin_unlock(&thread->wait.lock);
	return saved;
}

static void emit(struct sprof_waits *waits)
{
	struct sprof_sampler *sampler = waits->sampler;
	struct sprof_context *context = &sampler->flush_context;
	struct sprof_waiter *waiter = &waits->flushed;
	u32 flags = waiter->record.flags;
	bool kept;

	local_irq_disable();
	kept = sprof_sample_waiter(sampler, waiter, context);
	/* These must not be lost, and always fit without their user stacks. */
	if (!kept && flags & (SPROF_WAIT_OPEN | SPROF_WAIT_WAS_OPEN)) {
		waiter->task = NULL;
		kept = sprof_sample_waiter(sampler, waiter, context);
	}
	local_irq_enable();
	if (!(flags & SPROF_WAIT_OPEN))
		sprof_tally_count(&waits->flushed_tally,
				  waiter->record.sample.weight, kept);
}

/* If the wait is still there to take, the task has not run, nor changed mm. */
static void report(struct sprof_waits *waits, struct task_struct *task,
		   const struct sprof_wait_request *request)
{
	struct sprof_exit_ref *exit_ref = sprof_exit_ref_get(task->tgid);
	struct mm_struct *mm = get_task_mm(task);
	bool saved;

	if (mm)
		kthread_use_mm(mm);
	local_irq_disable();
	saved = take_wait(waits, task, request);
	local_irq_enable();
	if (saved && mm)
		sprof_tasks_introduce(waits->sampler, task);
	if (saved)
		emit(waits);
	if (mm) {
		kthread_unuse_mm(mm);
		sprof_exit_ref_put_mm(exit_ref, mm);
	} else {
		sprof_exit_ref_cancel(exit_ref);
	}
}

/* Unlike an interrupt, the flush can wait for room. False if it should end. */
static bool wait_for_room(struct sprof_waits *waits)
{
	struct sprof_sampler *sampler = waits->sampler;

	while (!READ_ONCE(waits->abandoned)) {
		cond_resched();
		if (!sprof_ring_wants_reader(&sampler->flush_context.ring) &&
		    !sprof_sideband_wants_reader(&sampler->sideband) &&
		    sprof_maps_backlog(&sampler->maps) <
			    SPROF_MAPS_REQUESTS / 2)
			return true;
		schedule_timeout_idle(1);
	}
	return false;
}

/* Does what may sleep for long, before an mm is held. False if the pass should end. */
static bool prepare(struct sprof_waits *waits,
		    const struct sprof_wait_request *request)
{
	struct mem_cgroup *old;

	if (request->stop) {
		kfree(waits->spare);
		waits->spare = NULL;
		return wait_for_room(waits);
	}
	/* If this fails, the next listing finds the wait again. */
	old = set_active_memcg(waits->sampler->memcg);
	if (!waits->spare)
		waits->spare = kmalloc(sizeof(*waits->spare),
				       GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	set_active_memcg(old);
	return wait_for_room(waits) &&
	       READ_ONCE(waits->sampler->until) == U64_MAX;
}

void sprof_waits_flush(struct sprof_waits *waits,
		       const struct sprof_wait_request *request)
{
	struct sprof_threads *threads = waits->threads;
	unsigned int i, visited = 0;
	struct task_struct *task;
	bool locking = false;

	waits->pass++;
	for_each_set_bit(i, threads->occupied, HASH_SIZE(threads->table)) {
		while ((task = next_waiter(waits, &threads->table[i],
					   request))) {
			bool go_on;

			/* After this, every probe has seen the new @steady_from. */
			if (!locking)
				synchronize_rcu();
			locking = true;
			go_on = prepare(waits, request);
			if (go_on)
				report(waits, task, request);
			put_task_struct(task);
			if (!go_on)
				return;
		}
		if (!(++visited % BUCKETS_AT_ONCE))
			cond_resched();
	}
}

void sprof_waits_settle(struct sprof_waits *waits)
{
	struct llist_node *owed = llist_del_all(&waits->owed);
	struct llist_node *spent = llist_del_all(&waits->spent);
	struct sprof_open_wait *open, *next;

	llist_for_each_entry_safe(open, next, spent, link)
		kfree(open);
	llist_for_each_entry_safe(open, next, owed, link) {
		if (wait_for_room(waits)) {
			waits->flushed.record = open->record;
			sprof_forget_stacks(&waits->flushed);
			emit(waits);
		}
		kfree(open);
	}
}
