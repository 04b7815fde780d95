// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>

#include "lock.h"
#include "unwind/hold.h"

#define MAX_RUN 16
#define REST (10 * NSEC_PER_MSEC)

/* An NMI shares the hold before the exchange, and takes its own after. */
static void release(struct irq_work *work)
{
	struct sprof_hold *hold = container_of(work, struct sprof_hold, work);
	struct mm_struct *mm = xchg(&hold->mm, NULL);

	up_read_non_owner(&mm->mmap_lock);
	mmput_async(mm);
}

/*
 * The release is an interrupt, in which a probe can fire and ask for the next hold,
 * for ever. Nothing tells reliably where that interrupt ends, so probes get a short
 * run of holds, or one if they are plainly in an interrupt, and must then rest.
 */
static bool probe_may_hold(struct sprof_hold *hold)
{
	u64 now = ktime_get_mono_fast_ns();

	if ((s64)(now - hold->last_probed) > REST)
		hold->run = 0;
	if (hold->run >= MAX_RUN)
		return false;
	hold->run += in_hardirq() ? MAX_RUN : 1;
	hold->last_probed = now;
	return true;
}

bool sprof_hold_current(struct sprof_hold *hold)
{
	struct mm_struct *mm = current->mm, *held = READ_ONCE(hold->mm);

	if (held)
		return held == mm;
	if (__this_cpu_read(sprof_probing) && !probe_may_hold(hold))
		return false;
	if (!down_read_trylock(&mm->mmap_lock))
		return false;
	/* By the time of the release another task may be current. */
	rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
	mmget(mm);
	WRITE_ONCE(hold->mm, mm);
	irq_work_queue(&hold->work);
	return true;
}

void sprof_hold_init(struct sprof_hold *hold)
{
	hold->work = IRQ_WORK_INIT_HARD(release);
}

void sprof_hold_deinit(struct sprof_hold *hold)
{
	irq_work_sync(&hold->work);
}
