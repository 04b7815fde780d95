// SPDX-License-Identifier: GPL-2.0
/* SPROF_IOC_LIST_WAITS: waits in progress, and the records that must follow them. */
#include <errno.h>
#include <poll.h>
#include <sched.h>

#include "support/cgroup.h"
#include "support/session.h"

#define GROUP CGROUP_ROOT "/sprof-listing-test"

static pid_t fork_sleeper(void)
{
	pid_t child = fork_child();

	if (!child)
		_exit(pause());
	await_sleep(child);
	return child;
}

static unsigned int count_of(GPtrArray *waits, pid_t tid)
{
	const struct sprof_wait *wait;
	unsigned int count = 0;

	for_each_record(wait, waits)
		count += wait->sample.tid == tid;
	return count;
}

/* The one record that ends @open, or NULL. */
static const struct sprof_wait *end_of(struct session *s,
				       const struct sprof_wait *open)
{
	const struct sprof_wait *wait, *end = NULL;

	for_each_record(wait, s->waits) {
		if (wait->sample.tid != open->sample.tid ||
		    wait->began != open->began)
			continue;
		must(!end && wait->flags & SPROF_WAIT_WAS_OPEN);
		end = wait;
	}
	return end;
}

static bool all_have_ended(struct session *s)
{
	const struct sprof_wait *open;

	for_each_record(open, s->open_waits)
		if (!end_of(s, open))
			return false;
	return true;
}

static bool is_balanced(struct session *s)
{
	struct sprof_tally tally = session_tally(s, ALL_CPUS);

	return tally.taken == s->samples->len + s->waits->len + tally.lost;
}

static bool has_input(struct session *s, int milliseconds)
{
	return poll(&(struct pollfd){ s->fd, POLLIN, 0 }, 1, milliseconds);
}

TEST(needs_a_source_of_waits)
{
	EXPECT_EQ(-EBADFD, CALL(RUN(), LIST_WAITS, list_waits));
}

TEST(sleeper_is_listed_once_and_its_end_stands_for_the_whole_wait)
{
	pid_t child = fork_sleeper();
	struct session *s = RUN_WAITS(child);
	const struct sprof_wait *open, *end;
	uint64_t before;

	for (int i = 0; i < 3; i++)
		session_list_waits(s);
	ASSERT_EQ(1, s->open_waits->len);
	open = s->open_waits->pdata[0];
	EXPECT_EQ(session_stats(s).started, open->began);
	EXPECT_EQ(open->sample.time, open->woken);
	EXPECT_NE(0, open->sample.nr_user);
	EXPECT_EQ(0, s->waits->len);

	before = now();
	end_child(child);
	session_read(s);
	end = end_of(s, open);
	ASSERT_NE(NULL, end);
	EXPECT_LE(before, end->woken);
	EXPECT_EQ(end->woken - end->began, end->blocked_weight);
	EXPECT_EQ(gettid(), end->waker.tid);
	/* The zombie is not waiting. */
	session_list_waits(s);
	EXPECT_EQ(1, s->open_waits->len);
}

TEST(leaves_out_later_waits_and_is_input_until_the_next_read)
{
	struct session *s = RUN_WAITS(fork_sleeper());
	uint64_t started = session_stats(s).started;

	ASSERT_EQ(0, CALL(s, LIST_WAITS, list_waits, .before = started));
	ASSERT_TRUE(has_input(s, 30000));
	EXPECT_EQ(started, session_stats(s).waits_listed);
	EXPECT_TRUE(has_input(s, 0));
	session_read(s);
	EXPECT_FALSE(has_input(s, 0));
	EXPECT_EQ(0, s->open_waits->len);
}

TEST(open_wait_ends_at_the_stop_even_with_no_weight)
{
	struct session *s =
		RUN_WAITS(fork_sleeper(), .period = NS_PER_S, .shift = 8);

	session_list_waits(s);
	session_stop(s);
	ASSERT_EQ(1, s->open_waits->len);
	ASSERT_TRUE(all_have_ended(s));
	EXPECT_TRUE(end_of(s, s->open_waits->pdata[0])->flags &
		    SPROF_WAIT_UNFINISHED);
	EXPECT_TRUE(is_balanced(s));
}

TEST(open_wait_ends_once_though_the_thread_runs_during_the_stop)
{
	unsigned int ends = 0;
	const struct sprof_wait *wait;
	pid_t children[200];
	struct session *s;

	for (int i = 0; i < G_N_ELEMENTS(children); i++) {
		children[i] = fork_paused();
		if (!children[i])
			_exit(pause());
	}
	usleep(100000);
	s = PREPARE(.flags = SPROF_SETUP_FOLLOW, .ring_bytes = 64 * KIB);
	ASSERT_EQ(1, CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
			  .period = PERIOD));
	for (int i = 0; i < G_N_ELEMENTS(children); i++)
		session_follow(s, children[i], 0);
	session_start(s);
	session_list_waits(s);
	ASSERT_EQ(G_N_ELEMENTS(children), s->open_waits->len);
	/* With no reader, the stop gets through only some of them. */
	ASSERT_EQ(0, session_call(s, SPROF_IOC_STOP, NULL));
	ASSERT_TRUE(has_input(s, 30000));
	usleep(300000);
	for (int i = 0; i < G_N_ELEMENTS(children); i++) {
		resume(children[i]);
		suspend(children[i]);
		end_child(children[i]);
	}
	until(s->ended)
		session_wait(s);
	for_each_record(wait, s->waits)
		ends += !!(wait->flags & SPROF_WAIT_WAS_OPEN);
	EXPECT_EQ(G_N_ELEMENTS(children), ends);
	EXPECT_TRUE(all_have_ended(s));
}

static pid_t fork_yielder(int cpu)
{
	pid_t child = fork_child();

	while (!child)
		sched_yield();
	move_to_cpu(child, cpu);
	return child;
}

TEST(source_that_was_only_tried_hides_no_wait)
{
	struct session *s = PREPARE(.flags = SPROF_SETUP_FOLLOW);
	const struct sprof_wait *open;
	pid_t children[2];

	if (allowed_cpu(1) < 0)
		SKIP(return, "needs a second CPU");
	/* One of them is on the CPU as the trial ends. */
	for (int i = 0; i < 2; i++) {
		children[i] = fork_yielder(allowed_cpu(1));
		session_follow(s, children[i], 0);
	}
	move_to_cpu(0, allowed_cpu(0));
	ASSERT_EQ(0, CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
			  .period = PERIOD, .flags = SPROF_SOURCE_F_TRY));
	for (int i = 0; i < 2; i++)
		suspend(children[i]);
	usleep(100000);
	ASSERT_EQ(1, CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
			  .period = PERIOD));
	session_start(s);
	session_list_waits(s);
	EXPECT_EQ(2, s->open_waits->len);
	for_each_record(open, s->open_waits)
		EXPECT_EQ(open->sample.time, open->woken);
}

TEST(wait_is_listed_again_once_it_is_runnable)
{
	const struct sprof_wait *first, *second;
	pid_t child, hog;
	struct session *s;

	if (allowed_cpu(1) < 0)
		SKIP(return, "needs a second CPU");
	move_to_cpu(0, allowed_cpu(0));
	child = fork_sleeper();
	move_to_cpu(child, allowed_cpu(1));
	s = RUN_WAITS(child);
	session_list_waits(s);
	/* A real-time thread keeps it from running. */
	must(!sched_setscheduler(child, SCHED_FIFO,
				 &(struct sched_param){ 1 }));
	hog = fork_paused();
	if (!hog)
		compute_for_ever();
	move_to_cpu(hog, allowed_cpu(1));
	must(!sched_setscheduler(hog, SCHED_FIFO, &(struct sched_param){ 2 }));
	resume(hog);
	kill(child, SIGKILL);
	session_list_waits(s);
	session_list_waits(s);
	end_child(hog);
	reap(child);
	session_stop(s);

	ASSERT_EQ(2, s->open_waits->len);
	first = s->open_waits->pdata[0];
	second = s->open_waits->pdata[1];
	EXPECT_EQ(first->began, second->began);
	EXPECT_LT(first->sample.time, second->woken);
	EXPECT_LT(second->woken, second->sample.time);
	EXPECT_TRUE(all_have_ended(s));
}

TEST(end_that_finds_the_ring_full_comes_with_the_next_listing)
{
	const struct sprof_wait *open, *end;
	struct session *s;
	pid_t child;

	move_to_cpu(0, allowed_cpu(0));
	child = fork_sleeper();
	s = RUN_WAITS(getpid(), .ring_bytes = 64 * KIB);
	session_list_waits(s);
	ASSERT_EQ(1, count_of(s->open_waits, child));
	for_each_record(open, s->open_waits)
		if (open->sample.tid == child)
			break;
	until(session_tally(s, allowed_cpu(0)).lost)
		usleep(2000);
	end_child(child);
	session_read(s);
	/* The child may have other waits, for the CPU, while it exits. */
	EXPECT_EQ(NULL, end_of(s, open));
	session_list_waits(s);
	end = end_of(s, open);
	ASSERT_NE(NULL, end);
	EXPECT_EQ(0, end->sample.nr_kernel + end->sample.nr_user);
	EXPECT_EQ(gettid(), end->waker.tid);
	session_stop(s);
	EXPECT_TRUE(all_have_ended(s));
	EXPECT_TRUE(is_balanced(s));
}

TEST(end_follows_though_the_thread_has_left_the_cgroup_and_the_cpus)
{
	struct session *s;
	uint64_t group;
	pid_t child;

	cgroup_mount("cpu");
	group = cgroup_create(GROUP);
	move_to_cpu(0, allowed_cpu(0));
	child = fork_sleeper();
	cgroup_move(GROUP, child);
	s = RUN_WAITS(0, .cgroup = group, .this_cpu = true);
	session_list_waits(s);
	ASSERT_EQ(1, s->open_waits->len);
	cgroup_move(CGROUP_ROOT, child);
	if (allowed_cpu(1) >= 0)
		move_to_cpu(child, allowed_cpu(1));
	end_child(child);
	session_stop(s);
	EXPECT_TRUE(all_have_ended(s));
	EXPECT_TRUE(is_balanced(s));
	rmdir(GROUP);
}

static void churn_for_ever(void)
{
	for (;;) {
		pid_t child = fork_child();

		if (!child) {
			usleep(g_random_int_range(0, 40000));
			execl("/bin/true", "true", NULL);
		}
		reap(child);
	}
}

TEST(every_open_wait_ends_amid_forks_exits_and_a_stop)
{
	for (int i = 0; i < 6; i++)
		if (!fork_child())
			churn_for_ever();
	for (int round = 0; round < 4; round++) {
		struct session *s = RUN_WAITS(0, .ring_bytes = 64 * KIB);

		for (int i = 0; i < 2 * round; i++)
			session_list_waits(s);
		ASSERT_EQ(0, CALL(s, LIST_WAITS, list_waits,
				  .before = UINT64_MAX));
		usleep(30000);
		session_stop(s);
		EXPECT_TRUE(all_have_ended(s));
		EXPECT_TRUE(is_balanced(s));
		EXPECT_EQ(UINT64_MAX, session_stats(s).waits_listed);
		close(s->fd);
	}
}

TEST(closing_abandons_a_listing_that_nobody_reads)
{
	struct session *s;

	for (int i = 0; i < 100; i++)
		if (!fork_child())
			_exit(pause());
	s = RUN_WAITS(0, .ring_bytes = 64 * KIB);
	ASSERT_EQ(0, CALL(s, LIST_WAITS, list_waits, .before = now()));
	usleep(200000);
	EXPECT_EQ(0, session_stats(s).waits_listed);
	EXPECT_EQ(0, close(s->fd));
}

TEST_HARNESS_MAIN
