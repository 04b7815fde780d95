/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells a wait for a cgroup's CPU quota from a wait for the CPU. The scheduler keeps its
 * own record private, so each CPU logs the stalls that it sees. One begins when a task
 * leaves the CPU, or is woken, in a group that has no quota left. It ends when the CPU
 * next runs a task of that group.
 */
#ifndef SPROF_SOURCE_QUOTA_H
#define SPROF_SOURCE_QUOTA_H

#include "compat.h"

#define SPROF_STALLS 32

struct sprof_stall {
	const struct sched_entity *group; /* only compared: it may be gone */
	u64 from;
	u64 until; /* U64_MAX while it lasts */
};

/* The CPU's runqueue lock covers writes. */
struct sprof_stalls {
	unsigned long lasting; /* a bit for each of @log that has not ended */
	unsigned int count; /* ever logged */
	struct sprof_stall log[SPROF_STALLS];
};

/* All of these run with interrupts off. */

/* The lowest group of @task that is off the runqueue, or NULL. */
static inline const struct sched_entity *
sprof_dequeued_group(const struct task_struct *task)
{
	const struct sched_entity *group = sprof_group_of(&task->se);

	while (group && group->on_rq)
		group = sprof_group_of(group);
	return group;
}

/* The group of @prev that is stalled as @prev leaves the CPU, or NULL. */
static __always_inline const struct sched_entity *
sprof_stalled_group(const struct task_struct *prev)
{
	const struct sched_entity *group = sprof_group_of(&prev->se);

	if (!SPROF_THROTTLES_GROUPS)
		return sprof_task_throttled(prev) ? group : NULL;
	/* An empty group is off the runqueue too. */
	for (; group; group = sprof_group_of(group))
		if (!group->on_rq &&
		    (sprof_group_has_tasks(group) || prev->se.on_rq))
			break;
	return group;
}

/* Logs a stall of @group, unless one lasts. */
void sprof_stall_begin(struct sprof_stalls *stalls,
		       const struct sched_entity *group, u64 now);
/* Ends the stalls of the groups that hold @task, which runs on this CPU. */
void sprof_stalls_end(struct sprof_stalls *stalls,
		      const struct task_struct *task);

/*
 * Was @task stalled for most of the time from @from to @until? @at_first tells whether
 * it was when that time began.
 */
bool sprof_mostly_stalled(const struct sprof_stalls *stalls,
			  const struct task_struct *task, u64 from, u64 until,
			  bool at_first);

#endif
