// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "arch/nmi.h"
#include "bounds.h"
#include "compat.h"
#include "source/source.h"

#define DEFAULT_BUDGET 25
#define MAX_BUDGET 50

/* The cost is judged over at least so many of each. */
#define WINDOW_PERIODS 64
#define WINDOW_SAMPLES 8

/* Percent of a CPU that all sources of all sessions may take together. */
#define SHARED_BUDGET 40

static DEFINE_PER_CPU(u64, shared_cost);

static const struct sprof_source_type *const types[] = {
	&sprof_timer_source,   &sprof_wait_source,  &sprof_nmi_source,
	&sprof_counter_source, &sprof_trace_source, &sprof_entry_source,
	&sprof_uprobe_source,  &sprof_cover_source,
};

u64 sprof_source_features(void)
{
	u64 features = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(types); i++)
		features |= types[i]->feature;
	if (!sprof_arch_nmi())
		features &= ~SPROF_FEATURE_NMI;
	if (sprof_arch_counters_raise_nmi())
		features |= SPROF_FEATURE_COUNTER_NMI;
	if (SPROF_COUNTERS_SKIP_GUESTS)
		features |= SPROF_FEATURE_COUNTER_NO_GUEST;
	return features;
}

/* What a type must use for @arg to make sense. */
static unsigned int used_by(const struct sprof_source *arg)
{
	unsigned int uses = 0;

	if (arg->period < SPROF_MIN_PERIOD || arg->period > SPROF_MAX_PERIOD)
		uses |= SPROF_USES_COUNT;
	if (arg->event_config)
		uses |= SPROF_USES_EVENT;
	if (arg->flags & SPROF_COUNTER_FLAGS || arg->event_type ||
	    arg->cpus_bytes || arg->cpus)
		uses |= SPROF_USES_PMU;
	if (arg->sites || arg->nr_sites)
		uses |= SPROF_USES_SITES;
	if (arg->fd)
		uses |= SPROF_USES_FD;
	if (arg->shift)
		uses |= SPROF_USES_SHIFT;
	return uses;
}

static const struct sprof_source_type *find_type(u32 number)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i]->number == number && types[i]->feature)
			return types[i];
	return NULL;
}

int sprof_trigger_init(struct sprof_trigger *trigger,
		       struct sprof_sampler *sampler,
		       const struct sprof_source *arg, unsigned int number)
{
	unsigned int cpu;
	int err;

	*trigger = (struct sprof_trigger){
		.type = find_type(arg->type),
		.sampler = sampler,
		.period = arg->period,
		.budget = arg->budget ?: DEFAULT_BUDGET,
		.helper_cpu = -1,
	};
	if (!trigger->type)
		return -EOPNOTSUPP;
	if (arg->budget > MAX_BUDGET || arg->shift > SPROF_MAX_SHIFT ||
	    arg->reserved || used_by(arg) & ~trigger->type->uses)
		return -EINVAL;

	trigger->throttle =
		alloc_percpu_gfp(struct sprof_throttle, GFP_KERNEL_ACCOUNT);
	if (!trigger->throttle)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct sprof_throttle *throttle =
			per_cpu_ptr(trigger->throttle, cpu);

		throttle->tally.cpu = cpu;
		throttle->tally.source = number;
		throttle->random = get_random_u64();
	}
	err = trigger->type->init(trigger, arg);
	if (err)
		free_percpu(trigger->throttle);
	return err;
}

void sprof_trigger_deinit(struct sprof_trigger *trigger)
{
	trigger->type->deinit(trigger);
	free_percpu(trigger->throttle);
}

struct sprof_tally *sprof_trigger_any_tally(struct sprof_trigger *trigger)
{
	unsigned int cpu;

	for_each_cpu(cpu, trigger->sampler->wanted)
		if (READ_ONCE(per_cpu_ptr(trigger->sampler->cpus, cpu)->used))
			break;
	return &per_cpu_ptr(trigger->throttle, cpu < nr_cpu_ids ? cpu : 0)
			->tally;
}

/* These seconds are 7% long, which saves a division. */
static u32 second_of(u64 time)
{
	return time >> 30;
}

static void lower_shift(struct sprof_throttle *throttle, unsigned int shift,
			u64 now)
{
	u32 second = second_of(now);
	struct sprof_peak *peak = &throttle->peaks[second % 2];

	if (peak->second != second || peak->shift < throttle->shift)
		*peak = (struct sprof_peak){ second, throttle->shift };
	/* Pairs with sprof_throttle_recent_shift(). */
	smp_store_release(&throttle->shift, shift);
}

unsigned int sprof_throttle_recent_shift(const struct sprof_throttle *throttle,
					 u64 now)
{
	/* Pairs with lower_shift(): a shift that has ended is in a peak. */
	unsigned int i, shift = smp_load_acquire(&throttle->shift);

	for (i = 0; i < ARRAY_SIZE(throttle->peaks); i++) {
		/* A torn peak lasts only until the next call. */
		struct sprof_peak peak = data_race(throttle->peaks[i]);

		if (peak.second + 1 >= second_of(now))
			shift = max(shift, peak.shift);
	}
	return shift;
}

static void adjust(const struct sprof_trigger *trigger,
		   struct sprof_throttle *throttle, u64 now)
{
	u64 percent = div_u64(now - throttle->window.start, 100);
	u64 own = throttle->window.cost;
	u64 all = __this_cpu_read(shared_cost) - throttle->window.shared_cost;
	u64 own_limit = percent * trigger->budget;
	u64 all_limit = max(percent * SHARED_BUDGET, own_limit);

	/*
	 * Ignore the worst sample: one stall, such as steal time, must not
	 * throttle.
	 */
	if (own - throttle->window.worst > own_limit ||
	    all - throttle->window.worst > all_limit) {
		if (trigger->period << throttle->shift < SPROF_MAX_PERIOD)
			WRITE_ONCE(throttle->shift, throttle->shift + 1);
	} else if (throttle->shift && own < own_limit / 3 &&
		   all < all_limit / 2) {
		lower_shift(throttle, throttle->shift - 1, now);
	}
}

static void open_window(struct sprof_throttle *throttle, u64 now)
{
	memset(&throttle->window, 0, sizeof(throttle->window));
	throttle->window.start = now;
	throttle->window.shared_cost = __this_cpu_read(shared_cost);
}

void sprof_throttle_reset(struct sprof_throttle *throttle, u64 now)
{
	lower_shift(throttle, 0, now);
	throttle->window.start = 0;
}

u64 sprof_throttle_charge(const struct sprof_trigger *trigger, u64 start)
{
	struct sprof_throttle *throttle = this_cpu_ptr(trigger->throttle);
	/* The clock that any context may read can step back slightly. */
	u64 now = max(ktime_get_mono_fast_ns(), start), cost = now - start;
	s64 elapsed;

	if (!throttle->window.start)
		open_window(throttle, start);
	this_cpu_add(shared_cost, cost);
	throttle->tally.cost += cost;
	throttle->window.cost += cost;
	throttle->window.worst = max(throttle->window.worst, cost);
	elapsed = now - throttle->window.start;
	if (++throttle->window.count < WINDOW_SAMPLES ||
	    elapsed <
		    (s64)(WINDOW_PERIODS * trigger->period << throttle->shift))
		return now;

	adjust(trigger, throttle, now);
	open_window(throttle, now);
	return now;
}
