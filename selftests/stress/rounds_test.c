// SPDX-License-Identifier: GPL-2.0
/*
 * Rounds of recordings under a storm, for $STRESS_SECONDS seconds from $STRESS_SEED;
 * by default, one short round. The runner checks the kernel's log.
 */
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "support/leaks.h"
#include "support/round.h"
#include "support/sources.h"
#include "support/watchdog.h"

/* Any length is allowed, as long as the watchdog is fed. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 0

#define STUCK_SECONDS 500
#define ROUND_SECONDS 30
#define ROUNDS_PER_LEAK_CHECK 8

/* With a rival start, that is more sessions than the module allows. */
static void (*const lanes[])(unsigned int lane) = {
	record_by_device,
	record_by_command,
	record_by_command,
	record_by_device,
};

static pid_t start_lane(unsigned int lane, uint64_t deadline)
{
	pid_t child = fork_seeded();

	if (child)
		return child;
	do {
		child = fork_seeded();
		if (!child) {
			lanes[lane](lane);
			_exit(0);
		}
		must(!reap(child));
	} while (now() < deadline);
	_exit(0);
}

static void run_round(unsigned int nr_lanes, uint64_t deadline)
{
	pid_t pids[ARRAY_SIZE(lanes)];

	must(!insert_module(getenv("SPROF_KO")));
	must(!mount("stage", STAGE, "tmpfs", 0, "mode=755"));
	storm_start(!totals->rounds);
	for (unsigned int i = 0; i < nr_lanes; i++)
		pids[i] = start_lane(i, deadline);
	for (unsigned int i = 0; i < nr_lanes; i++)
		must(!reap(pids[i]));
	narrate("rmmod");
	/* Whatever it has left armed now runs freed code, in the storm. */
	until(!remove_module("sprof")) nap();
	dawdle(1000);
	storm_stop();
	narrate("umount");
	/* It stays busy if a reference to a file or a process has leaked. */
	until(!umount(STAGE)) nap();
	totals->rounds++;
}

static void print_totals(void)
{
#define X(name, words) ksft_print_msg("%10lu %s\n", totals->name, words);
	TOTALS(X)
#undef X
	for_each_source_type(type)
		if (totals->by_source[type])
			ksft_print_msg("%10lu %s samples in those sessions\n",
				       totals->by_source[type],
				       source_name(type));
}

static void prepare(void)
{
	totals = mmap(NULL, sizeof(*totals), PROT_READ | PROT_WRITE,
		      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(totals != MAP_FAILED && !prctl(PR_SET_CHILD_SUBREAPER, 1));
	totals->driver = getpid();
	setvbuf(stdout, NULL, _IOLBF, 0);
	mkdir(STAGE, 0755);
	watchdog_start(STUCK_SECONDS);
	sources_init();
	must(!remove_module("sprof"));
	leaks_begin();
}

TEST(recordings_under_a_storm_add_up_and_leave_nothing_behind)
{
	uint32_t seed = setting("STRESS_SEED", 1);
	uint64_t length = setting("STRESS_SECONDS", 0) * NS_PER_S, began;

	prepare();
	began = now();
	do {
		/* So the seed that is printed starts a run with that round. */
		dice_seed(seed + totals->rounds);
		ksft_print_msg("%4llu s: seed %u, %lu samples so far\n",
			       (now() - began) / NS_PER_S,
			       seed + (uint32_t)totals->rounds,
			       totals->samples);
		run_round(length ? 2 + below(ARRAY_SIZE(lanes) - 1) : 2,
			  MIN(began + length,
			      now() + below(ROUND_SECONDS) * NS_PER_S));
		watchdog_feed();
		if (!(totals->rounds % ROUNDS_PER_LEAK_CHECK))
			ASSERT_FALSE(leaks_found(true));
	} while (now() < began + length);
	ksft_print_msg("In %llu s:\n", (now() - began) / NS_PER_S);
	print_totals();
	EXPECT_FALSE(leaks_found(true));
	must(!insert_module(getenv("SPROF_KO")));
}

TEST(kmemleak_finds_nothing_after_the_storm)
{
	if (!kmemleak_is_on())
		SKIP(return, NO_KMEMLEAK);
	watchdog_start(STUCK_SECONDS);
	/* What only the module points to is then unreachable. */
	must(!remove_module("sprof"));
	EXPECT_FALSE(kmemleak_finds_any());
	must(!insert_module(getenv("SPROF_KO")));
}

TEST_HARNESS_MAIN
