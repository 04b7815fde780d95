// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_TIMER: a jittered high-resolution timer on each CPU. */
#include <asm/irq_regs.h>

#include "sample.h"
#include "source/ticker.h"

struct timer {
	struct hrtimer hrtimer;
	struct sprof_trigger *trigger;
};

static struct timer __percpu *timers_of(struct sprof_trigger *trigger)
{
	return trigger->cpu_data;
}

/* In the timer interrupt. */
static enum hrtimer_restart tick(struct hrtimer *hrtimer)
{
	struct timer *timer = container_of(hrtimer, struct timer, hrtimer);
	struct sprof_trigger *trigger = timer->trigger;
	struct sprof_sampler *sampler = trigger->sampler;
	struct sprof_pace *pace = this_cpu_ptr(trigger->pace);
	struct sprof_hit hit = { get_irq_regs(), ktime_get_mono_fast_ns() };
	u64 period = trigger->period << pace->shift, late;
	struct sprof_draft draft;
	bool wanted, kept;

	late = sprof_ticker_advance(hrtimer, &pace->random, period, hit.time);
	pace->tally.late += late;
	hit.weight = (1 + late) * period;
	if (!sprof_sampler_is_on(sampler, hit.time))
		return HRTIMER_RESTART;

	pace->tally.slowed += !!pace->shift;
	wanted = sprof_sample_wanted(sampler, &pace->tally, hit.weight);
	kept = wanted &&
	       sprof_sample_begin(sampler, pace->tally.source, &hit, &draft);

	/* Ticks that fell during the capture are this task's, whichever runs next. */
	late = sprof_ticker_catch_up(hrtimer, period,
				     sprof_pace_charge(trigger, hit.time));
	pace->tally.late += late;
	hit.weight += late * period;
	if (kept)
		sprof_sample_end(sampler, &draft, hit.weight);
	if (wanted)
		sprof_tally_count(&pace->tally, hit.weight, kept);
	else if (late && sprof_sample_selected(sampler))
		pace->tally.idle_weight += late * period;
	return HRTIMER_RESTART;
}

static void timer_cpu_start(struct sprof_trigger *trigger)
{
	struct timer *timer = this_cpu_ptr(timers_of(trigger));

	timer->trigger = trigger;
	sprof_ticker_start(&timer->hrtimer, trigger, tick);
}

static void timer_cpu_stop(struct sprof_trigger *trigger, unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(timers_of(trigger), cpu)->hrtimer);
}

static int timer_init(struct sprof_trigger *trigger,
		      const struct sprof_source *arg)
{
	trigger->cpu_data = alloc_percpu_gfp(struct timer, GFP_KERNEL_ACCOUNT);
	return trigger->cpu_data ? 0 : -ENOMEM;
}

static void timer_deinit(struct sprof_trigger *trigger)
{
	free_percpu(timers_of(trigger));
}

const struct sprof_source_type sprof_timer_source = {
	.number = SPROF_SOURCE_TIMER,
	.feature = SPROF_FEATURE_TIMER,
	.init = timer_init,
	.deinit = timer_deinit,
	.cpu_start = timer_cpu_start,
	.cpu_stop = timer_cpu_stop,
};
