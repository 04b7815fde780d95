/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPROF_LOCK_H
#define SPROF_LOCK_H

#include <linux/percpu.h>
#include <linux/spinlock.h>

/* Enough to outlast a holder on another CPU, which does very little. */
#define SPROF_LOCK_TRIES 200

/* This CPU is in a probe's handler, with interrupts off. */
DECLARE_PER_CPU(bool, sprof_probing);

/*
 * Locks with interrupts off, in any context. An NMI or a probe may have
 * interrupted the holder, so there it only tries, and can return false.
 */
static __always_inline bool sprof_lock_anywhere(raw_spinlock_t *lock,
						unsigned long *flags)
{
	unsigned int tries;

	if (!in_nmi() && !this_cpu_read(sprof_probing)) {
		raw_spin_lock_irqsave(lock, *flags);
		return true;
	}
	for (tries = 0; tries < SPROF_LOCK_TRIES; tries++) {
		if (raw_spin_trylock_irqsave(lock, *flags))
			return true;
		cpu_relax();
	}
	return false;
}

#endif
