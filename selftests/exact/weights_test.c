// SPDX-License-Identifier: GPL-2.0
/*
 * What the timer's samples weigh, against the clock. Here no host can hold a tick
 * up, so the only slack is at the two ends.
 */
#include <sched.h>

#include "module/support/object.h"

/*
 * Stops a session on one CPU, which was running by @since, and compares its
 * weights with the clock. Each tick is somewhere in a @period of its own.
 */
static void expect_wall_time(struct __test_metadata *_metadata,
			     struct session *s, uint64_t since, uint64_t period)
{
	uint64_t least = now() - since, most, sum, slack;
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
	for_each_record(sample, s->samples) sum += sample->weight;
	slack = 2 * period;
	EXPECT_GE(sum + slack, least);
	EXPECT_LE(sum, most + slack);
}

TEST(busy_and_idle_weights_add_up_to_wall_time)
{
	struct session *s = RUN(.this_cpu = true);
	uint64_t since = now();
	const struct sprof_sample *sample;

	session_compute(s, 500);
	until(session_tally(s, ALL_CPUS).idle >= 500) usleep(100000);
	expect_wall_time(_metadata, s, since, PERIOD);
	/* Idle ticks are counted, and are no samples. */
	EXPECT_EQ(session_tally(s, ALL_CPUS).taken, s->samples->len);
	for_each_record(sample, s->samples) ASSERT_TRUE(
		sample->tid || sample->flags & SPROF_SAMPLE_SOFTIRQ);
}

TEST(lost_samples_keep_their_weight)
{
	struct session *s =
		RUN(.this_cpu = true,
		    .ring_bytes = session_open()->info.min_ring_bytes);
	uint64_t since = now();

	until(session_tally(s, ALL_CPUS).lost >= 300) session_compute(s, 50);
	expect_wall_time(_metadata, s, since, PERIOD);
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
	expect_wall_time(_metadata, s, since, PERIOD);
	for_each_record(sample, s->samples)
		heaviest = MAX(heaviest, sample->weight);
	EXPECT_GE(heaviest, 195 * PERIOD);
	EXPECT_GE(session_tally(s, ALL_CPUS).late, 195);
	EXPECT_EQ(0, remove_module("sprof_busy"));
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
	/* The period doubles, so the longest is within twice the mean. */
	expect_wall_time(_metadata, s, since, 2 * (now() - since) / 500);
	tally = session_tally(s, ALL_CPUS);
	EXPECT_GT(tally.slowed, 250);
	EXPECT_GT(tally.cost, 0);
	EXPECT_LT(tally.cost, now() - since);
	sample = s->samples->pdata[s->samples->len - 1];
	EXPECT_GE(sample->weight, 2 * period);
}

/* Yields under so many frames, which have frame pointers. */
static __attribute__((noinline)) void take_turns(unsigned int depth,
						 unsigned int count)
{
	if (depth)
		take_turns(depth - 1, count);
	while (!depth && count--)
		sched_yield();
	asm volatile("" : : "r"(__builtin_frame_address(0)));
}

/* These stacks take longer to walk than the shortest gap between ticks. */
TEST(ticks_missed_in_a_capture_count_though_another_task_runs_next)
{
	uint64_t period = session_open()->info.min_period, since;
	struct session *s = RUN(.this_cpu = true, .period = period,
				.budget = 50, .depth = 1024,
				.ring_bytes = 64 * MIB);
	const struct sprof_object_record *object;
	pid_t child;

	since = now();
	session_compute(s, 50);
	take_turns(0, 1000);
	session_read(s);
	for_each_record(object, s->objects) ASSERT_EQ(
		0, object_set_table(s, object->object, &(struct sprof_rows){}));
	child = fork_child();
	take_turns(200, child ? 60000 : UINT_MAX);
	end_child(child);
	expect_wall_time(_metadata, s, since, 2 * period);
	EXPECT_GT(session_tally(s, ALL_CPUS).late, 500);
}

TEST_HARNESS_MAIN
