/* SPDX-License-Identifier: GPL-2.0 */
/* What each thread and CPU is doing, for the files behind switches.h. */
#ifndef RECORD_PERF_SCHEDULE_H
#define RECORD_PERF_SCHEDULE_H

#include "base/units.h"
#include "record/perf/state.h"

enum state {
	UNKNOWN,
	RUNNING,
	RUNNABLE,
	BLOCKED
};

struct debt {
	uint64_t cpu;
	int64_t owed;
};

struct schedule {
	enum state state;
	uint64_t since;
	uint32_t cpu;
	GArray *debts; /* by CPU */
	uint64_t inferred; /* all that has been paid as kernel time */

	/* Of the wait. */
	uint64_t blind; /* switches were lost for so long, up to @since */
	bool presumed; /* it follows a loss, so the thread may be running, or gone */
	bool listed;
	bool from_start;
	struct kept_stacks *kept;
	GList link; /* its data is set while it is in the queue of the blocked */
};

struct cpu {
	struct thread *current;
	uint64_t quiet_since; /* its timer has run since then with no sample; or 0 */
	uint64_t full_from, full_until; /* the latest loss of samples */
	uint64_t blind_until; /* the end of the latest loss of switches */
	uint64_t exits_lost_until;
	int64_t missed; /* running time in losses, less the samples that stand for it */
};

struct switches {
	struct switches_config config;
	uint64_t now;
	uint64_t blind_until; /* the latest of the CPUs', which may be ahead of the records */
	uint64_t last_blocked;
	int64_t surplus; /* of samples, in threads that have ended */
	size_t kept_bytes;
	GQueue blocked; /* threads whose waits have no stacks, oldest first */
	struct cpu cpus[];
};

static inline bool is_sampled(const struct switches *s, uint32_t cpu)
{
	return !s->config.cpus || units_has_cpu(s->config.cpus, cpu);
}

static inline bool is_waiting(const struct schedule *schedule)
{
	return schedule && schedule->state >= RUNNABLE;
}

/* Neither a switch nor a glimpse has shown that the thread really is in its wait. */
static inline bool is_unconfirmed(const struct schedule *schedule)
{
	return schedule->presumed && !schedule->kept;
}

/* timer_debt.c */

void timer_debt_charge(struct decoder *d, struct thread *thread, uint64_t time);
/* A sample at @time on @cpu has stood for so many of the thread's ticks. */
void timer_debt_credit(struct decoder *d, struct thread *thread, uint32_t cpu,
		       uint64_t time, uint64_t ticks);
/* At the end of the thread or of the recording. */
void timer_debt_settle(struct decoder *d, struct thread *thread);
/* How many ticks the timer missed before its sample at @time. */
uint64_t timer_count_late(const struct switches *s, struct cpu *cpu,
			  uint64_t time);

/* switch_waits.c */

/* The thread's schedule already has the wait's state and start. */
void wait_begin(struct switches *s, struct thread *thread);
void wait_end(struct decoder *d, struct thread *thread, uint64_t time,
	      uint32_t flags);
void wait_keep_stacks(struct switches *s, struct schedule *schedule,
		      const struct stacks *stacks, uint64_t time);
void wait_drop_stacks(struct switches *s, struct schedule *schedule);

#endif
