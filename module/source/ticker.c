// SPDX-License-Identifier: GPL-2.0
#include "compat.h"
#include "source/ticker.h"

#define MODE HRTIMER_MODE_ABS_PINNED_HARD

/*
 * The ticks count from the session's start, which is stamped once every CPU has its
 * timer. Until then a timer polls for it, so the first tick can be this late.
 */
#define POLL_NS (200 * NSEC_PER_USEC)

u64 sprof_ticker_skip(struct sprof_ticker *ticker, u64 until)
{
	u64 origin = ticker->trigger->sampler->from + ticker->delay;
	u64 first = ticker->index;

	if (until > origin)
		ticker->index =
			max(first, div64_u64(until - origin,
					     sprof_ticker_period(ticker)));
	sprof_ticker_set(ticker);
	if (hrtimer_get_expires(&ticker->timer) < until) {
		ticker->index++;
		sprof_ticker_set(ticker);
	}
	return ticker->index - first;
}

/* Sets the timer for the first tick, or for another poll. True if that tick is due. */
bool sprof_ticker_fall_in(struct sprof_ticker *ticker, u64 now)
{
	if (READ_ONCE(ticker->trigger->sampler->from) == U64_MAX) {
		hrtimer_set_expires(&ticker->timer, now + POLL_NS);
		return false;
	}
	ticker->in_step = true;
	sprof_ticker_set(ticker);
	return hrtimer_get_expires(&ticker->timer) <= now;
}

void sprof_ticker_start(struct sprof_ticker *ticker,
			struct sprof_trigger *trigger,
			enum hrtimer_restart (*tick)(struct hrtimer *))
{
	u64 now = ktime_get_ns();

	*ticker = (struct sprof_ticker){ .trigger = trigger };
	hrtimer_setup(&ticker->timer, tick, CLOCK_MONOTONIC, MODE);
	/* A CPU that comes online owes nothing for the ticks before. */
	if (sprof_ticker_fall_in(ticker, now))
		sprof_ticker_skip(ticker, now);
	hrtimer_start_expires(&ticker->timer, MODE);
}
