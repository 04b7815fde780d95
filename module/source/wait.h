/* SPDX-License-Identifier: GPL-2.0 */
/* What the two halves of SPROF_SOURCE_WAIT share. */
#ifndef SPROF_SOURCE_WAIT_H
#define SPROF_SOURCE_WAIT_H

#include "sample.h"
#include "source/source.h"

/* A wait that has ended on this CPU, until its thread is current. */
struct sprof_wait_cpu {
	struct irq_work work;
	struct sprof_waits *waits;
	bool pending;
	struct sprof_waiter waiter;
};

struct sprof_waits {
	struct sprof_trigger *trigger;
	struct sprof_threads *threads;
	struct sprof_sampler *sampler;
	struct sprof_pace __percpu *pace; /* the trigger's, a load nearer */
	u64 period;
	u64 steady_from; /* the start, while it runs; otherwise U64_MAX */
	struct sprof_wait_cpu __percpu *cpus;
	bool attached;

	struct work_struct sweep;
	bool abandoned; /* nobody will read what the sweep finds */
	struct sprof_waiter swept;
	struct sprof_tally swept_tally;
};

/*
 * Ends the wait of @thread, which is locked and off the CPU, at the time of the
 * stop. If it weighs anything, notes it in @waits->swept and returns true.
 */
bool sprof_wait_cut_short(struct sprof_waits *waits,
			  struct sprof_thread *thread);

/* Reports every wait that was in progress at the stop. Sleeps. */
void sprof_waits_sweep(struct sprof_waits *waits);

#endif
