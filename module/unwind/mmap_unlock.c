// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/mm.h>

#include "lock.h"
#include "unwind/mmap_unlock.h"

#define MAX_BURST 16
#define BURST_GAP (10 * NSEC_PER_MSEC)

/*
 * In hard IRQ context. An NMI before the xchg() shares the lock; one after
 * takes its own.
 */
static void release(struct irq_work *work)
{
	struct sprof_mmap_unlock *unlock =
		container_of(work, struct sprof_mmap_unlock, work);
	struct mm_struct *mm = xchg(&unlock->mm, NULL);

	up_read_non_owner(&mm->mmap_lock);
	mmput_async(mm);
}

/*
 * The unlock runs in an interrupt, where a probe can fire and take the lock
 * again, endlessly. That interrupt cannot be detected reliably. So probes get a
 * short burst of locks, or just one in a hard IRQ, and must then pause.
 */
static bool probe_may_lock(struct sprof_mmap_unlock *unlock)
{
	u64 now = ktime_get_mono_fast_ns();

	if ((s64)(now - unlock->last_probed) > BURST_GAP)
		unlock->burst = 0;
	if (unlock->burst >= MAX_BURST)
		return false;
	unlock->burst += in_hardirq() ? MAX_BURST : 1;
	unlock->last_probed = now;
	return true;
}

bool sprof_mmap_trylock_current(struct sprof_mmap_unlock *unlock)
{
	struct mm_struct *mm = current->mm, *held = READ_ONCE(unlock->mm);

	if (held)
		return held == mm;
	if (__this_cpu_read(sprof_probing) && !probe_may_lock(unlock))
		return false;
	if (!down_read_trylock(&mm->mmap_lock))
		return false;
	/* By the time of the release another task may be current. */
	rwsem_release(&mm->mmap_lock.dep_map, _RET_IP_);
	mmget(mm);
	WRITE_ONCE(unlock->mm, mm);
	irq_work_queue(&unlock->work);
	return true;
}

void sprof_mmap_unlock_init(struct sprof_mmap_unlock *unlock)
{
	unlock->work = IRQ_WORK_INIT_HARD(release);
}

void sprof_mmap_unlock_deinit(struct sprof_mmap_unlock *unlock)
{
	irq_work_sync(&unlock->work);
}
