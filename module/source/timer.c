// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_TIMER: a high-resolution timer on each CPU. */
#include <asm/irq_regs.h>

#include "sample.h"
#include "source/ticker.h"

static struct sprof_ticker __percpu *timers_of(struct sprof_trigger *trigger)
{
	return trigger->cpu_data;
}

/* In the timer interrupt. */
static enum hrtimer_restart tick(struct hrtimer *hrtimer)
{
	struct sprof_ticker *ticker =
		container_of(hrtimer, struct sprof_ticker, timer);
	struct sprof_trigger *trigger = ticker->trigger;
	struct sprof_sampler *sampler = trigger->sampler;
	struct sprof_throttle *throttle = this_cpu_ptr(trigger->throttle);
	struct sprof_hit hit = { get_irq_regs(), ktime_get_mono_fast_ns() };
	struct sprof_output output;
	bool wanted, kept, slowed;
	u64 late, period;

	if (!sprof_ticker_is_due(ticker, hit.time))
		return HRTIMER_RESTART;
	hit.weight = sprof_ticker_period(ticker);
	slowed = ticker->shift;
	sprof_ticker_advance(ticker, throttle->shift);
	period = sprof_ticker_period(ticker);
	late = sprof_ticker_catch_up(ticker, hit.time);
	throttle->tally.late += late;
	hit.weight += late * period;
	if (!sprof_sampler_is_on(sampler, hit.time))
		return HRTIMER_RESTART;

	throttle->tally.slowed += slowed;
	wanted = sprof_sample_wanted(sampler, &throttle->tally, hit.weight);
	kept = wanted && sprof_sample_begin(sampler, throttle->tally.source,
					    &hit, &output);

	/* Ticks that fell during the capture are this task's, whichever runs next. */
	late = sprof_ticker_catch_up(ticker,
				     sprof_throttle_charge(trigger, hit.time));
	throttle->tally.late += late;
	hit.weight += late * period;
	if (kept)
		sprof_sample_end(sampler, &output, hit.weight);
	if (wanted)
		sprof_tally_count(&throttle->tally, hit.weight, kept);
	else if (late && sprof_sample_selected(sampler))
		throttle->tally.idle_weight += late * period;
	return HRTIMER_RESTART;
}

static void timer_start(struct sprof_trigger *trigger)
{
	WRITE_ONCE(trigger->sampler->has_timer, true);
}

static void timer_cpu_start(struct sprof_trigger *trigger)
{
	sprof_ticker_start(this_cpu_ptr(timers_of(trigger)), trigger, tick);
}

static void timer_cpu_stop(struct sprof_trigger *trigger, unsigned int cpu)
{
	hrtimer_cancel(&per_cpu_ptr(timers_of(trigger), cpu)->timer);
}

static int timer_init(struct sprof_trigger *trigger,
		      const struct sprof_source *arg)
{
	trigger->cpu_data =
		alloc_percpu_gfp(struct sprof_ticker, GFP_KERNEL_ACCOUNT);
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
	.start = timer_start,
	.cpu_start = timer_cpu_start,
	.cpu_stop = timer_cpu_stop,
};
