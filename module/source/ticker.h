/* SPDX-License-Identifier: GPL-2.0 */
/* A high-resolution timer that stays on one CPU, and fires at the session's ticks. */
#ifndef SPROF_SOURCE_TICKER_H
#define SPROF_SOURCE_TICKER_H

#include <linux/hrtimer.h>
#include <sprof/ticks.h>

#include "source/source.h"

/* A tick closer than this would fire again before anything else had run. */
#define SPROF_MIN_TICK_GAP (10 * NSEC_PER_USEC)

struct sprof_ticker {
	struct hrtimer timer;
	struct sprof_trigger *trigger;
	u64 delay; /* the timer fires so long after each tick */
	u64 index; /* of the tick that is due, among those of @shift */
	unsigned int shift;
	bool in_step; /* the timer is set for that tick */
};

/* On this CPU. Cancel it before hotplug would move it to another. */
void sprof_ticker_start(struct sprof_ticker *ticker,
			struct sprof_trigger *trigger,
			enum hrtimer_restart (*tick)(struct hrtimer *));

/* The rest run in the timer's callback. */

bool sprof_ticker_fall_in(struct sprof_ticker *ticker, u64 now);
u64 sprof_ticker_skip(struct sprof_ticker *ticker, u64 until);

/* Comes first. If it is false, the callback must only restart the timer. */
static inline bool sprof_ticker_is_due(struct sprof_ticker *ticker, u64 now)
{
	return likely(ticker->in_step) || sprof_ticker_fall_in(ticker, now);
}

/* The weight of the tick that is due. */
static inline u64 sprof_ticker_period(const struct sprof_ticker *ticker)
{
	return ticker->trigger->period << ticker->shift;
}

static inline void sprof_ticker_set(struct sprof_ticker *ticker)
{
	const struct sprof_sampler *sampler = ticker->trigger->sampler;
	u64 time = sprof_tick_time(sampler->seed, ticker->trigger->period,
				   ticker->shift, ticker->index);

	hrtimer_set_expires(&ticker->timer,
			    sampler->from + ticker->delay + time);
}

/* Moves the next tick clear of @now, and returns how many it skips. */
static inline u64 sprof_ticker_catch_up(struct sprof_ticker *ticker, u64 now)
{
	u64 until = now + SPROF_MIN_TICK_GAP;

	if (likely(hrtimer_get_expires(&ticker->timer) >= until))
		return 0;
	return sprof_ticker_skip(ticker, until);
}

/*
 * Sets the timer for the next tick. The period moves towards @shift only where an
 * interval of the new length begins, so that the weights add up to the time.
 */
static inline void sprof_ticker_advance(struct sprof_ticker *ticker,
					unsigned int shift)
{
	ticker->index++;
	for (; ticker->shift < shift && !(ticker->index % 2); ticker->shift++)
		ticker->index /= 2;
	for (; ticker->shift > shift; ticker->shift--)
		ticker->index *= 2;
	sprof_ticker_set(ticker);
}

#endif
