// SPDX-License-Identifier: GPL-2.0
/* The source of waits: its refusals, and what its records say. */
#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>

#include "support/session.h"

static int add_waits(struct session *s)
{
	return CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
		    .period = PERIOD, .budget = 50);
}

static const struct sprof_wait *longest_block(struct session *s, pid_t tid)
{
	const struct sprof_wait *wait, *longest = NULL;

	for_each_record(wait, s->waits)
		if (wait->sample.tid == (uint32_t)tid &&
		    (!longest ||
		     wait->blocked_weight > longest->blocked_weight))
			longest = wait;
	must(longest);
	return longest;
}

TEST(feature_is_announced)
{
	EXPECT_TRUE(session_open()->info.features & SPROF_FEATURE_WAIT);
}

TEST(refuses_a_second_source_of_waits)
{
	struct session *s = PREPARE();

	EXPECT_EQ(1, add_waits(s));
	EXPECT_EQ(-EEXIST, add_waits(s));
}

TEST(only_waits_take_a_shift)
{
	struct session *s = PREPARE();

	EXPECT_EQ(-EINVAL, CALL(s, SOURCE, source, .type = SPROF_SOURCE_TIMER,
				.period = PERIOD, .shift = 1));
	EXPECT_EQ(-EINVAL, CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
				.period = PERIOD, .shift = 9));
	EXPECT_EQ(1, CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
			  .period = s->info.max_period, .shift = 8));
}

static pid_t nap_for_ever_on(int cpu)
{
	pid_t child = fork_child();

	if (!child) {
		move_to_cpu(0, cpu);
		raise(SIGSTOP);
		for (;;)
			nap();
	}
	await_stop(child);
	resume(child);
	return child;
}

static unsigned int waits_of(struct session *s, pid_t tid)
{
	const struct sprof_wait *wait;
	unsigned int count = 0;

	for_each_record(wait, s->waits)
		count += wait->sample.tid == tid;
	return count;
}

TEST(waits_on_a_cpu_that_is_left_out_have_no_record)
{
	pid_t inside, outside;
	struct session *s;

	if (allowed_cpu(1) < 0)
		SKIP(return, "needs a second CPU");
	inside = nap_for_ever_on(allowed_cpu(0));
	outside = nap_for_ever_on(allowed_cpu(1));
	move_to_cpu(0, allowed_cpu(0));
	s = PREPARE(.this_cpu = true);
	ASSERT_EQ(1, add_waits(s));
	session_start(s);
	until(waits_of(s, inside) >= 20)
		session_wait(s);
	session_stop(s);
	EXPECT_EQ(0, waits_of(s, outside));
	EXPECT_EQ(s->waits->len, session_source_tally(s, ALL_CPUS, 1).taken);
	/* The sweep at the stop has found this CPU's sleeping kernel threads. */
	EXPECT_LT(0,
		  s->waits->len - waits_of(s, inside) - waits_of(s, getpid()));
}

TEST(thread_that_never_wakes_waits_from_start_to_stop)
{
	pid_t child = fork_paused();
	const struct sprof_wait *wait;
	struct sprof_stats stats;
	struct session *s;

	if (!child)
		_exit(0);
	/* It has told us that it stopped, and may still be on its way there. */
	usleep(200000);
	s = RUN_WAITS(child);
	usleep(100000);
	session_stop(s);
	stats = session_stats(s);

	ASSERT_EQ(1, s->waits->len);
	wait = s->waits->pdata[0];
	EXPECT_EQ(stats.started, wait->began);
	EXPECT_EQ(stats.stopped, wait->sample.time);
	EXPECT_EQ(stats.stopped - stats.started, wait->blocked_weight);
	EXPECT_TRUE(wait->flags & SPROF_WAIT_UNFINISHED);
	EXPECT_EQ(0, wait->waker.flags);
	EXPECT_NE(0, wait->sample.nr_user);
	end_child(child);
}

TEST(wait_names_the_thread_that_ended_it_and_when)
{
	pid_t child = fork_paused();
	const struct sprof_wait *wait;
	uint64_t before, after;
	struct session *s;

	if (!child)
		_exit(0);
	s = RUN_WAITS(child);
	usleep(200000);
	before = now();
	resume(child);
	after = now();
	reap(child);
	session_stop(s);

	wait = longest_block(s, child);
	EXPECT_LE(before, wait->woken);
	EXPECT_GE(after, wait->woken);
	EXPECT_EQ(wait->woken - wait->began, wait->blocked_weight);
	EXPECT_EQ(SPROF_WAKER_THREAD, wait->waker.flags);
	EXPECT_EQ(gettid(), wait->waker.tid);
	EXPECT_NE(0, wait->waker.nr_kernel);
	EXPECT_FALSE(wait->flags & SPROF_WAIT_UNFINISHED);
}

TEST(timer_interrupt_ends_a_sleep)
{
	struct session *s = RUN_WAITS(getpid());
	uint64_t before = now();
	const struct sprof_wait *wait;

	usleep(500000);
	session_stop(s);
	wait = longest_block(s, gettid());
	EXPECT_EQ(SPROF_WAKER_IRQ, wait->waker.flags);
	/* The timer runs from before the thread has left the CPU. */
	EXPECT_LE(before, wait->began);
	EXPECT_LE(before + 500 * NS_PER_MS, wait->woken);
	EXPECT_EQ(wait->woken - wait->began, wait->blocked_weight);
}

static void wait_on_futex(void)
{
	uint32_t word = 77;

	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, word,
		&(struct timespec){ .tv_sec = 100 }, NULL, 0);
}

/* Its second and third arguments would suit FUTEX_WAIT_BITSET. */
static void wait_in_poll(void)
{
	struct pollfd none[FUTEX_WAIT_BITSET];

	memset(none, 0xff, sizeof(none));
	poll(none, FUTEX_WAIT_BITSET, 100000);
}

/* A stop and a continue make a timed wait go on in restart_syscall(). */
static const struct sprof_wait *wait_in(void (*block)(void), bool restarted)
{
	pid_t child = fork_child();
	struct session *s;

	if (!child) {
		block();
		_exit(1);
	}
	await_sleep(child);
	if (restarted) {
		suspend(child);
		resume(child);
		await_sleep(child);
	}
	s = RUN_WAITS(child);
	nap();
	session_stop(s);
	close(s->fd);
	end_child(child);
	return longest_block(s, child);
}

TEST(futex_wait_has_its_operation_and_value_even_if_restarted)
{
	for (int restarted = 0; restarted < 2; restarted++) {
		const struct sprof_wait *wait =
			wait_in(wait_on_futex, restarted);

		EXPECT_TRUE(wait->flags & SPROF_WAIT_FUTEX);
		EXPECT_EQ(FUTEX_WAIT_PRIVATE, wait->futex_op);
		EXPECT_EQ(77, wait->futex_value);
		EXPECT_FALSE(wait_in(wait_in_poll, restarted)->flags &
			     SPROF_WAIT_FUTEX);
	}
}

TEST(waits_kept_plus_lost_are_those_taken)
{
	struct session *s = RUN_WAITS(getpid(), .ring_bytes = 64 * KIB);
	struct sprof_tally tally;

	for (int i = 0; i < 300; i++)
		usleep(2000);
	session_stop(s);
	tally = session_tally(s, ALL_CPUS);
	EXPECT_NE(0, tally.lost);
	EXPECT_EQ(tally.taken, s->samples->len + s->waits->len + tally.lost);
}

TEST(closing_abandons_a_sweep_that_nobody_reads)
{
	struct session *s;

	/* First, or their copies of the descriptor would keep it open. */
	for (int i = 0; i < 100; i++)
		if (!fork_child())
			_exit(pause());
	s = PREPARE(.ring_bytes = 64 * KIB);
	ASSERT_EQ(1, add_waits(s));
	session_start(s);
	usleep(100000);
	ASSERT_EQ(0, session_call(s, SPROF_IOC_STOP, NULL));
	usleep(100000);
	EXPECT_EQ(0, close(s->fd));
}

TEST_HARNESS_MAIN
