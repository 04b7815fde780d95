// SPDX-License-Identifier: GPL-2.0
/* One reader and its runtime, among time namespaces and mounts. */
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/units.h"
#include "host/support/private.h"
#include "record/jit/jit_reader.h"
#include "record/jit/target.h"

#define NEEDS "needs root, for mount and time namespaces"
#define IN_MAP 0x1000
#define IN_DUMP 0x2000
#define HANG_MS 20000

static struct jit_job job;
static struct helper *reader;

/* The test stays in the initial time namespace, whose clock is the module's. */
static uint64_t now(void)
{
	return g_get_monotonic_time() * NS_PER_US;
}

/* For later children only. The offsets are from the initial namespace. */
static void unshare_time(int monotonic, int boottime)
{
	g_autofree char *text = g_strdup_printf(
		"monotonic %d 0\nboottime %d 0\n", monotonic, boottime);
	int fd;

	g_assert(!unshare(CLONE_NEWTIME));
	fd = open("/proc/self/timens_offsets", O_WRONLY);
	g_assert(write(fd, text, strlen(text)) > 0);
	close(fd);
}

static void write_map(pid_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/tmp/perf-%d.map", pid);
	FILE *map = fopen(path, "a");

	fprintf(map, "%x 10 %s\n", IN_MAP, name);
	fclose(map);
}

/* With one piece of code, dated by the caller's own clock. */
static void map_dump(const char *directory)
{
	g_autofree char *path =
		g_strdup_printf("%s/jit-%d.dump", directory, getpid());
	int fd = open(path, O_RDWR | O_CREAT, 0600);
	struct {
		uint32_t header[10];
		uint64_t load[7];
		char name[8];
	} dump = {
		{ 0x4a695444, 1, sizeof(dump.header) },
		{ 64ULL << 32, g_get_monotonic_time() * NS_PER_US, 0, IN_DUMP,
		  IN_DUMP, 1 },
		"dumped",
	};

	g_assert(write(fd, &dump, sizeof(dump)) == sizeof(dump));
	g_assert(mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0) != MAP_FAILED);
}

/* It lists its code and then waits. It may first move its children's clocks. */
static void start_runtime(const char *dump_folder, int children_offset)
{
	int ready[2];
	char byte;

	g_assert(!pipe(ready));
	job.pid = fork();
	if (!job.pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		g_assert(read(ready[0], &byte, 1) == 1);
		if (children_offset)
			unshare_time(children_offset, 0);
		write_map(getpid(), "mapped");
		map_dump(dump_folder);
		close_range(0, ~0U, 0);
		raise(SIGSTOP);
	}
	job.born = now();
	g_assert(write(ready[1], "", 1) == 1);
	g_assert(waitpid(job.pid, NULL, WUNTRACED) > 0);
	close(ready[0]);
	close(ready[1]);
}

static void end_runtime(void)
{
	kill(job.pid, SIGKILL);
	waitpid(job.pid, NULL, 0);
}

static bool is_readable(int fd)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, HANG_MS) > 0;
}

/* The last name or warning that comes of the question. */
static const struct jit_answer *ask(uint64_t address)
{
	const struct jit_question questions[] = { { .address = address },
						  { .address = JIT_FENCE } };
	static struct jit_answer answer, last;

	memset(&last, 0, sizeof(last));
	send(reader->channel, questions, sizeof(questions), MSG_NOSIGNAL);
	for (;;) {
		memset(&answer, 0, sizeof(answer));
		if (!is_readable(reader->channel) ||
		    recv(reader->channel, &answer, sizeof(answer), 0) <= 0 ||
		    answer.kind == JIT_ANSWER_FENCE)
			return &last;
		if (*answer.text)
			last = answer;
	}
}

FIXTURE(clocks){};

/* Offsets in seconds: monotonic, and boot time. */
FIXTURE_VARIANT(clocks)
{
	int recorder[2];
	int runtime[2];
	int jit_symbols_children;
};

FIXTURE_VARIANT_ADD(clocks, recorder_ahead){ .recorder = { 5000, 0 } };
FIXTURE_VARIANT_ADD(clocks, recorder_behind){ .recorder = { -5, 0 } };
FIXTURE_VARIANT_ADD(clocks, recorder_booted_earlier){ .recorder = { 0, 5000 } };
FIXTURE_VARIANT_ADD(clocks, runtime_ahead){ .runtime = { 5000, 70 } };
FIXTURE_VARIANT_ADD(clocks, runtime_behind){ .runtime = { -5, -3 } };
FIXTURE_VARIANT_ADD(clocks, both_alike){ .recorder = { 5000, 5000 },
					 .runtime = { 5000, 5000 } };
FIXTURE_VARIANT_ADD(clocks, both_apart){ .recorder = { 5000, -5 },
					 .runtime = { 300, 9000 } };
FIXTURE_VARIANT_ADD(clocks,
		    only_children_ahead){ .jit_symbols_children = 5000 };

FIXTURE_SETUP(clocks)
{
}

FIXTURE_TEARDOWN(clocks)
{
}

TEST_F(clocks, names_are_dated_by_the_modules_clock)
{
	const struct jit_answer *answer;
	uint64_t written;

	if (!enter_private_tmp())
		SKIP(return, NEEDS);
	unshare_time(variant->runtime[0], variant->runtime[1]);
	start_runtime("/tmp", variant->jit_symbols_children);
	written = now();
	unshare_time(variant->recorder[0], variant->recorder[1]);
	reader = jit_reader_start(&job, NULL, NULL);

	answer = ask(IN_DUMP);
	EXPECT_STREQ("dumped", answer->text);
	EXPECT_LE(job.born, answer->code.since);
	EXPECT_GE(written, answer->code.since);
	answer = ask(IN_MAP);
	EXPECT_STREQ("mapped", answer->text);
	EXPECT_LE(job.born, answer->code.settled);
	EXPECT_GE(now(), answer->code.settled);
	end_runtime();
	helper_stop(reader);
}

FIXTURE(mounts){};

FIXTURE_VARIANT(mounts)
{
	bool in_container;
};

FIXTURE_VARIANT_ADD(mounts, of_the_host){ false };
FIXTURE_VARIANT_ADD(mounts, of_a_container){ true };

FIXTURE_SETUP(mounts)
{
}

FIXTURE_TEARDOWN(mounts)
{
}

/* The descriptor is readable once the file system is shut down. */
static int mount_and_watch(const char *path)
{
	int events = inotify_init();

	g_assert(!mount("tmpfs", path, "tmpfs", 0, NULL));
	g_assert(inotify_add_watch(events, path, IN_UNMOUNT) >= 0);
	return events;
}

TEST_F(mounts, go_when_the_runtime_ends_and_its_names_stay)
{
	int tmp, dumps;

	if (!enter_private_tmp())
		SKIP(return, NEEDS);
	ASSERT_EQ(0, chdir("/"));
	/* This fixes the namespace of all readers. */
	fork_server_start(true);
	if (variant->in_container)
		ASSERT_EQ(0, unshare(CLONE_NEWNS));
	tmp = mount_and_watch("/tmp");
	ASSERT_EQ(0, mkdir("/tmp/dumps", 0700));
	dumps = mount_and_watch("/tmp/dumps");
	start_runtime("/tmp/dumps", 0);
	reader = jit_reader_start(&job, NULL, NULL);
	ask(1);

	end_runtime();
	ASSERT_EQ(0, umount("/tmp/dumps"));
	ASSERT_EQ(0, umount("/tmp"));
	EXPECT_TRUE(is_readable(dumps));
	EXPECT_TRUE(is_readable(tmp));
	EXPECT_STREQ("mapped", ask(IN_MAP)->text);
	EXPECT_STREQ("dumped", ask(IN_DUMP)->text);
	helper_stop(reader);
}

TEST(a_file_that_is_mounted_on_a_map_is_not_found)
{
	int tmp;

	if (!enter_private_tmp())
		SKIP(return, NEEDS);
	write_map(1, "own");
	write_map(2, "other");
	tmp = open("/tmp", O_PATH);
	EXPECT_LE(0, jit_target_locate(tmp, "perf-1.map"));
	ASSERT_EQ(0, mount("/tmp/perf-2.map", "/tmp/perf-1.map", NULL, MS_BIND,
			   NULL));
	EXPECT_EQ(-1, jit_target_locate(tmp, "perf-1.map"));
}

TEST(a_map_that_an_earlier_process_began_is_marked)
{
	g_autofree char *path = NULL;

	if (!enter_private_tmp())
		SKIP(return, NEEDS);
	write_map(0, "earlier");
	/* Well over the granularity of file times and of start times. */
	g_usleep(100 * 1000);
	start_runtime("/tmp", 0);
	path = g_strdup_printf("perf-%u.map", job.pid);
	ASSERT_EQ(0, rename("perf-0.map", path));
	write_map(job.pid, "later");
	reader = jit_reader_start(&job, NULL, NULL);
	EXPECT_NE(NULL, strstr(ask(IN_MAP)->text, "an earlier process's"));
	end_runtime();
	helper_stop(reader);
}

TEST_HARNESS_MAIN
