// SPDX-License-Identifier: GPL-2.0
/* SPROF_SETUP_TASKS: the records of forks and of command lines. */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>

#include "support/session.h"

static const struct sprof_fork_record *fork_of(struct session *s, pid_t tid)
{
	const struct sprof_fork_record *record;

	for_each_record(record, s->forks)
		if (record->child.tid == tid)
			return record;
	give_up(__FILE__, __LINE__, "no FORK record");
}

static bool has_args(const struct sprof_args_record *args, pid_t pid,
		     const char *bytes, size_t length)
{
	return args->task.pid == pid && args->length == length &&
	       !memcmp((const void *)args + args->head.fixed, bytes, length);
}

static void *tell_tid(void *tid)
{
	*(pid_t *)tid = gettid();
	return NULL;
}

static pid_t run_true(const char *argument)
{
	static const char *path;
	pid_t child;

	path = path ?: workload("nothing");
	must(!posix_spawn(&child, path, NULL, NULL,
			  (char *[]){ (char[]){ "true" }, (char *)argument,
				      NULL },
			  NULL));
	must(!reap(child));
	return child;
}

TEST(nothing_is_sent_unless_it_is_asked_for)
{
	struct session *s = RUN_WAITS(getpid());

	run_true("x");
	session_list_waits(s);
	session_stop(s);
	EXPECT_EQ(0, s->forks->len + s->args->len);
}

TEST(fork_names_the_creator_and_wakes_no_reader)
{
	struct session *s = RUN_WAITS(getpid(), .flags = SPROF_SETUP_TASKS,
				      .period = NS_PER_S, .shift = 8);
	const struct sprof_fork_record *record;
	uint64_t before = now();
	pid_t child, tid;
	pthread_t thread;
	bool woken;

	must(!pthread_create(&thread, NULL, tell_tid, &tid));
	pthread_join(thread, NULL);
	child = run_true("x");
	woken = poll(&(struct pollfd){ s->fd, POLLIN, 0 }, 1, 0);
	session_read(s);
	/* A rare sample may have announced a file. */
	EXPECT_TRUE(!woken || s->objects->len);
	EXPECT_EQ(2, s->forks->len);
	EXPECT_EQ(getpid(), fork_of(s, tid)->child.pid);
	record = fork_of(s, child);
	EXPECT_EQ(child, record->child.pid);
	EXPECT_EQ(gettid(), record->creator.tid);
	EXPECT_LT(record->creator.born, record->child.born);
	EXPECT_LT(before, record->time);
	EXPECT_GT(now(), record->time);
}

TEST(command_that_is_followed_from_its_exec_has_its_arguments)
{
	struct session *s =
		PREPARE(.flags = SPROF_SETUP_FOLLOW | SPROF_SETUP_TASKS);
	pid_t child = fork_paused();

	if (!child)
		execl("/bin/true", "true", "a b", "", "c", NULL);
	ASSERT_EQ(1, CALL(s, SOURCE, source, .type = SPROF_SOURCE_WAIT,
			  .period = PERIOD));
	session_follow(s, child, SPROF_FOLLOW_FROM_EXEC);
	session_start(s);
	resume(child);
	reap(child);
	session_stop(s);
	ASSERT_EQ(1, s->args->len);
	EXPECT_TRUE(has_args(s->args->pdata[0], child, "true\0a b\0\0c", 12));
}

TEST(long_arguments_are_cut)
{
	struct session *s = RUN_WAITS(getpid(), .flags = SPROF_SETUP_TASKS);
	char *text = g_strnfill(3 * SPROF_ARGS_BYTES, 'x');
	pid_t child = run_true(text);

	session_read(s);
	ASSERT_EQ(1, s->args->len);
	memcpy(text, "true", 5);
	EXPECT_TRUE(has_args(s->args->pdata[0], child, text, SPROF_ARGS_BYTES));
}

TEST(older_process_has_its_arguments_once_at_a_listing_or_the_stop)
{
	pid_t child = fork_child();

	if (!child)
		execl("/bin/sleep", "sleep", "100", NULL);
	sleep(1);
	await_sleep(child);
	for (int listings = 0; listings < 2; listings++) {
		struct session *s =
			RUN_WAITS(child, .flags = SPROF_SETUP_TASKS);

		if (listings)
			session_list_waits(s);
		EXPECT_EQ(listings, s->args->len);
		nap();
		session_stop(s);
		ASSERT_EQ(1, s->args->len);
		EXPECT_TRUE(
			has_args(s->args->pdata[0], child, "sleep\000100", 10));
	}
}

/* As the only process of a PID namespace. */
static unsigned int args_of_outsiders(void)
{
	struct session *s = RUN_WAITS(0, .flags = SPROF_SETUP_TASKS);
	const struct sprof_args_record *record;
	unsigned int count = 0;

	session_list_waits(s);
	session_stop(s);
	must(s->open_waits->len);
	for_each_record(record, s->args)
		count += record->task.pid != 1;
	return count;
}

TEST(arguments_stay_within_the_pid_namespace)
{
	pid_t child;

	ASSERT_EQ(0, unshare(CLONE_NEWPID));
	child = fork_child();
	if (!child)
		_exit(!!args_of_outsiders());
	EXPECT_EQ(0, reap(child));
}

TEST(storm_is_counted_and_crowds_out_no_other_record)
{
	struct session *s = RUN_WAITS(getpid(), .flags = SPROF_SETUP_TASKS,
				      .period = NS_PER_S);
	char *text = g_strnfill(SPROF_ARGS_BYTES, 'x');
	unsigned int commands = 0;
	uint64_t lost;

	for (; !(lost = session_stats(s).notes_lost); commands++) {
		ASSERT_LT(commands, 2000);
		run_true(text);
	}
	ASSERT_EQ(0, insert_test_module("sprof_busy"));
	EXPECT_EQ(0, remove_module("sprof_busy"));
	EXPECT_EQ(lost, session_stats(s).notes_lost);
	session_read(s);
	EXPECT_NE(0, s->kmods->len);
	EXPECT_EQ(2 * commands, s->forks->len + s->args->len + lost);
}

TEST_HARNESS_MAIN
