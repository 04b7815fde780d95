// SPDX-License-Identifier: GPL-2.0
/* The cost of SPROF_IOC_LIST_WAITS, where a nanosecond is an instruction. */
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "module/support/session.h"

#define SLEEPERS 5000
#define STACK_BYTES 1024

static int sleep_for_ever(void *unused)
{
	return syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
}

static void become_a_crowd(void)
{
	char *stacks = g_malloc(SLEEPERS * STACK_BYTES);

	/* A first call may need more stack than the threads have. */
	syscall(SYS_getpid);
	for (int i = 1; i < SLEEPERS; i++)
		must(clone(sleep_for_ever, stacks + i * STACK_BYTES,
			   CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FS |
				   CLONE_FILES,
			   NULL) > 0);
	_exit(pause());
}

TEST(listing_with_no_news_costs_little)
{
	pid_t child = fork_paused();
	uint64_t least = UINT64_MAX;
	struct session *s;

	if (!child)
		become_a_crowd();
	resume(child);
	await_sleep(child);
	s = RUN_WAITS(child);
	session_list_waits(s);
	ASSERT_GE(s->open_waits->len, SLEEPERS);
	for (int i = 0; i < 5; i++) {
		uint64_t before = now(), took;

		ASSERT_EQ(0, CALL(s, LIST_WAITS, list_waits, .before = before));
		poll(&(struct pollfd){ s->fd, POLLIN, 0 }, 1, -1);
		took = now() - before;
		if (session_stats(s).waits_listed == before)
			least = MIN(least, took);
		session_read(s);
	}
	printf("# %llu instructions\n", (unsigned long long)least);
	EXPECT_LT(least, 200 * SLEEPERS);
}

TEST_HARNESS_MAIN
