// SPDX-License-Identifier: GPL-2.0
/* What the watchers of all processes can take together. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "record/runtimes.h"
#include "host/support/private.h"

#define LONG_NAME 60000
#define NEEDS "needs root, for a mount namespace"

static struct prof_writer *writer;
static struct runtimes *runtimes;

static bool begin(void)
{
	json_auto_t *description = json_object();

	writer = prof_writer_create(open("/dev/null", O_WRONLY), description,
				    NULL);
	runtimes = runtimes_create(writer, 0);
	return enter_private_tmp();
}

/* Returns a sample of a new process, which does nothing. */
static struct sprof_sample spawn(uid_t user)
{
	int ready[2];
	pid_t pid;
	char byte;

	g_assert(!pipe(ready));
	pid = fork();
	if (!pid) {
		g_assert(!setuid(user));
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close_range(0, ~0U, 0);
		pause();
	}
	close(ready[1]);
	g_assert(pid > 0 && !read(ready[0], &byte, 1));
	close(ready[0]);
	return (struct sprof_sample){ .pid = pid,
				      .born = g_get_monotonic_time() * 1000 };
}

static struct sprof_sample spawn_with_map(const char *line, size_t times)
{
	struct sprof_sample process = spawn(0);
	g_autofree char *path = g_strdup_printf("perf-%u.map", process.pid);
	FILE *map = fopen(path, "w");

	while (times--)
		fputs_unlocked(line, map);
	fclose(map);
	return process;
}

static void work(void)
{
	struct pollfd fd;

	runtimes_prepare(runtimes, &fd);
	poll(&fd, 1, 10);
	runtimes_dispatch(runtimes, &fd);
	prof_writer_flush(writer, NULL);
}

static void finish(void)
{
	while (!runtimes_finish(runtimes))
		work();
}

static unsigned int warnings_with(const char *text)
{
	const GPtrArray *warnings = runtimes_warnings(runtimes);
	unsigned int count = 0;

	for (guint i = 0; i < warnings->len; i++)
		count += !!strstr(warnings->pdata[i], text);
	return count;
}

static bool is_spared(const struct sprof_sample *process)
{
	g_autofree char *text = g_strdup_printf("process %u ", process->pid);

	return !warnings_with(text);
}

/* Each segment repeats the name. Every process stays under its own limit. */
TEST(many_processes_cannot_fill_the_disk_with_names)
{
	g_autofree char *line = g_strdup_printf("1 1 %0*d\n", LONG_NAME, 0);
	struct sprof_sample greedy[6], modest;

	if (!begin())
		SKIP(return, NEEDS);
	for (size_t i = 0; i < G_N_ELEMENTS(greedy); i++)
		greedy[i] = spawn_with_map(line, 1);
	for (int round = 0; round < 1000; round++) {
		runtimes_next_segment(runtimes);
		for (size_t i = 0; i < G_N_ELEMENTS(greedy); i++)
			runtimes_ask(runtimes, &greedy[i], 1);
	}
	while (!warnings_with("all processes together rename"))
		work();
	modest = spawn_with_map("1 1 name\n", 1);
	runtimes_ask(runtimes, &modest, 1);
	finish();
	EXPECT_TRUE(is_spared(&modest));
}

TEST(the_largest_map_gives_way_when_all_are_too_large)
{
	struct sprof_sample modest;

	if (!begin())
		SKIP(return, NEEDS);
	modest = spawn_with_map("1 1 a\n", 100000);
	runtimes_ask(runtimes, &modest, 1 << 20);
	for (int i = 0; i < 3; i++) {
		struct sprof_sample greedy = spawn_with_map("1 1 a\n", 5400000);

		runtimes_ask(runtimes, &greedy, 1 << 20);
	}
	while (!warnings_with("all processes together list"))
		work();
	finish();
	EXPECT_EQ(1, warnings_with(""));
	EXPECT_TRUE(is_spared(&modest));
}

TEST(questions_cannot_pile_up_across_processes)
{
	if (!begin())
		SKIP(return, NEEDS);
	for (int i = 0; i < 3; i++) {
		struct sprof_sample process = spawn(0);

		for (int address = 0; address < 700000; address++)
			runtimes_ask(runtimes, &process, address);
	}
	EXPECT_EQ(1, warnings_with("stuck"));
	runtimes_destroy(runtimes);
}

TEST(one_user_cannot_take_every_watcher)
{
	struct sprof_sample process;

	if (!begin())
		SKIP(return, NEEDS);
	for (int i = 0; i <= RUNTIMES_MAX_WATCHERS / 2; i++) {
		process = spawn(4242);
		runtimes_ask(runtimes, &process, 1);
	}
	EXPECT_EQ(1, warnings_with("too many processes"));
	process = spawn(4343);
	runtimes_ask(runtimes, &process, 1);
	finish();
	EXPECT_EQ(1, warnings_with(""));
}

/* A watcher has its last word, here on the bad line, as it goes. */
TEST(a_watcher_lets_go_once_no_sample_of_its_process_can_come)
{
	struct sprof_sample process;
	gint64 lingered = g_get_monotonic_time() + 29 * G_USEC_PER_SEC;

	if (!begin())
		SKIP(return, NEEDS);
	process = spawn_with_map("nonsense\n", 1);
	kill(process.pid, SIGKILL);
	waitpid(process.pid, NULL, 0);
	runtimes_ask(runtimes, &process, 1);
	while (!warnings_with("malformed")) {
		work();
		runtimes_tick(runtimes);
		runtimes_caught_up(runtimes);
	}
	EXPECT_LT(g_get_monotonic_time(), lingered);
}

TEST_HARNESS_MAIN
