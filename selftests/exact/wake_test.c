// SPDX-License-Identifier: GPL-2.0
/* When poll() wakes the reader, on a clock that the host's load cannot stretch. */
#include <poll.h>
#include <time.h>

#include "module/support/object.h"

static bool has_input(struct session *s, int timeout_ms)
{
	struct pollfd fd = { .fd = s->fd, .events = POLLIN };

	return poll(&fd, 1, timeout_ms) == 1;
}

static uint64_t cpu_time_of(pid_t pid)
{
	struct timespec time;
	clockid_t clock;

	must(!clock_getcpuclockid(pid, &clock) && !clock_gettime(clock, &time));
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

TEST(only_the_first_sample_that_lacks_a_table_wakes_the_reader)
{
	struct session *s =
		RUN(.flags = SPROF_SETUP_FOLLOW, .copy_bytes = 4096);
	const struct digest *digest;
	unsigned int maps, objects;
	struct stat file;
	uint32_t object;
	const char *path = copy_of_workload("tower");
	pid_t pid = fork_child();

	if (!pid)
		exec_tower(path);
	must(!stat(path, &file));
	/* Once it has started, libc is only among its callers, which no walk reaches. */
	until(cpu_time_of(pid) > 100 * NS_PER_MS) nap();
	session_follow(s, pid, 0);
	until(object_of(s, &file)) session_wait(s);
	object = object_of(s, &file)->object;
	digest = object_digest(s, object);
	/* A new snapshot, which would wake the reader too, is not due for 40 ms. */
	session_read(s);
	maps = s->maps->len;
	until(s->maps->len > maps) session_wait(s);
	maps = s->maps->len;
	objects = s->objects->len;
	EXPECT_FALSE(has_input(s, 5));

	ASSERT_EQ(0, object_set_table(s, object, &digest->rows));
	EXPECT_TRUE(has_input(s, 5));
	session_read(s);
	EXPECT_FALSE(has_input(s, 5));
	EXPECT_EQ(maps, s->maps->len);
	EXPECT_EQ(objects, s->objects->len);
	unlink(path);
}

TEST_HARNESS_MAIN
