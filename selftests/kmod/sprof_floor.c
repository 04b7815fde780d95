// SPDX-License-Identifier: GPL-2.0
/* A timer that only counts its ticks: the least that any sample can cost. */
#include <linux/hrtimer.h>
#include <linux/module.h>

#define PERIOD (NSEC_PER_SEC / 997)
#define MODE HRTIMER_MODE_REL_PINNED_HARD

static struct hrtimer timer;
static unsigned long ticks;
module_param(ticks, ulong, 0400);

static enum hrtimer_restart tick(struct hrtimer *unused)
{
	ticks++;
	hrtimer_add_expires_ns(&timer, PERIOD);
	return HRTIMER_RESTART;
}

static int __init sprof_floor_init(void)
{
#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, MODE);
#else
	hrtimer_init(&timer, CLOCK_MONOTONIC, MODE);
	timer.function = tick;
#endif
	hrtimer_start(&timer, PERIOD, MODE);
	return 0;
}

static void __exit sprof_floor_exit(void)
{
	hrtimer_cancel(&timer);
}

module_init(sprof_floor_init);
module_exit(sprof_floor_exit);
MODULE_DESCRIPTION("An empty timer");
MODULE_LICENSE("GPL");
