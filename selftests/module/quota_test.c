// SPDX-License-Identifier: GPL-2.0
/* SPROF_WAIT_THROTTLED, against the time that cpu.stat gives. */
#include <errno.h>
#include <sched.h>

#include "support/cgroup.h"
#include "support/session.h"

#define GROUP CGROUP_ROOT "/sprof-quota-test"
#define INNER GROUP "/inner"
#define NO_QUOTAS "needs cpu.max, of cgroup version 2"

/* The members are in a child of the group that has the quota, all on one CPU. */
static bool set_quota(const char *quota)
{
	if (!cgroup_mount("cpu"))
		return false;
	until(!rmdir(INNER) || errno == ENOENT)
		nap();
	cgroup_create(GROUP);
	must(cgroup_write(GROUP, "cgroup.subtree_control", "+cpu"));
	cgroup_create(INNER);
	return cgroup_write(GROUP, "cpu.max", quota);
}

static pid_t start_member(void (*work)(void))
{
	pid_t child = fork_paused();

	if (!child)
		work();
	move_to_cpu(child, allowed_cpu(0));
	cgroup_move(INNER, child);
	resume(child);
	return child;
}

static void nap_for_ever(void)
{
	for (;;)
		nap();
}

static double throttled_seconds(void)
{
	g_autofree char *text = NULL;

	must(g_file_get_contents(GROUP "/cpu.stat", &text, NULL, NULL));
	return atof(strchr(strstr(text, "throttled_usec"), ' ')) / 1e6;
}

/* In seconds. */
struct times {
	double truth; /* for which the group was throttled */
	double marked; /* of the thread's runnable parts */
	double unmarked;
};

static struct times measure(pid_t member)
{
	struct session *s = RUN_WAITS(member);
	struct times times = { .truth = -throttled_seconds() };
	const struct sprof_wait *wait;

	sleep(2);
	times.truth += throttled_seconds();
	session_stop(s);
	for_each_record(wait, s->waits) {
		double length = (wait->sample.time - wait->woken) / 1e9;

		if (wait->flags & SPROF_WAIT_THROTTLED)
			times.marked += length;
		else
			times.unmarked += length;
	}
	printf("# cpu.stat %.3f s, marked %.3f s, unmarked %.3f s\n",
	       times.truth, times.marked, times.unmarked);
	return times;
}

#define EXPECT_NEAR_TRUTH(times, below, above)                         \
	do {                                                           \
		EXPECT_TRUE((times).truth > 0.8);                      \
		EXPECT_TRUE((times).marked > (below) * (times).truth); \
		EXPECT_TRUE((times).marked < (above) * (times).truth); \
	} while (0)

TEST(spinner_is_throttled_for_as_long_as_cpu_stat_says)
{
	struct times times;

	if (!set_quota("20000 100000"))
		SKIP(return, NO_QUOTAS);
	times = measure(start_member(compute_for_ever));
	EXPECT_NEAR_TRUTH(times, 0.85, 1.15);
}

TEST(thread_that_waits_behind_another_is_throttled_with_it)
{
	struct times times;

	if (!set_quota("20000 100000"))
		SKIP(return, NO_QUOTAS);
	start_member(compute_for_ever);
	start_member(compute_for_ever);
	times = measure(start_member(compute_for_ever));
	EXPECT_NEAR_TRUTH(times, 0.85, 1.3);
}

/* It spends up to 10 ms of each stall of 80 ms asleep. */
TEST(thread_that_is_woken_into_a_throttled_group_is_throttled)
{
	struct times times;

	if (!set_quota("20000 100000"))
		SKIP(return, NO_QUOTAS);
	start_member(compute_for_ever);
	times = measure(start_member(nap_for_ever));
	EXPECT_NEAR_TRUTH(times, 0.7, 1.15);
}

TEST(contention_within_the_quota_is_not_throttling)
{
	struct times times;

	if (!set_quota("200000 100000"))
		SKIP(return, NO_QUOTAS);
	start_member(compute_for_ever);
	times = measure(start_member(compute_for_ever));
	EXPECT_TRUE(times.unmarked > 0.5);
	EXPECT_TRUE(times.marked == 0);
}

/* A thread of the lowest priority waits through many periods, and a fifth of each is a stall. */
TEST(wait_that_is_mostly_contention_is_not_throttling)
{
	struct times times;
	pid_t member;

	if (!set_quota("80000 100000"))
		SKIP(return, NO_QUOTAS);
	start_member(compute_for_ever);
	member = start_member(compute_for_ever);
	must(!sched_setscheduler(member, SCHED_IDLE, &(struct sched_param){}));
	times = measure(member);
	EXPECT_TRUE(times.truth > 0);
	EXPECT_TRUE(times.marked < 1.5 * times.truth);
}

TEST_HARNESS_MAIN
