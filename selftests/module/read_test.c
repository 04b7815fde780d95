// SPDX-License-Identifier: GPL-2.0
/* read(), poll() and the rings. support/stream.c checks the records' order. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/time.h>

#include "support/object.h"

static int poll_for(struct session *s, int timeout)
{
	struct pollfd fd = { .fd = s->fd, .events = POLLIN };

	must(poll(&fd, 1, timeout) >= 0);
	return fd.revents;
}

static void let_block(struct session *s)
{
	must(!fcntl(s->fd, F_SETFL, 0));
}

static ssize_t read_some(struct session *s)
{
	return session_read_once(s, s->info.max_record_bytes);
}

static uint64_t smallest_ring(void)
{
	return session_open()->info.min_ring_bytes;
}

/* It follows nobody. */
static struct session *silent_session(void)
{
	return RUN(.flags = SPROF_SETUP_FOLLOW);
}

TEST(a_new_session_cannot_be_read)
{
	struct session *s = session_open();

	EXPECT_EQ(-EBADFD, read_some(s));
	EXPECT_EQ(POLLERR, poll_for(s, 0));
}

TEST(nothing_to_read_differs_from_the_end)
{
	struct session *s = silent_session();

	EXPECT_EQ(-EAGAIN, read_some(s));
	EXPECT_EQ(0, poll_for(s, 50));
	session_stop(s);
	EXPECT_EQ(POLLIN, poll_for(s, 0));
	let_block(s);
	EXPECT_EQ(0, read_some(s));
}

static void *stop_soon(void *s)
{
	usleep(100000);
	must(!session_call(s, SPROF_IOC_STOP, NULL));
	return NULL;
}

TEST(stop_wakes_a_blocked_reader)
{
	struct session *s = silent_session();
	pthread_t thread;

	let_block(s);
	ASSERT_EQ(0, pthread_create(&thread, NULL, stop_soon, s));
	EXPECT_EQ(0, read_some(s));
	EXPECT_NE(0, session_stats(s).stopped);
}

static void ignore(int signal)
{
}

TEST(a_signal_interrupts_a_blocked_reader)
{
	struct itimerval often = { { 0, 50000 }, { 0, 50000 } };
	struct session *s = silent_session();

	let_block(s);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	setitimer(ITIMER_REAL, &often, NULL);
	EXPECT_EQ(-EINTR, read_some(s));
}

TEST(a_new_object_wakes_the_reader)
{
	struct session *s = silent_session();

	tower_spawn(s, workload("tower"));
	EXPECT_EQ(POLLIN, poll_for(s, -1));
	/* Long before the ring's watermark. */
	session_read(s);
	EXPECT_GT(s->objects->len, 0);
	EXPECT_LT(s->samples->len, 5000);
}

TEST(samples_wake_the_reader_only_at_the_watermark)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW,
				.period = 2 * PERIOD,
				.ring_bytes = 4 * smallest_ring());
	struct tower tower = tower_start(s, workload("tower"));

	/* By now it has met every object that it will. */
	tower_samples(s, &tower, 10);
	session_read(s);
	session_compute(s, 3);
	suspend(tower.pid);
	EXPECT_EQ(0, poll_for(s, 0));
	resume(tower.pid);
	EXPECT_EQ(POLLIN, poll_for(s, -1));
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).lost);
}

TEST(a_refused_read_loses_nothing)
{
	struct session *s = RUN();
	void *read_only = mmap(NULL, s->info.max_record_bytes, PROT_READ,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t size = 8;

	session_compute(s, 50);
	ASSERT_EQ(0, session_call(s, SPROF_IOC_STOP, NULL));
	EXPECT_EQ(-EMSGSIZE, session_read_once(s, size));
	/* Each record in turn meets a bad buffer, then ones that are too small. */
	until(s->ended) {
		ssize_t result =
			read(s->fd, read_only, s->info.max_record_bytes);

		ASSERT_TRUE(!result || (result < 0 && errno == EFAULT));
		for (size = 8; session_read_once(s, size) == -EMSGSIZE;
		     size += 20)
			;
	}
	EXPECT_EQ(session_tally(s, ALL_CPUS).taken, s->samples->len);
}

TEST(nothing_is_sampled_after_stop)
{
	struct session *s = RUN(), *clock = RUN();
	const struct sprof_sample *sample;
	struct sprof_tally before, after;
	struct sprof_stats stats;

	session_compute(s, 50);
	session_stop(s);
	before = session_tally(s, ALL_CPUS);
	session_compute(clock, 50);
	after = session_tally(s, ALL_CPUS);
	EXPECT_EQ(0, memcmp(&before, &after, sizeof(after)));
	EXPECT_EQ(0, read_some(s));
	stats = session_stats(s);
	for_each_record(sample, s->samples) {
		ASSERT_GE(sample->time, stats.started);
		ASSERT_LE(sample->time, stats.stopped);
	}
}

/* Copies make the records long and uneven, so they meet the end anywhere. */
TEST(the_smallest_ring_wraps_without_harm)
{
	uint64_t ring = smallest_ring(), bytes = 0;
	struct session *s =
		RUN(.ring_bytes = ring, .copy_bytes = 3000, .this_cpu = true);
	const struct sprof_sample *sample;
	struct sprof_tally tally;

	until(bytes > 20 * ring) {
		session_compute(s, 5);
		session_read(s);
		bytes = 0;
		for_each_record(sample, s->samples)
			bytes += sample->head.size;
	}
	session_stop(s);
	tally = session_tally(s, ALL_CPUS);
	EXPECT_EQ(tally.taken, s->samples->len + tally.lost);
}

static void overflow(struct session *s)
{
	uint64_t lost = session_tally(s, ALL_CPUS).lost;

	until(session_tally(s, ALL_CPUS).lost > lost + 100)
		session_compute(s, 20);
}

TEST(kept_plus_lost_equals_taken_on_every_cpu)
{
	struct session *s = RUN(.ring_bytes = smallest_ring());
	unsigned int *kept = g_new0(unsigned int, s->info.nr_cpus);
	const struct sprof_sample *sample;

	if (!fork_child())
		compute_for_ever();
	for (int round = 0; round < 2; round++) {
		session_read(s);
		overflow(s);
	}
	session_stop(s);
	for_each_record(sample, s->samples)
		kept[sample->cpu]++;
	for (int cpu = 0; cpu < s->info.nr_cpus; cpu++) {
		struct sprof_tally tally = session_tally(s, cpu);

		EXPECT_EQ(tally.taken, kept[cpu] + tally.lost);
		EXPECT_GE(tally.lost_weight, tally.lost * PERIOD);
	}
}

TEST(a_full_ring_keeps_the_old_samples_and_recovers)
{
	struct session *s =
		RUN(.ring_bytes = smallest_ring(), .this_cpu = true);
	const struct sprof_sample *sample = NULL;
	uint64_t full, emptied, bytes = 0;

	overflow(s);
	full = now();
	overflow(s);
	emptied = now();
	session_read(s);
	session_compute(s, 10);
	session_stop(s);
	for_each_record(sample, s->samples) {
		ASSERT_TRUE(sample->time < full || sample->time > emptied);
		bytes += sample->time < full ? sample->head.size : 0;
	}
	EXPECT_GT(sample->time, emptied);
	EXPECT_GT(bytes, smallest_ring() * 3 / 4);
	EXPECT_LE(bytes, smallest_ring() + 4096);
}

TEST(a_full_ring_crowds_out_no_other_record)
{
	struct session *s = RUN(.flags = SPROF_SETUP_FOLLOW, .this_cpu = true,
				.ring_bytes = smallest_ring());
	struct tower tower = tower_spawn(s, workload("tower"));

	overflow(s);
	ASSERT_EQ(0, insert_test_module("sprof_busy"));
	ASSERT_EQ(0, remove_module("sprof_busy"));
	session_stop(s);
	EXPECT_TRUE(object_of(s, &tower.file));
	EXPECT_GE(s->kmods->len, 2);
	EXPECT_EQ(0, session_stats(s).notes_lost);
}

TEST_HARNESS_MAIN
