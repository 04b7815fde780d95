// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>

#include "unwind/hold.h"

/* An NMI shares the hold before the exchange, and takes its own after. */
static void release(struct irq_work *work)
{
	struct sprof_hold *hold = container_of(work, struct sprof_hold, work);
	struct mm_struct *mm = xchg(&hold->mm, NULL);

	up_read_non_owner(&mm->mmap_lock);
	mmput_async(mm);
}

bool sprof_hold_current(struct sprof_hold *hold)
{
	struct mm_struct *mm = current->mm, *held = READ_ONCE(hold->mm);

	if (held)
		return held == mm;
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
