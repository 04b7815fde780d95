/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A read hold on mmap_lock for code that must not release it. Releasing can wake
 * a task, which neither an NMI nor the holder of a scheduler lock may do. So an
 * irq_work does it, as soon as this CPU takes interrupts again.
 */
#ifndef SPROF_UNWIND_HOLD_H
#define SPROF_UNWIND_HOLD_H

#include <linux/irq_work.h>
#include <linux/mm_types.h>

/* It belongs to one CPU, and its users do not interrupt each other. */
struct sprof_hold {
	struct irq_work work;
	struct mm_struct *mm; /* locked, and with a user; or NULL */
	u64 last_probed; /* when a probe last took it */
	unsigned int run; /* how often probes have, with no rest between */
};

void sprof_hold_init(struct sprof_hold *hold);
/* Nothing can take it any more. Waits for the release. */
void sprof_hold_deinit(struct sprof_hold *hold);

/* With interrupts off. True if the current mm is locked for as long as they are. */
bool sprof_hold_current(struct sprof_hold *hold);

#endif
