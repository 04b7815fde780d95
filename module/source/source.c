// SPDX-License-Identifier: GPL-2.0
#include <linux/random.h>

#include "bounds.h"
#include "source/source.h"

#define DEFAULT_BUDGET 25
#define MAX_BUDGET 50
#define WINDOW_PERIODS 32

static const struct sprof_source_type *const types[] = {
	&sprof_timer_source,
	&sprof_wait_source,
};

u64 sprof_source_features(void)
{
	u64 features = 0;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(types); i++)
		features |= types[i]->feature;
	return features;
}

static const struct sprof_source_type *find_type(u32 number)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(types); i++)
		if (types[i]->number == number)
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
	};
	if (!trigger->type)
		return -EOPNOTSUPP;
	if (arg->budget > MAX_BUDGET || arg->period < SPROF_MIN_PERIOD ||
	    arg->period > SPROF_MAX_PERIOD)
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
	err = trigger->type->init(trigger);
	if (err)
		free_percpu(trigger->pace);
	return err;
}

void sprof_trigger_deinit(struct sprof_trigger *trigger)
{
	trigger->type->deinit(trigger);
	free_percpu(trigger->pace);
}

void sprof_pace_charge(const struct sprof_trigger *trigger,
		       struct sprof_pace *pace, u64 cost, u64 time)
{
	u64 period = trigger->period << pace->shift, allowed;

	pace->tally.cost += cost;
	/* One long stall, as when a host holds a guest up, is no trend. */
	pace->window_cost += min(cost, time);
	pace->window_time += time;
	if (pace->window_time < WINDOW_PERIODS * period)
		return;

	allowed = div_u64(pace->window_time, 100) * trigger->budget;
	if (pace->window_cost > allowed) {
		if (period < SPROF_MAX_PERIOD)
			pace->shift++;
	} else if (pace->shift && pace->window_cost < allowed / 3) {
		pace->shift--;
	}
	pace->window_cost = 0;
	pace->window_time = 0;
}
