// SPDX-License-Identifier: GPL-2.0
#include "compat.h"
#include "source/ticker.h"

#define MODE HRTIMER_MODE_ABS_PINNED_HARD

void sprof_ticker_start(struct hrtimer *timer, struct sprof_trigger *trigger,
			enum hrtimer_restart (*tick)(struct hrtimer *))
{
	u64 *random = &this_cpu_ptr(trigger->pace)->random;

	hrtimer_setup(timer, tick, CLOCK_MONOTONIC, MODE);
	hrtimer_start(timer,
		      ktime_get() + sprof_random_below(random, trigger->period),
		      MODE);
}
