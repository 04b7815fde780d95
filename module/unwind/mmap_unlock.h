/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A deferred unlock of mmap_lock, as in BPF's stack maps. up_read() can wake a
 * task, which is not allowed in an NMI or under a scheduler lock. So an
 * irq_work unlocks as soon as this CPU enables interrupts again.
 */
#ifndef SPROF_UNWIND_MMAP_UNLOCK_H
#define SPROF_UNWIND_MMAP_UNLOCK_H

#include <linux/irq_work.h>
#include <linux/mm_types.h>

/* It belongs to one CPU, and its users do not interrupt each other. */
struct sprof_mmap_unlock {
	struct irq_work work;
	struct mm_struct *mm; /* locked, and with a user; or NULL */
	u64 last_probed; /* when a probe last took it */
	unsigned int burst; /* how many times in the current burst */
};

void sprof_mmap_unlock_init(struct sprof_mmap_unlock *unlock);
/* Waits for a pending unlock. The caller ensures that no new lock is taken. */
void sprof_mmap_unlock_deinit(struct sprof_mmap_unlock *unlock);

/*
 * Any context with interrupts off. True if current->mm is locked until they are
 * on.
 */
bool sprof_mmap_trylock_current(struct sprof_mmap_unlock *unlock);

#endif
