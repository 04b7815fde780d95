// SPDX-License-Identifier: GPL-2.0
/* When the timer samples, on which CPUs, and what its samples weigh. */
#include <math.h>
#include <sched.h>

#include "support/session.h"

static uint64_t ticks(struct session *s, int cpu)
{
	struct sprof_tally tally = session_tally(s, cpu);

	return tally.taken + tally.idle;
}

static void await_ticks(struct session *s, int cpu, unsigned int count)
{
	uint64_t goal = ticks(s, cpu) + count;

	until(ticks(s, cpu) >= goal)
		nap();
}

/* The period in force at the end. A late tick weighs more than that. */
static uint64_t last_period(struct session *s)
{
	uint64_t least = UINT64_MAX;

	must(s->samples->len >= 8);
	for (guint i = s->samples->len - 8; i < s->samples->len; i++) {
		const struct sprof_sample *sample = s->samples->pdata[i];

		least = MIN(least, sample->weight);
	}
	return least;
}

/*
 * Stops a session on one CPU, which was running by @since, and compares its
 * weights with the clock. Each tick's jitter has a variance of period^2 / 12.
 */
static void expect_wall_time(struct __test_metadata *_metadata,
			     struct session *s, uint64_t since)
{
	uint64_t least = now() - since, most, sum, period = PERIOD, slack;
	const struct sprof_sample *sample;
	struct sprof_tally tally;
	struct sprof_stats stats;

	/* A tick that is overdue at STOP never comes. */
	await_ticks(s, ALL_CPUS, 1);
	session_stop(s);
	stats = session_stats(s);
	most = stats.stopped - stats.started;
	tally = session_tally(s, ALL_CPUS);
	sum = tally.idle_weight + tally.lost_weight;
	for_each_record(sample, s->samples)
		sum += sample->weight;
	period = MAX(period, most / ticks(s, ALL_CPUS));
	/* After backing off, the longest periods make most of the variance. */
	period = MAX(period, last_period(s));
	slack = 2 * period + 6 * sqrt(period / 12.0 * most);
	EXPECT_GE(sum + slack, least);
	EXPECT_LE(sum, most + slack);
}

TEST(busy_and_idle_weights_add_up_to_wall_time)
{
	struct session *s = RUN(.this_cpu = true);
	uint64_t since = now();
	const struct sprof_sample *sample;

	session_compute(s, 500);
	until(session_tally(s, ALL_CPUS).idle >= 500)
		usleep(100000);
	expect_wall_time(_metadata, s, since);
	/* Idle ticks are counted, and are no samples. */
	EXPECT_EQ(session_tally(s, ALL_CPUS).taken, s->samples->len);
	for_each_record(sample, s->samples)
		ASSERT_TRUE(sample->tid ||
			    sample->flags & SPROF_SAMPLE_SOFTIRQ);
}

TEST(lost_samples_keep_their_weight)
{
	struct session *s =
		RUN(.this_cpu = true,
		    .ring_bytes = session_open()->info.min_ring_bytes);
	uint64_t since = now();

	until(session_tally(s, ALL_CPUS).lost >= 300)
		session_compute(s, 50);
	expect_wall_time(_metadata, s, since);
}

TEST(a_late_tick_weighs_for_those_that_it_missed)
{
	const struct sprof_sample *sample;
	uint64_t since, heaviest = 0;
	struct session *s;

	ASSERT_EQ(0, insert_test_module("sprof_busy"));
	s = RUN(.this_cpu = true);
	since = now();
	EXPECT_TRUE(
		write_number("/sys/module/sprof_busy/parameters/masked", 200));
	session_compute(s, 100);
	expect_wall_time(_metadata, s, since);
	for_each_record(sample, s->samples)
		heaviest = MAX(heaviest, sample->weight);
	EXPECT_GE(heaviest, 195 * PERIOD);
	EXPECT_GE(session_tally(s, ALL_CPUS).late, 195);
	EXPECT_EQ(0, remove_module("sprof_busy"));
}

/* An even spread puts 30% of the intervals in each of the outer bands. */
TEST(intervals_are_spread_around_the_period)
{
	const uint64_t period = 4 * PERIOD;
	struct session *s = RUN(.this_cpu = true, .period = period);
	const struct sprof_sample *sample, *last = NULL;
	unsigned int all = 0, brief = 0, slow = 0;

	session_compute(s, 400);
	session_stop(s);
	for_each_record(sample, s->samples) {
		if (last && last->weight == period &&
		    sample->weight == period) {
			double interval =
				(double)(sample->time - last->time) / period;

			all++;
			brief += interval > 0.5 && interval < 0.8;
			slow += interval > 1.2 && interval < 1.5;
		}
		last = sample;
	}
	EXPECT_GT(brief, all / 8);
	EXPECT_GT(slow, all / 8);
}

TEST(each_source_has_its_own_number_and_period)
{
	struct session *s = PREPARE(.this_cpu = true);
	const struct sprof_sample *sample;
	unsigned int counts[2] = {};

	ASSERT_EQ(1, CALL(s, SOURCE, source, .type = SPROF_SOURCE_TIMER,
			  .period = 7 * PERIOD));
	session_start(s);
	session_compute(s, 200);
	session_stop(s);
	for_each_record(sample, s->samples) {
		ASSERT_LT(sample->source, 2);
		ASSERT_EQ(0, sample->weight %
				     (sample->source ? 7 * PERIOD : PERIOD));
		counts[sample->source]++;
	}
	EXPECT_GT(counts[1], 0);
	EXPECT_GT(counts[0], counts[1]);
}

/* No machine takes a sample with a copy in 1% of the shortest period. */
TEST(backs_off_when_over_budget_and_says_so)
{
	uint64_t period = session_open()->info.min_period, since;
	struct session *s = RUN(.this_cpu = true, .period = period, .budget = 1,
				.copy_bytes = 8192, .ring_bytes = 64 * MIB);
	const struct sprof_sample *sample;
	struct sprof_tally tally;

	since = now();
	session_compute(s, 500);
	expect_wall_time(_metadata, s, since);
	tally = session_tally(s, ALL_CPUS);
	EXPECT_GT(tally.slowed, 250);
	EXPECT_GT(tally.cost, 0);
	EXPECT_LT(tally.cost, now() - since);
	sample = s->samples->pdata[s->samples->len - 1];
	EXPECT_GE(sample->weight, 2 * period);
}

TEST(keeps_its_period_when_within_budget)
{
	struct session *s = RUN(.this_cpu = true, .period = 10 * PERIOD);

	session_compute(s, 70);
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).slowed);
}

TEST(samples_only_the_chosen_cpus)
{
	int chosen = allowed_cpu(1), other = allowed_cpu(0);
	const struct sprof_sample *sample;
	struct session *s;
	pid_t outsider;

	if (chosen < 0)
		SKIP(return, "it needs two CPUs");
	move_to_cpu(0, other);
	outsider = fork_child();
	if (!outsider)
		compute_for_ever();
	move_to_cpu(0, chosen);
	s = RUN(.this_cpu = true);
	session_compute(s, 100);
	session_stop(s);
	for_each_record(sample, s->samples)
		ASSERT_EQ(chosen, sample->cpu);
	EXPECT_EQ(0, samples_of(s, outsider));
	EXPECT_EQ(1, session_stats(s).nr_tallies);
}

FIXTURE(hotplug)
{
	int cpu;
};

FIXTURE_SETUP(hotplug)
{
	self->cpu = allowed_cpu(1);
}

FIXTURE_TEARDOWN(hotplug)
{
	set_cpu_online(self->cpu, true);
}

#define NO_HOTPLUG "no CPU can be taken offline"

TEST_F(hotplug, sampling_leaves_and_returns_with_the_cpu)
{
	struct session *s = RUN();
	int other = allowed_cpu(0);

	for (int round = 0; round < 3; round++) {
		uint64_t before;

		if (!set_cpu_online(self->cpu, false))
			SKIP(return, NO_HOTPLUG);
		before = ticks(s, self->cpu);
		await_ticks(s, other, 50);
		EXPECT_EQ(before, ticks(s, self->cpu));
		ASSERT_TRUE(set_cpu_online(self->cpu, true));
		await_ticks(s, self->cpu, 50);
	}
	session_stop(s);
	EXPECT_EQ(session_tally(s, ALL_CPUS).taken, s->samples->len);
}

TEST_F(hotplug, a_cpu_that_comes_later_gets_a_ring)
{
	const struct sprof_sample *sample;
	unsigned int kept = 0;
	struct session *s;

	if (!set_cpu_online(self->cpu, false))
		SKIP(return, NO_HOTPLUG);
	s = RUN();
	ASSERT_TRUE(set_cpu_online(self->cpu, true));
	move_to_cpu(0, self->cpu);
	until(session_tally(s, self->cpu).taken >= 50)
		session_compute(s, 10);
	session_stop(s);
	for_each_record(sample, s->samples)
		kept += sample->cpu == self->cpu;
	EXPECT_EQ(session_tally(s, self->cpu).taken, kept);
}

TEST_F(hotplug, an_offline_cpu_cannot_be_the_only_one)
{
	cpu_set_t cpus = {};

	if (!set_cpu_online(self->cpu, false))
		SKIP(return, NO_HOTPLUG);
	CPU_SET(self->cpu, &cpus);
	EXPECT_EQ(-ENODEV, CALL(session_open(), SETUP, setup, .ring_bytes = MIB,
				.depth = 1, .cpus = address_of(&cpus),
				.cpus_bytes = sizeof(cpus)));
}

TEST_HARNESS_MAIN
