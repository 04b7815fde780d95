/* SPDX-License-Identifier: GPL-2.0 */
/* Shared by wait.c, which samples off-CPU time, and the worker in wait_flush.c. */
#ifndef SPROF_SOURCE_WAIT_H
#define SPROF_SOURCE_WAIT_H

#include <linux/llist.h>

#include "sample.h"
#include "source/quota.h"
#include "source/source.h"

/*
 * Room for the WAS_OPEN record that an OPEN one promises, in case a ring has none. It
 * passes from the thread to the CPU on which the wait ends, and so outlives an exit.
 */
struct sprof_open_wait {
	struct llist_node link;
	struct sprof_wait record; /* the OPEN one, until the wait ends */
};

/*
 * No tick falls from @from to just before @until, among those of @period. That is less
 * than @period, so whatever lies within is a short part and weighs nothing.
 */
struct sprof_tick_gap {
	u64 from;
	u64 until;
	u64 period;
};

struct sprof_wait_cpu {
	struct sprof_tick_gap gap; /* the latest that this CPU has seen */
	struct sprof_stalls stalls;
	struct irq_work work;
	struct sprof_waits *waits;
	/* A wait that has ended on this CPU, kept until its thread is current. */
	bool pending;
	struct sprof_open_wait *open;
	struct sprof_waiter waiter;
};

struct sprof_waits {
	struct sprof_trigger *trigger;
	struct sprof_threads *threads;
	struct sprof_sampler *sampler;
	struct sprof_throttle __percpu *throttle; /* the trigger's */
	u64 period; /* the trigger's is this, doubled @shift times */
	unsigned int shift;
	/*
	 * The probes lock a wait that began before this. It is the start, then the
	 * limit of the latest listing, and U64_MAX unless the session runs.
	 */
	u64 steady_from;
	struct sprof_wait_cpu __percpu *cpus;
	bool attached;
	/* The probes on wake-ups that find throttled groups are attached on demand. */
	struct {
		bool wanted;
		bool attached;
		struct irq_work kick;
		struct work_struct work;
	} wakeups;
	struct llist_head owed; /* WAS_OPEN records that found no room */
	struct llist_head spent; /* written ones, for the worker to free */

	/* What the worker is asked to do. */
	struct work_struct work;
	spinlock_t lock; /* covers @request */
	struct sprof_wait_request {
		u64 before; /* as the caller gave it */
		u64 limit; /* the waits to report began before this */
		bool again; /* SPROF_LIST_AGAIN */
		bool stop;
	} request;
	bool abandoned; /* nobody will read its records */

	/* Only the worker uses these. */
	u64 pass;
	struct sprof_open_wait *spare;
	struct sprof_waiter flushed;
	struct sprof_tally flushed_tally;
};

/* Does the session record this wait? Under RCU, or with preemption off. */
static inline bool sprof_wait_is_wanted(struct sprof_waits *waits,
					struct sprof_thread *thread)
{
	/* A wait belongs to the CPU on which it ends, unless it has been promised. */
	return READ_ONCE(thread->wait.open) ||
	       (cpumask_test_cpu(task_cpu(thread->task),
				 waits->sampler->wanted) &&
		sprof_cgroup_wanted(&waits->sampler->cgroups, thread->task));
}

/*
 * These two return true if they have saved a record in @waits->flushed. They run with
 * interrupts off and the wait locked, and @thread is off the CPU.
 */

/* Ends the wait at the time of the stop. @waits->spare, which was NULL, gets its room. */
bool sprof_wait_cut_short(struct sprof_waits *waits,
			  struct sprof_thread *thread);
/* Describes the wait so far. It may take @waits->spare. */
bool sprof_wait_open(struct sprof_waits *waits, struct sprof_thread *thread);

/* These two are the worker's, and sleep. */

/* Reports the waits in progress: as OPEN or, for the stop, as ended. */
void sprof_waits_flush(struct sprof_waits *waits,
		       const struct sprof_wait_request *request);
/* Writes the WAS_OPEN records that are owed, and frees the spent ones. */
void sprof_waits_settle(struct sprof_waits *waits);

#endif
