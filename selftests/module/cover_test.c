// SPDX-License-Identifier: GPL-2.0
/* The source of coverage, on system calls that nothing else in a guest makes. */
#include <errno.h>
#include <sys/syscall.h>

#include "support/kernel.h"
#include "support/session.h"

#define COVER 1 /* after the timer */

#define SPARE(address)                                      \
	{                                                   \
		.place = address, .flags = SPROF_SITE_SPARE \
	}

static int add(struct session *s, const struct sprof_site *sites, uint32_t nr)
{
	return CALL(s, SOURCE, source, .type = SPROF_SOURCE_COVER,
		    .sites = address_of(sites), .nr_sites = nr);
}

static const uint8_t *states(struct session *s, uint32_t nr)
{
	uint8_t *bytes = g_malloc(nr);

	must(!CALL(s, COVERAGE, coverage, .source = COVER, .nr_sites = nr,
		   .states = address_of(bytes)));
	return bytes;
}

static struct session *prepare_one(uint64_t function, uint32_t flags)
{
	struct session *s = PREPARE(.period = NS_PER_S, .flags = flags);
	struct sprof_site site = { .place = past_ftrace(function) };

	must(add(s, &site, 1) == COVER);
	return s;
}

static void call_in(pid_t child)
{
	if (!child)
		_exit(syscall(SYS_sched_get_priority_max, 0));
	resume(child);
	must(!reap(child));
}

/* It is not the starter's child, and so no helper. */
static void call_in_grandchild(void)
{
	pid_t child = fork_child();

	if (!child) {
		call_in(fork_paused());
		_exit(0);
	}
	must(!reap(child));
}

TEST(refuses_what_is_unsound)
{
	struct session *s = prepare_one(syscall_address("getsid"), 0);

	EXPECT_EQ(-E2BIG, add(s, NULL, s->info.max_cover_sites + 1));
	EXPECT_EQ(-EINVAL, add(s, &(struct sprof_site){ .flags = 2 }, 1));
	EXPECT_EQ(-ENOENT, CALL(s, COVERAGE, coverage, .nr_sites = 1));
	EXPECT_EQ(-EINVAL, CALL(s, COVERAGE, coverage, .source = COVER));
	EXPECT_EQ(-EFAULT,
		  CALL(s, COVERAGE, coverage, .source = COVER, .nr_sites = 1));
}

TEST(a_site_is_run_by_others_after_the_start_and_then_disarmed)
{
	struct session *s =
		prepare_one(syscall_address("sched_get_priority_max"), 0);

	call_in_grandchild();
	session_start(s);
	syscall(SYS_sched_get_priority_max, 0);
	call_in(fork_paused());
	EXPECT_EQ(SPROF_COVER_NOT_RUN, *states(s, 1));
	EXPECT_EQ(1, armed_kprobes());
	call_in_grandchild();
	EXPECT_EQ(SPROF_COVER_RUN, *states(s, 1));
	until(!armed_kprobes())
		nap();
	session_stop(s);
	EXPECT_EQ(SPROF_COVER_RUN, *states(s, 1));
}

TEST(only_followed_processes_count)
{
	struct session *s = prepare_one(
		syscall_address("sched_get_priority_max"), SPROF_SETUP_FOLLOW);
	pid_t child;

	session_start(s);
	call_in(fork_paused());
	EXPECT_EQ(SPROF_COVER_NOT_RUN, *states(s, 1));
	child = fork_paused();
	if (child)
		session_follow(s, child, 0);
	call_in(child);
	EXPECT_EQ(SPROF_COVER_RUN, *states(s, 1));
}

TEST(a_spare_stands_in_for_a_refused_site)
{
	uint64_t first = past_ftrace(syscall_address("getsid"));
	struct sprof_site sites[] = { { .place = 1 },
				      SPARE(2),
				      SPARE(first),
				      SPARE(first + 1) };
	static const uint8_t expected[] = { SPROF_COVER_REFUSED,
					    SPROF_COVER_REFUSED,
					    SPROF_COVER_NOT_RUN,
					    SPROF_COVER_UNUSED };
	struct session *s = PREPARE();

	ASSERT_EQ(COVER, add(s, sites, ARRAY_SIZE(sites)));
	EXPECT_EQ(0, memcmp(expected, states(s, 4), sizeof(expected)));
	EXPECT_EQ(1, armed_kprobes());
	close(s->fd);
	EXPECT_EQ(0, armed_kprobes());
}

TEST(refuses_a_site_in_sprof)
{
	struct session *s = prepare_one(kernel_address("sprof_ring_room"), 0);

	EXPECT_EQ(SPROF_COVER_REFUSED, *states(s, 1));
}

TEST(refuses_ftraces_site)
{
	struct sprof_site site = { .place = syscall_address("getsid") };
	struct session *s = PREPARE();

	if (past_ftrace(site.place) == site.place)
		SKIP(return, "kprobes do not go through ftrace here");
	ASSERT_EQ(COVER, add(s, &site, 1));
	EXPECT_EQ(SPROF_COVER_REFUSED, *states(s, 1));
	EXPECT_EQ(0, armed_kprobes());
}

TEST(a_site_in_a_module_that_has_gone_says_so)
{
	struct session *s;

	ASSERT_EQ(0, insert_test_module("sprof_busy"));
	s = prepare_one(kernel_address("sprof_busy_spin"), 0);
	session_start(s);
	ASSERT_EQ(0, remove_module("sprof_busy"));
	session_stop(s);
	EXPECT_EQ(SPROF_COVER_GONE, *states(s, 1));
}

TEST(nothing_is_called_not_run_once_kprobes_are_switched_off)
{
	struct session *s = prepare_one(syscall_address("getsid"), 0);

	session_start(s);
	ASSERT_TRUE(switch_kprobes(false));
	session_stop(s);
	ASSERT_TRUE(switch_kprobes(true));
	EXPECT_EQ(SPROF_COVER_MISSED, *states(s, 1));
}

TEST_HARNESS_MAIN
