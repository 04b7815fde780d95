// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

#include "bounds.h"
#include "compat.h"
#include "memcg.h"
#include "thread.h"
#include "tracepoint.h"

/* Parents come before their children, so more than two means a fork storm. */
#define MAX_PASSES 8

/*
 * Every session's table. The hooks are attached while there is one. They may be
 * preempted before they start, and so can outlast any table that they were given.
 */
static LIST_HEAD(tables);
static DEFINE_MUTEX(tables_lock);

#define for_each_table(threads) list_for_each_entry_rcu(threads, &tables, link)

static unsigned int bucket_of(const struct task_struct *task)
{
	return hash_min((unsigned long)task, SPROF_THREAD_BITS);
}

/*
 * Runs under RCU. The task is one that RCU still shows, or has not
 * run yet, so on_free() is still to come.
 */
static int add(struct sprof_threads *threads, struct task_struct *task,
	       bool dormant)
{
	struct mem_cgroup *old = set_active_memcg(threads->memcg);
	struct sprof_thread *thread;
	unsigned long flags;
	int err = 0;

	thread = kzalloc(sizeof(*thread),
			 GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
	set_active_memcg(old);
	raw_spin_lock_irqsave(&threads->lock, flags);
	if (sprof_thread_find(threads, task))
		err = -EEXIST;
	else if (!thread || threads->count == SPROF_MAX_THREADS)
		err = -ENOMEM;
	if (err)
		goto unlock;
	thread->task = get_task_struct(task);
	thread->dormant = dormant;
	raw_spin_lock_init(&thread->wait.lock);
	thread->wait.began = ktime_get_ns();
	set_bit(bucket_of(task), threads->occupied);
	hash_add_rcu(threads->table, &thread->link, (unsigned long)task);
	threads->count++;
unlock:
	raw_spin_unlock_irqrestore(&threads->lock, flags);
	if (err)
		kfree(thread);
	return err;
}

static void free_thread(struct rcu_head *rcu)
{
	struct sprof_thread *thread =
		container_of(rcu, struct sprof_thread, rcu);

	put_task_struct(thread->task);
	kfree(thread->wait.open);
	kfree(thread);
}

/* A tracepoint in the parent, before the child first runs. Must not sleep. */
static void on_fork(void *data, struct task_struct *child,
		    SPROF_CLONE_FLAGS flags)
{
	struct sprof_threads *threads;

	/* Bringing a CPU up forks its idle task. */
	if (!child->pid)
		return;
	/* Pairs with follow_pass(): it sees the child, or we see the parent. */
	smp_mb();
	rcu_read_lock();
	for_each_table(threads) {
		struct sprof_thread *parent =
			sprof_thread_find(threads, current);
		struct sprof_thread_watcher *watcher =
			rcu_dereference(threads->watcher);

		if (!parent)
			continue;
		if (add(threads, child, parent->dormant) == -ENOMEM)
			atomic64_inc(&threads->missed);
		if (watcher && !parent->dormant)
			watcher->forked(watcher, child);
	}
	rcu_read_unlock();
}

/* A tracepoint in the task that execs. Must not sleep. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid,
		    struct linux_binprm *binprm)
{
	struct sprof_threads *threads;

	rcu_read_lock();
	for_each_table(threads) {
		struct sprof_thread *thread = sprof_thread_find(threads, task);
		struct sprof_thread_watcher *watcher =
			rcu_dereference(threads->watcher);

		if (thread && watcher)
			watcher->execed(watcher, thread);
		if (!thread || !thread->dormant)
			continue;
		WRITE_ONCE(thread->wait.began, 0);
		/* Pairs with sprof_thread_active(). */
		smp_store_release(&thread->dormant, false);
	}
	rcu_read_unlock();
}

static void drop(struct sprof_threads *threads, struct task_struct *task)
{
	struct sprof_thread *thread = sprof_thread_find(threads, task);
	unsigned long flags;

	if (!thread)
		return;
	raw_spin_lock_irqsave(&threads->lock, flags);
	hash_del_rcu(&thread->link);
	if (hlist_empty(&threads->table[bucket_of(task)]))
		clear_bit(bucket_of(task), threads->occupied);
	threads->count--;
	raw_spin_unlock_irqrestore(&threads->lock, flags);
	call_rcu(&thread->rcu, free_thread);
}

/* In an RCU callback, once the task has been reaped and has last run. */
static void on_free(void *data, struct task_struct *task)
{
	struct sprof_threads *threads;

	rcu_read_lock();
	for_each_table(threads)
		drop(threads, task);
	rcu_read_unlock();
}

static const struct sprof_hook hooks[] = { { "sched_process_free", on_free },
					   { "sched_process_exec", on_exec },
					   { "task_newtask", on_fork },
					   {} };

static bool belongs(struct sprof_threads *threads, struct task_struct *task,
		    struct task_struct *root)
{
	if (!root || same_thread_group(task, root))
		return true;
	return !same_thread_group(task, current) &&
	       sprof_thread_find(threads, rcu_dereference(task->real_parent));
}

/* Under RCU. True if it added any. */
static bool follow_pass(struct sprof_threads *threads, struct task_struct *root,
			bool dormant, unsigned int *missed)
{
	struct task_struct *process, *task;
	bool added = false;

	/* Pairs with on_fork(). */
	smp_mb();
	*missed = 0;
	for_each_process_thread(process, task) {
		int err;

		if (sprof_thread_find(threads, task) ||
		    !belongs(threads, task, root))
			continue;
		err = add(threads, task, dormant);
		added |= !err;
		*missed += err == -ENOMEM;
	}
	return added;
}

/* Under RCU. With no @root, every thread. */
static void follow(struct sprof_threads *threads, struct task_struct *root,
		   bool dormant)
{
	unsigned int pass, missed;

	/* A thread may have forked after one pass began and before it was in. */
	for (pass = 0; pass < MAX_PASSES; pass++)
		if (!follow_pass(threads, root, dormant, &missed))
			break;
	atomic64_add(missed, &threads->missed);
}

void sprof_threads_follow_all(struct sprof_threads *threads)
{
	rcu_read_lock();
	follow(threads, NULL, false);
	rcu_read_unlock();
}

int sprof_threads_follow(struct sprof_threads *threads, pid_t pid,
			 struct pid_namespace *ns, bool from_exec)
{
	struct task_struct *root;

	rcu_read_lock();
	root = pid_task(find_pid_ns(pid, ns), PIDTYPE_PID);
	if (root)
		follow(threads, root, from_exec);
	rcu_read_unlock();
	return root ? 0 : -ESRCH;
}

static int publish(struct sprof_threads *threads)
{
	int err = 0;

	mutex_lock(&tables_lock);
	if (list_empty(&tables))
		err = sprof_hooks_attach(hooks, NULL);
	if (!err)
		list_add_rcu(&threads->link, &tables);
	mutex_unlock(&tables_lock);
	return err;
}

static void withdraw(struct sprof_threads *threads)
{
	mutex_lock(&tables_lock);
	list_del_rcu(&threads->link);
	if (list_empty(&tables))
		sprof_hooks_detach(hooks, NULL);
	else
		synchronize_rcu();
	mutex_unlock(&tables_lock);
}

struct sprof_threads *sprof_threads_create(struct mem_cgroup *memcg)
{
	struct sprof_threads *threads;
	int err;

	check_trace_callback_type_sched_process_free(on_free);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_task_newtask(on_fork);

	threads = kvzalloc(sizeof(*threads), GFP_KERNEL_ACCOUNT);
	if (!threads)
		return ERR_PTR(-ENOMEM);
	raw_spin_lock_init(&threads->lock);
	threads->memcg = memcg;
	err = publish(threads);
	if (err) {
		kvfree(threads);
		return ERR_PTR(err);
	}
	return threads;
}

/* No source is running, so the hooks are the last readers. */
void sprof_threads_destroy(struct sprof_threads *threads)
{
	struct sprof_thread *thread;
	struct hlist_node *next;
	int bucket;

	if (!threads)
		return;
	withdraw(threads);
	hash_for_each_safe(threads->table, bucket, next, thread, link)
		free_thread(&thread->rcu);
	kvfree(threads);
}
