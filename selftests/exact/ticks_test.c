// SPDX-License-Identifier: GPL-2.0
/* Samples and waits against the ticks, which are computed again here. */
#include <math.h>
#include <sprof/ticks.h>
#include <sys/prctl.h>

#include "module/support/session.h"

#define ROUNDS 3000

/* The time that an interrupt takes to reach the timer's callback. */
#define LATENCY (20 * NS_PER_US)

static uint64_t tick(const struct sprof_stats *stats, uint64_t period,
		     unsigned int shift, uint64_t n)
{
	return stats->started + sprof_tick_time(stats->seed, period, shift, n);
}

static unsigned int ticks_in(const struct sprof_stats *stats, uint64_t period,
			     unsigned int shift, uint64_t from, uint64_t until)
{
	uint64_t n = (from - stats->started) / (period << shift), time;
	unsigned int count = 0;

	while ((time = tick(stats, period, shift, n++)) < until)
		count += time >= from;
	return count;
}

/* How many samples follow no tick of @shift, among those that weigh its period. */
static unsigned int strays(struct session *s, uint64_t period,
			   unsigned int shift, unsigned int *all)
{
	struct sprof_stats stats = session_stats(s);
	const struct sprof_sample *sample;
	unsigned int count = 0;

	*all = 0;
	for_each_record(sample, s->samples)
	{
		if (sample->weight != period << shift ||
		    sample->time < stats.started + LATENCY)
			continue;
		++*all;
		count += !ticks_in(&stats, period, shift,
				   sample->time - LATENCY, sample->time + 1);
	}
	return count;
}

/* Code that has interrupts off delays a few. */
TEST(timer_fires_at_the_ticks)
{
	struct session *s = RUN();
	unsigned int all, stray;

	session_compute(s, 300);
	session_stop(s);
	stray = strays(s, PERIOD, 0, &all);
	EXPECT_GE(all, 290);
	EXPECT_LE(stray, all / 20);
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).shift);
}

TEST(timer_that_backs_off_keeps_the_ticks_of_its_shift)
{
	uint64_t period = session_open()->info.min_period;
	struct session *s = RUN(.period = period, .budget = 1,
				.copy_bytes = 8192, .ring_bytes = 64 * MIB);
	unsigned int all, stray, shift;

	session_compute(s, 1000);
	session_stop(s);
	shift = session_tally(s, ALL_CPUS).shift;
	ASSERT_GE(shift, 2);
	stray = strays(s, period, shift, &all);
	EXPECT_GE(all, 60);
	EXPECT_LE(stray, all / 20);
}

struct span {
	uint64_t from, until;
};

static void sleep_until(uint64_t time)
{
	struct timespec end = { time / NS_PER_S, time % NS_PER_S };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL);
}

/* Computes for the first @busy of each @cycle, and sleeps for the rest. */
static struct span *keep_time(uint64_t start, uint64_t cycle, uint64_t busy)
{
	struct span *sleeps = g_new(struct span, ROUNDS);

	memset(sleeps, 1, ROUNDS * sizeof(*sleeps));
	prctl(PR_SET_TIMERSLACK, 1);
	start += (now() - start) / cycle * cycle + cycle;
	for (int i = 0; i < ROUNDS; i++, start += cycle) {
		while ((sleeps[i].from = now()) < start + busy)
			;
		sleep_until(start + cycle);
		sleeps[i].until = now();
	}
	return sleeps;
}

static uint64_t weight_of(const struct sprof_stats *stats, uint64_t period,
			  uint64_t from, uint64_t until)
{
	return until - from >= 2 * period ?
		       until - from :
		       2 * period * ticks_in(stats, period, 1, from, until);
}

/* Does a record cover each tick that is well inside @sleep? */
static bool is_covered(struct session *s, const struct sprof_stats *stats,
		       uint64_t period, struct span sleep)
{
	const struct sprof_wait *wait;

	sleep.from += LATENCY;
	sleep.until -= LATENCY;
	if (!ticks_in(stats, period, 1, sleep.from, sleep.until))
		return true;
	for_each_record(wait, s->waits) if (wait->began < sleep.until &&
					    wait->sample.time >
						    sleep.from) return true;
	return false;
}

FIXTURE(locked){};

FIXTURE_VARIANT(locked)
{
	unsigned int cycle, busy; /* in percent of the timer's period */
};

FIXTURE_VARIANT_ADD(locked, to_the_period){ 100, 30 };
FIXTURE_VARIANT_ADD(locked, to_twice_the_period){ 200, 60 };
/* Its sleeps fall on both sides of the boundary between short and long. */
FIXTURE_VARIANT_ADD(locked, with_sleeps_of_the_waits_period){ 240, 40 };

FIXTURE_SETUP(locked)
{
}

FIXTURE_TEARDOWN(locked)
{
}

TEST_F(locked, loop_gets_its_true_shares)
{
	const uint64_t period = PERIOD / 4;
	struct session *s = RUN_WAITS(getpid(), .period = period, .shift = 1,
				      .ring_bytes = 32 * MIB);
	struct sprof_stats stats = session_stats(s);
	struct span *sleeps = keep_time(stats.started,
					variant->cycle * period / 100,
					variant->busy * period / 100);
	double asleep = 0, ran = 0, waited = 0, length;
	const struct sprof_sample *sample;
	const struct sprof_wait *wait;

	session_stop(s);
	stats = session_stats(s);
	length = stats.stopped - stats.started;
	ASSERT_EQ(0, session_tally(s, ALL_CPUS).slowed);
	for (int i = 0; i < ROUNDS; i++) {
		asleep += sleeps[i].until - sleeps[i].from;
		ASSERT_TRUE(is_covered(s, &stats, period, sleeps[i]));
	}
	for_each_record(sample, s->samples) ran += sample->weight;
	for_each_record(wait, s->waits)
	{
		waited += wait->sample.weight;
		ASSERT_EQ(weight_of(&stats, period, wait->began, wait->woken),
			  wait->blocked_weight);
		ASSERT_EQ(weight_of(&stats, period, wait->woken,
				    wait->sample.time),
			  wait->sample.weight - wait->blocked_weight);
	}
	printf("# asleep %.3f, waits %.3f, samples %.3f\n", asleep / length,
	       waited / length, ran / length);
	/* The standard error is about 0.01, and the system call adds to @asleep. */
	EXPECT_TRUE(fabs(waited - asleep) < 0.06 * length);
	EXPECT_TRUE(fabs(ran - (length - asleep)) < 0.06 * length);
}

TEST_HARNESS_MAIN
