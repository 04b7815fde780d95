// SPDX-License-Identifier: GPL-2.0
#include "source/quota.h"

static bool holds(const struct sched_entity *group,
		  const struct task_struct *task)
{
	const struct sched_entity *entity = sprof_group_of(&task->se);

	while (entity && entity != group)
		entity = sprof_group_of(entity);
	return entity;
}

void sprof_stall_begin(struct sprof_stalls *stalls,
		       const struct sched_entity *group, u64 now)
{
	unsigned int i;

	for_each_set_bit(i, &stalls->lasting, SPROF_STALLS)
		if (stalls->log[i].group == group)
			return;
	i = stalls->count++ % SPROF_STALLS;
	stalls->log[i] = (struct sprof_stall){ group, now, U64_MAX };
	__set_bit(i, &stalls->lasting);
}

void sprof_stalls_end(struct sprof_stalls *stalls,
		      const struct task_struct *task)
{
	unsigned int i;

	/* A real-time task has a group too, but does not use its quota. */
	if (!task->se.on_rq)
		return;
	for_each_set_bit(i, &stalls->lasting, SPROF_STALLS) {
		if (!holds(stalls->log[i].group, task))
			continue;
		stalls->log[i].until = ktime_get_mono_fast_ns();
		__clear_bit(i, &stalls->lasting);
	}
}

static struct sprof_stall stall_at(const struct sprof_stalls *stalls,
				   unsigned int index)
{
	/* The worker reads another CPU's log. A torn entry only misjudges one wait. */
	return data_race(stalls->log[index % SPROF_STALLS]);
}

bool sprof_mostly_stalled(const struct sprof_stalls *stalls,
			  const struct task_struct *task, u64 from, u64 until,
			  bool at_first)
{
	unsigned int count = READ_ONCE(stalls->count), age;
	u64 stalled = 0, edge = until;

	for (age = 1; age <= min_t(unsigned int, count, SPROF_STALLS); age++) {
		struct sprof_stall stall = stall_at(stalls, count - age);
		u64 start = max(stall.from, from), end = min(stall.until, edge);

		/* A stall seems to last on if the group's tasks have moved away. */
		if (end <= start || (stall.from < from && !at_first) ||
		    !holds(stall.group, task))
			continue;
		stalled += end - start;
		edge = start;
	}
	/* The task has come from the CPU on which it was stalled. */
	if (!stalled)
		return at_first;
	/* If the wait is older than the log, judge the part that the log covers. */
	if (count > SPROF_STALLS)
		from = max(from, stall_at(stalls, count).from);
	return 2 * stalled > until - from;
}
