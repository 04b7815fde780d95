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
 * A thread's current off-CPU interval. The scheduler serialises the probes that
 * write it: switch-out, waking, switch-in. For a wait that the worker may report,
 * the last two take @lock, so holding it keeps the thread off the CPU. No lock
 * nests inside it.
 */
struct sprof_thread_wait {
	raw_spinlock_t lock;
	bool preempted;
	bool listed_blocked; /* its last OPEN record said that it was blocked */
	u64 began; /* 0 while it runs; stale until it first leaves the CPU */
	u64 woken; /* 0 if no waker has been seen */
	u64 blocked_weight;
	struct sprof_open_wait *open; /* once it has had an OPEN record */
	u64 stalled; /* when a CPU quota was last seen to hold it back */
	u64 visited; /* the last of the worker's passes that looked at it */
	struct sprof_waker waker; /* valid with a @blocked_weight */
};

struct sprof_thread {
	struct hlist_node link;
	struct task_struct *task; /* holds a reference */
	bool dormant; /* until its next exec */
	bool introduced; /* it leads a process whose arguments have been sent */
	struct sprof_thread_wait wait;
	struct rcu_head rcu;
};

/* These are called under RCU, in the thread that has forked or has exec'd. */
struct sprof_thread_watcher {
	void (*forked)(struct sprof_thread_watcher *watcher,
		       struct task_struct *child);
	void (*execed)(struct sprof_thread_watcher *watcher,
		       struct sprof_thread *thread);
};

#define SPROF_THREAD_BITS 13

/* Readers use RCU. @lock covers changes to @table, @occupied and @count. */
struct sprof_threads {
	struct list_head link; /* among all sessions' */
	raw_spinlock_t lock;
	struct mem_cgroup *memcg;
	struct sprof_thread_watcher __rcu *watcher; /* may be NULL */
	u64 count;
	atomic64_t missed;
	DECLARE_HASHTABLE(table, SPROF_THREAD_BITS);
	/* The buckets that are not empty. The table is walked every second. */
	DECLARE_BITMAP(occupied, 1 << SPROF_THREAD_BITS);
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
