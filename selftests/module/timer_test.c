// SPDX-License-Identifier: GPL-2.0
/* When the timer samples, and on which CPUs. exact/weights has what they weigh. */
#include <sched.h>

#include "support/session.h"

/* Ticks that are anywhere in their periods put 20% of the intervals in each of the outer bands. */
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
		before = session_ticks(s, self->cpu);
		await_ticks(s, other, 50);
		EXPECT_EQ(before, session_ticks(s, self->cpu));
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
