/* SPDX-License-Identifier: GPL-2.0 */
/* A jittered high-resolution timer that stays on one CPU. */
#ifndef SPROF_SOURCE_TICKER_H
#define SPROF_SOURCE_TICKER_H

#include <linux/hrtimer.h>

#include "source/source.h"

/* A tick closer than this would fire again before anything else had run. */
#define SPROF_MIN_TICK_GAP (10 * NSEC_PER_USEC)

/* On this CPU. Cancel it before hotplug would move it to another. */
void sprof_ticker_start(struct hrtimer *timer, struct sprof_trigger *trigger,
			enum hrtimer_restart (*tick)(struct hrtimer *));

/* In the tick: moves the next one clear of @now, and returns how many it skips. */
static inline u64 sprof_ticker_catch_up(struct hrtimer *timer, u64 period,
					u64 now)
{
	u64 next = hrtimer_get_expires(timer), late;

	if (likely(next >= now + SPROF_MIN_TICK_GAP))
		return 0;
	late = div64_u64(now + SPROF_MIN_TICK_GAP - next, period) + 1;
	hrtimer_add_expires_ns(timer, late * period);
	return late;
}

/* Likewise, after choosing when the next one is due. */
static inline u64 sprof_ticker_advance(struct hrtimer *timer, u64 *random,
				       u64 period, u64 now)
{
	hrtimer_add_expires_ns(timer, sprof_jitter(random, period));
	return sprof_ticker_catch_up(timer, period, now);
}

#endif
