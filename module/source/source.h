/* SPDX-License-Identifier: GPL-2.0 */
/* A source decides when to sample, and with what weight. */
#ifndef SPROF_SOURCE_H
#define SPROF_SOURCE_H

#include "sampler.h"

/*
 * A source's tally and throttling state on one CPU. When sampling exceeds its
 * CPU budget, the period is doubled. Only that CPU writes it, with interrupts
 * off.
 */
struct sprof_throttle {
	struct sprof_tally tally;
	u64 random;
	unsigned int shift; /* the period in force is doubled so many times */
	struct sprof_peak {
		u32 second;
		unsigned int shift;
	} peaks[2]; /* the highest @shift that ended in an even and an odd second */
	struct {
		u64 start;
		u64 cost;
		u64 worst;
		u64 shared_cost; /* of all sources on this CPU, at @start */
		unsigned int count;
	} window; /* of recent costs */
	u64 due; /* a probe takes a sample when tally.owed reaches this */
	u64 last_hit;
};

/* A source that has been added to a session. */
struct sprof_trigger {
	const struct sprof_source_type *type;
	struct sprof_sampler *sampler;
	struct sprof_throttle __percpu *throttle;
	u64 period;
	u64 hits; /* for a probe: the mean number of hits per sample */
	unsigned int budget;
	int helper_cpu; /* one that it runs on but does not sample, or -1 */
	/* The type's own. */
	void *data;
	void __percpu *cpu_data;
};

#define SPROF_COUNTER_FLAGS \
	(SPROF_COUNTER_RATE | SPROF_COUNTER_NO_USER | SPROF_COUNTER_NO_KERNEL)

/* The fields of struct sprof_source that a type uses. The others must be zero. */
#define SPROF_USES_COUNT BIT(0) /* period is no time; init checks and sets it */
#define SPROF_USES_EVENT BIT(1) /* event_config */
#define SPROF_USES_PMU BIT(2) /* event_type, cpus and SPROF_COUNTER_FLAGS */
#define SPROF_USES_SITES BIT(3)
#define SPROF_USES_FD BIT(4)
#define SPROF_USES_SHIFT BIT(5)

/* All but cpu_start are called in process context. Only init and deinit must exist. */
struct sprof_source_type {
	u32 number;
	u64 feature; /* 0 if this kernel cannot support it */
	unsigned int uses;
	bool nests; /* it can interrupt another's capture */
	int (*init)(struct sprof_trigger *trigger,
		    const struct sprof_source *arg);
	void (*deinit)(struct sprof_trigger *trigger);
	void (*start)(struct sprof_trigger *trigger);
	/*
	 * It may write records afterwards, while it is counted in
	 * sampler->flushing.
	 */
	void (*stop)(struct sprof_trigger *trigger);
	/*
	 * For each of its CPUs, while the session runs and the CPU is online. The first
	 * runs there, with interrupts off, and the second anywhere.
	 */
	void (*cpu_start)(struct sprof_trigger *trigger);
	void (*cpu_stop)(struct sprof_trigger *trigger, unsigned int cpu);
};

extern const struct sprof_source_type sprof_timer_source;
extern const struct sprof_source_type sprof_wait_source;
extern const struct sprof_source_type sprof_nmi_source;
extern const struct sprof_source_type sprof_counter_source;
extern const struct sprof_source_type sprof_trace_source;
extern const struct sprof_source_type sprof_entry_source;
extern const struct sprof_source_type sprof_uprobe_source;
extern const struct sprof_source_type sprof_cover_source;

u64 sprof_source_features(void);

/* SPROF_IOC_COVERAGE. Returns -ENOENT unless @trigger is a coverage source. */
int sprof_cover_report(struct sprof_trigger *trigger,
		       const struct sprof_coverage *arg);

/* SPROF_IOC_LIST_WAITS, while the session runs. */
void sprof_waits_list(struct sprof_waits *waits, u64 before, bool again);

int sprof_trigger_init(struct sprof_trigger *trigger,
		       struct sprof_sampler *sampler,
		       const struct sprof_source *arg, unsigned int number);
void sprof_trigger_deinit(struct sprof_trigger *trigger);

/* Returns a tally that the reader sees, for counts that belong to no single CPU. */
struct sprof_tally *sprof_trigger_any_tally(struct sprof_trigger *trigger);

/*
 * Uniform below @limit. This LCG is only good enough to prevent lockstep
 * sampling.
 */
static inline u64 sprof_random_below(u64 *state, u64 limit)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return mul_u64_u32_shr(limit, *state >> 32, 32);
}

/*
 * Counts the time since @start as the cost of sampling, and keeps that within
 * the budget. Returns the time now. Any context with interrupts off.
 */
u64 sprof_throttle_charge(const struct sprof_trigger *trigger, u64 start);
/* Back to the period that was asked for. */
void sprof_throttle_reset(struct sprof_throttle *throttle, u64 now);
/* For sprof_tally.shift. Runs on any CPU. */
unsigned int sprof_throttle_recent_shift(const struct sprof_throttle *throttle,
					 u64 now);

#endif
