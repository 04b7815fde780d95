/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads that a session follows. Membership is inherited at fork, so a
 * daemon stays in, and is keyed by task, since an exec can change a thread's ID.
 */
#ifndef SPROF_THREAD_H
#define SPROF_THREAD_H

#include <linux/hashtable.h>
#include <linux/sched.h>
#include <linux/sprof.h>

/*
 * A thread's present wait. The scheduler orders the probes that write it: out,
 * waking, in. @lock is for the sweep: once that begins, the last two take it, so
 * holding it keeps a thread off the CPU. Nothing is taken inside.
 */
struct sprof_thread_wait {
	raw_spinlock_t lock;
	bool preempted;
	bool phased; /* @credit has had its random start */
	u64 began; /* 0 while it runs; stale until it first leaves the CPU */
	u64 woken; /* 0 if no waker has been seen */
	u64 blocked_weight;
	s64 credit; /* short waiting left until its next tick */
	struct sprof_waker waker; /* valid with a @blocked_weight */
};

struct sprof_thread {
	struct hlist_node link;
	struct task_struct *task; /* holds a reference */
	bool dormant; /* until its next exec */
	struct sprof_thread_wait wait;
	struct rcu_head rcu;
};

/* Readers use RCU. @lock covers changes to @table, and @count. */
struct sprof_threads {
	struct list_head link; /* among all sessions' */
	raw_spinlock_t lock;
	struct mem_cgroup *memcg;
	u64 count;
	atomic64_t missed;
	DECLARE_HASHTABLE(table, 13);
};

/* Returns an ERR_PTR. */
struct sprof_threads *sprof_threads_create(struct mem_cgroup *memcg);
void sprof_threads_destroy(struct sprof_threads *threads);

/* @pid is in the namespace @ns. */
int sprof_threads_follow(struct sprof_threads *threads, pid_t pid,
			 struct pid_namespace *ns, bool from_exec);

void sprof_threads_follow_all(struct sprof_threads *threads);

/* Any context, under RCU or with preemption off. */
static inline struct sprof_thread *
sprof_thread_find(struct sprof_threads *threads, const struct task_struct *task)
{
	struct sprof_thread *thread;

	lockdep_assert(!preemptible() || rcu_preempt_depth());
	hash_for_each_possible_rcu(threads->table, thread, link,
				   (unsigned long)task)
		if (thread->task == task)
			break;
	return thread;
}

/* Likewise, but only if it is being profiled now. */
static inline struct sprof_thread *
sprof_thread_active(struct sprof_threads *threads,
		    const struct task_struct *task)
{
	struct sprof_thread *thread = sprof_thread_find(threads, task);

	/* Pairs with on_exec(). */
	return thread && !smp_load_acquire(&thread->dormant) ? thread : NULL;
}

#endif
