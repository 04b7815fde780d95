// SPDX-License-Identifier: GPL-2.0
/* What the readers of all processes can take together. */
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>

#include "host/support/private.h"
#include "record/clock.h"
#include "record/jit/jit_symbols.h"

#define LONG_NAME 60000
#define NEEDS "needs root, for a mount namespace"

static struct prof_writer *writer;
static struct jit_symbols *jit;

static bool begin(void)
{
	json_auto_t *description = json_object();

	writer = prof_writer_create(open("/dev/null", O_WRONLY), description,
				    NULL);
	jit = jit_symbols_create(writer, 0);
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
	if (!g_main_context_iteration(NULL, false))
		g_usleep(1000);
	prof_writer_flush(writer, NULL);
}

static void finish(void)
{
	while (!jit_symbols_finish(jit))
		work();
}

static unsigned int warnings_with(const char *text)
{
	const GPtrArray *warnings = jit_symbols_warnings(jit);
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
		jit_symbols_next_segment(jit);
		for (size_t i = 0; i < G_N_ELEMENTS(greedy); i++)
			jit_symbols_ask(jit, &greedy[i], 1);
	}
	while (!warnings_with("all processes together rename"))
		work();
	modest = spawn_with_map("1 1 name\n", 1);
	jit_symbols_ask(jit, &modest, 1);
	finish();
	EXPECT_TRUE(is_spared(&modest));
}

TEST(the_largest_map_gives_way_when_all_are_too_large)
{
	struct sprof_sample modest;

	if (!begin())
		SKIP(return, NEEDS);
	modest = spawn_with_map("1 1 a\n", 100000);
	jit_symbols_ask(jit, &modest, 1 << 20);
	for (int i = 0; i < 3; i++) {
		struct sprof_sample greedy = spawn_with_map("1 1 a\n", 5400000);

		jit_symbols_ask(jit, &greedy, 1 << 20);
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
			jit_symbols_ask(jit, &process, address);
	}
	EXPECT_EQ(1, warnings_with("stuck"));
	jit_symbols_destroy(jit);
}

TEST(one_user_cannot_take_every_reader)
{
	struct sprof_sample process;

	if (!begin())
		SKIP(return, NEEDS);
	for (int i = 0; i <= JIT_MAX_READERS / 2; i++) {
		process = spawn(4242);
		jit_symbols_ask(jit, &process, 1);
	}
	EXPECT_EQ(1, warnings_with("too many processes"));
	process = spawn(4343);
	jit_symbols_ask(jit, &process, 1);
	finish();
	EXPECT_EQ(1, warnings_with(""));
}

/* A reader has its last word, here on the bad line, as it goes. */
TEST(a_reader_lets_go_once_no_sample_of_its_process_can_come)
{
	struct sprof_sample process;
	gint64 lingered = g_get_monotonic_time() + 29 * G_USEC_PER_SEC;

	if (!begin())
		SKIP(return, NEEDS);
	process = spawn_with_map("nonsense\n", 1);
	kill(process.pid, SIGKILL);
	waitpid(process.pid, NULL, 0);
	jit_symbols_ask(jit, &process, 1);
	while (!warnings_with("malformed")) {
		work();
		clock_ticks++;
		jit_symbols_tick(jit);
		jit_symbols_caught_up(jit);
	}
	EXPECT_LT(g_get_monotonic_time(), lingered);
}

TEST_HARNESS_MAIN
