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
	if (arg->budget > MAX_BUDGET || used_by(arg) & ~trigger->type->uses)
		return -EINVAL;

	trigger->pace = alloc_percpu_gfp(struct sprof_pace, GFP_KERNEL_ACCOUNT);
	if (!trigger->pace)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct sprof_pace *pace = per_cpu_ptr(trigger->pace, cpu);

		pace->tally.cpu = cpu;
		pace->tally.source = number;
		pace->random = get_random_u64();
	}
	err = trigger->type->init(trigger, arg);
	if (err)
		free_percpu(trigger->pace);
	return err;
}

void sprof_trigger_deinit(struct sprof_trigger *trigger)
{
	trigger->type->deinit(trigger);
	free_percpu(trigger->pace);
}

struct sprof_tally *sprof_trigger_any_tally(struct sprof_trigger *trigger)
{
	unsigned int cpu;

	for_each_cpu(cpu, trigger->sampler->wanted)
		if (READ_ONCE(per_cpu_ptr(trigger->sampler->cpus, cpu)->used))
			break;
	return &per_cpu_ptr(trigger->pace, cpu < nr_cpu_ids ? cpu : 0)->tally;
}

static void adjust(const struct sprof_trigger *trigger, struct sprof_pace *pace,
		   u64 elapsed)
{
	u64 percent = div_u64(elapsed, 100), own = pace->window.cost;
	u64 all = __this_cpu_read(shared_cost) - pace->window.shared_cost;
	u64 own_limit = percent * trigger->budget;
	u64 all_limit = max(percent * SHARED_BUDGET, own_limit);

	/* One long stall, as when a host holds a guest up, is no trend. */
	if (own - pace->window.worst > own_limit ||
	    all - pace->window.worst > all_limit) {
		if (trigger->period << pace->shift < SPROF_MAX_PERIOD)
			WRITE_ONCE(pace->shift, pace->shift + 1);
	} else if (pace->shift && own < own_limit / 3 && all < all_limit / 2) {
		WRITE_ONCE(pace->shift, pace->shift - 1);
	}
}

static void open_window(struct sprof_pace *pace, u64 now)
{
	memset(&pace->window, 0, sizeof(pace->window));
	pace->window.start = now;
	pace->window.shared_cost = __this_cpu_read(shared_cost);
}

void sprof_pace_reset(struct sprof_pace *pace)
{
	WRITE_ONCE(pace->shift, 0);
	pace->window.start = 0;
}

u64 sprof_pace_charge(const struct sprof_trigger *trigger, u64 start)
{
	struct sprof_pace *pace = this_cpu_ptr(trigger->pace);
	/* The clock that any context may read can step back slightly. */
	u64 now = max(ktime_get_mono_fast_ns(), start), cost = now - start;
	s64 elapsed;

	if (!pace->window.start)
		open_window(pace, start);
	this_cpu_add(shared_cost, cost);
	pace->tally.cost += cost;
	pace->window.cost += cost;
	pace->window.worst = max(pace->window.worst, cost);
	elapsed = now - pace->window.start;
	if (++pace->window.count < WINDOW_SAMPLES ||
	    elapsed < (s64)(WINDOW_PERIODS * trigger->period << pace->shift))
		return now;

	adjust(trigger, pace, elapsed);
	open_window(pace, now);
	return now;
}
