// SPDX-License-Identifier: GPL-2.0
/* Whoever set a session up pays for its memory, whichever task allocates it. */
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>

#include "support/cgroup.h"
#include "support/session.h"

#define PAYER CGROUP_ROOT "/sprof-charge-test"
#define RING (4 * MIB)
#define THREADS 400

#define NO_CONTROLLER "needs the memory controller of cgroup version 2"

/* Moves into a new cgroup. */
static bool become_payer(void)
{
	if (!cgroup_mount("memory"))
		return false;
	cgroup_create(PAYER);
	return write_number(PAYER "/cgroup.procs", 0);
}

/* From here on, only the session can add to that cgroup. */
static void leave(void)
{
	must(write_number(CGROUP_ROOT "/cgroup.procs", 0));
}

/* The kernel updates these figures a little late. */
static uint64_t charged(const char *kind)
{
	g_autofree char *key = g_strdup_printf("\n%s ", kind);
	g_autofree char *text = NULL;

	must(g_file_get_contents(PAYER "/memory.stat", &text, NULL, NULL));
	must(strstr(text, key));
	return strtoull(strstr(text, key) + strlen(key), NULL, 10);
}

static void finish(struct session *s)
{
	close(s->fd);
	until(charged("kernel") < MIB)
		nap();
	must(!rmdir(PAYER));
}

static void *sleep_on(void *unused)
{
	pause();
	return NULL;
}

TEST(followed_threads_are_charged_to_the_recorder)
{
	struct session *s;
	pthread_t thread;
	uint64_t before;

	if (!become_payer())
		SKIP(return, NO_CONTROLLER);
	s = PREPARE(.flags = SPROF_SETUP_FOLLOW);
	leave();
	session_follow(s, getpid(), 0);
	before = charged("slab_unreclaimable");
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&thread, NULL, sleep_on, NULL));
	until(charged("slab_unreclaimable") >
	      before + THREADS * sizeof(struct sprof_waker))
		nap();
	finish(s);
}

TEST(names_of_a_module_that_another_loads_are_charged_to_the_recorder)
{
	const struct sprof_kmod_record *record;
	uint64_t bytes = 0, before;
	struct session *meter, *s;

	meter = RUN(.period = NS_PER_S);
	if (!become_payer())
		SKIP(return, NO_CONTROLLER);
	s = PREPARE();
	leave();
	before = charged("kernel");
	while (bytes < MIB) {
		ASSERT_EQ(0, insert_test_module("sprof_large"));
		ASSERT_EQ(0, remove_module("sprof_large"));
		session_read(meter);
		bytes = 0;
		for_each_record(record, meter->kmods)
			bytes += record->head.size;
	}
	until(charged("kernel") > before + bytes * 9 / 10)
		nap();
	finish(s);
}

TEST(ring_of_a_cpu_that_comes_online_is_charged_to_the_recorder)
{
	int cpu = allowed_cpu(1);
	struct session *s;
	uint64_t before;

	if (!become_payer())
		SKIP(return, NO_CONTROLLER);
	if (cpu < 0 || !set_cpu_online(cpu, false))
		SKIP(return, "needs a CPU that can go offline");
	s = RUN(.ring_bytes = RING, .period = NS_PER_S);
	leave();
	before = charged("kernel");
	ASSERT_TRUE(set_cpu_online(cpu, true));
	until(charged("kernel") > before + RING * 9 / 10)
		nap();
	finish(s);
}

TEST_HARNESS_MAIN
