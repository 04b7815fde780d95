// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_TIMER: a jittered high-resolution timer on each CPU. */
#include <linux/hrtimer.h>
#include <asm/irq_regs.h>

#include "compat.h"
#include "sample.h"
#include "source/source.h"

#define MODE HRTIMER_MODE_ABS_PINNED_HARD

/* A tick closer than this would fire again before anything else had run. */
#define MIN_GAP (10 * NSEC_PER_USEC)

struct timer {
	struct hrtimer hrtimer;
	struct sprof_trigger *trigger;
	u64 owed; /* the weight of ticks that fell during the last sample */
	const struct task_struct *debtor; /* whose sample; only compared */
};

static struct timer __percpu *timers_of(struct sprof_trigger *trigger)
{
	return (__force struct timer __percpu *)trigger->data;
}

/* Moves the next tick clear of @now. Returns the weight of those it skips. */
static u64 catch_up(struct timer *timer, struct sprof_pace *pace, u64 period,
		    u64 now)
{
	u64 next = hrtimer_get_expires(&timer->hrtimer), late;

	if (likely(next >= now + MIN_GAP))
		return 0;
	late = div64_u64(now + MIN_GAP - next, period) + 1;
	pace->tally.late += late;
	hrtimer_add_expires_ns(&timer->hrtimer, late * period);
	return late * period;
}

/* In the timer interrupt. */
static enum hrtimer_restart tick(struct hrtimer *hrtimer)
{
	struct timer *timer = container_of(hrtimer, struct timer, hrtimer);
	struct sprof_trigger *trigger = timer->trigger;
	struct sprof_sampler *sampler = trigger->sampler;
	struct sprof_pace *pace = this_cpu_ptr(trigger->pace);
	u64 period = trigger->period << pace->shift, weight;
	u64 now = ktime_get_mono_fast_ns(), from = READ_ONCE(sampler->from);

	hrtimer_add_expires_ns(hrtimer, sprof_jitter(&pace->random, period));
	weight = period + catch_up(timer, pace, period, now);
	if (timer->debtor == current)
		weight += timer->owed;
	timer->debtor = current;
	if (now < from || now >= READ_ONCE(sampler->until))
		return HRTIMER_RESTART;

	pace->tally.slowed += !!pace->shift;
	sprof_sample_interrupt(sampler, &pace->tally, get_irq_regs(), now,
			       weight);
	timer->owed =
		catch_up(timer, pace, period, sprof_pace_charge(trigger, now));
	return HRTIMER_RESTART;
}

static void timer_cpu_start(struct sprof_trigger *trigger)
{
	struct timer *timer = this_cpu_ptr(timers_of(trigger));
	u64 *random = &this_cpu_ptr(trigger->pace)->random;

	timer->trigger = trigger;
	timer->owed = 0;
	hrtimer_setup(&timer->hrtimer, tick, CLOCK_MONOTONIC, MODE);
	hrtimer_start(&timer->hrtimer,
		      ktime_get() + sprof_random_below(random, trigger->period),
		      MODE);
}

/* Before hotplug would move it to a CPU that has a timer already. */
static void timer_cpu_stop(struct sprof_trigger *trigger)
{
	hrtimer_cancel(&this_cpu_ptr(timers_of(trigger))->hrtimer);
}

static int timer_init(struct sprof_trigger *trigger)
{
	trigger->data = (__force void *)alloc_percpu_gfp(struct timer,
							 GFP_KERNEL_ACCOUNT);
	return trigger->data ? 0 : -ENOMEM;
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
