/* SPDX-License-Identifier: GPL-2.0 */
/* A source decides when to sample, and with what weight. */
#ifndef SPROF_SOURCE_H
#define SPROF_SOURCE_H

#include "sampler.h"

/* A source's state on one CPU, which writes it with interrupts off. */
struct sprof_pace {
	struct sprof_tally tally;
	u64 random;
	unsigned int shift; /* the period in force is doubled so many times */
	struct {
		u64 start;
		u64 cost;
		u64 worst;
		u64 shared_cost; /* of all sources on this CPU, at @start */
		unsigned int count;
	} window; /* of recent costs */
};

struct sprof_trigger {
	const struct sprof_source_type *type;
	struct sprof_sampler *sampler;
	struct sprof_pace __percpu *pace;
	u64 period;
	unsigned int budget;
	void *data; /* the type's own */
};

#define SPROF_COUNTER_FLAGS \
	(SPROF_COUNTER_RATE | SPROF_COUNTER_NO_USER | SPROF_COUNTER_NO_KERNEL)

/* All are called in process context, and all but init and deinit may be NULL. */
struct sprof_source_type {
	u32 number;
	bool counts; /* events and not time; init checks and sets the period */
	bool nests; /* it can interrupt another's capture */
	bool everywhere; /* it needs the CPUs that are not sampled too */
	int (*init)(struct sprof_trigger *trigger,
		    const struct sprof_source *arg);
	void (*deinit)(struct sprof_trigger *trigger);
	void (*start)(struct sprof_trigger *trigger);
	/* It may write on, for as long as it counts itself as flushing. */
	void (*stop)(struct sprof_trigger *trigger);
	/* On each sampled CPU, while the session runs and the CPU is online. */
	void (*cpu_start)(struct sprof_trigger *trigger);
	void (*cpu_stop)(struct sprof_trigger *trigger);
};

extern const struct sprof_source_type sprof_timer_source;
extern const struct sprof_source_type sprof_wait_source;
extern const struct sprof_source_type sprof_nmi_source;
extern const struct sprof_source_type sprof_counter_source;

u64 sprof_source_features(void);

int sprof_trigger_init(struct sprof_trigger *trigger,
		       struct sprof_sampler *sampler,
		       const struct sprof_source *arg, unsigned int number);
void sprof_trigger_deinit(struct sprof_trigger *trigger);

/* Evenly below @limit. Good enough to shake off a rhythm, and no more. */
static inline u64 sprof_random_below(u64 *state, u64 limit)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return mul_u64_u32_shr(limit, *state >> 32, 32);
}

/* From a half to one and a half of @period. */
static inline u64 sprof_jitter(u64 *state, u64 period)
{
	return period / 2 + sprof_random_below(state, period);
}

/*
 * Counts the time since @start as the cost of sampling, and keeps that within
 * the budget. Returns the time now. Any context with interrupts off.
 */
u64 sprof_pace_charge(const struct sprof_trigger *trigger, u64 start);

#endif
