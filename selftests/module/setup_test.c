// SPDX-License-Identifier: GPL-2.0
/* The values that INFO, SETUP, SOURCE, START and STATS take and give. */
#include <sys/sysinfo.h>

#include "support/session.h"

#define BAD_ADDRESS 8

#define SETUP(s, ...) CALL(s, SETUP, setup, __VA_ARGS__)
#define TIMER(s, ...) \
	CALL(s, SOURCE, source, .type = SPROF_SOURCE_TIMER, __VA_ARGS__)

static struct session *without_source(void)
{
	struct session *s = session_open();

	must(!SETUP(s, .ring_bytes = MIB, .depth = 1));
	return s;
}

TEST(info_describes_this_machine)
{
	uint64_t before = now();
	struct sprof_info info = session_open()->info;

	EXPECT_EQ(SPROF_ABI_VERSION, info.abi);
	EXPECT_TRUE(info.features & SPROF_FEATURE_TIMER);
	EXPECT_TRUE(info.features & SPROF_FEATURE_FOLLOW);
	EXPECT_GE(info.now, before);
	EXPECT_LE(info.now, now());
	EXPECT_GE(info.nr_cpus, get_nprocs());
	EXPECT_GE(info.max_record_bytes,
		  sizeof(struct sprof_sample) + 8 * info.max_depth +
			  sizeof(struct sprof_copy) + info.max_copy_bytes);
}

TEST(setup_holds_to_the_limits_of_info)
{
	struct session *s = session_open();
	struct sprof_info *info = &s->info;

	EXPECT_EQ(-EINVAL, SETUP(s, .depth = 1, .ring_bytes = 0));
	EXPECT_EQ(-EINVAL,
		  SETUP(s, .depth = 1, .ring_bytes = info->min_ring_bytes - 1));
	EXPECT_EQ(-EINVAL,
		  SETUP(s, .depth = 1, .ring_bytes = info->max_ring_bytes + 1));
	EXPECT_EQ(-EINVAL, SETUP(s, .depth = 1, .ring_bytes = UINT64_MAX));
	EXPECT_EQ(-EINVAL, SETUP(s, .ring_bytes = MIB, .depth = 0));
	EXPECT_EQ(-EINVAL,
		  SETUP(s, .ring_bytes = MIB, .depth = info->max_depth + 1));
	EXPECT_EQ(-EINVAL, SETUP(s, .ring_bytes = MIB, .depth = 1,
				 .copy_bytes = info->max_copy_bytes + 1));
	EXPECT_EQ(0, SETUP(s, .ring_bytes = info->min_ring_bytes,
			   .depth = info->max_depth,
			   .copy_bytes = info->max_copy_bytes));
}

TEST(setup_refuses_rings_that_would_fill_memory)
{
	struct session *s = session_open();
	uint64_t share = get_phys_pages() * getpagesize() / get_nprocs();

	if (share * 2 / 3 > s->info.max_ring_bytes)
		SKIP(return, "this machine can afford the largest rings");
	EXPECT_EQ(-ENOMEM, SETUP(s, .depth = 1, .ring_bytes = share * 2 / 3));
	EXPECT_EQ(0, SETUP(s, .depth = 1, .ring_bytes = MIB));
}

static int set_up_on(struct session *s, uint64_t cpus, uint32_t bytes)
{
	return SETUP(s, .ring_bytes = MIB, .depth = 1, .cpus = cpus,
		     .cpus_bytes = bytes);
}

TEST(setup_refuses_a_bad_cpu_bitmap)
{
	struct session *s = session_open();
	uint32_t beyond = s->info.nr_cpus, bytes = beyond / 8 + 1;
	uint8_t *bitmap = g_malloc0(bytes);

	EXPECT_EQ(-ENODEV, set_up_on(s, address_of(bitmap), bytes));
	bitmap[beyond / 8] = 1 << beyond % 8;
	EXPECT_EQ(-ENODEV, set_up_on(s, address_of(bitmap), bytes));
	EXPECT_EQ(-EINVAL, set_up_on(s, address_of(bitmap), 0));
	EXPECT_EQ(-EFAULT, set_up_on(s, BAD_ADDRESS, bytes));
	EXPECT_EQ(-EFAULT, set_up_on(s, 0, bytes));
	memset(bitmap, 0xff, bytes);
	EXPECT_EQ(0, set_up_on(s, address_of(bitmap), bytes));
}

TEST(sessions_are_limited_and_a_closed_one_makes_room)
{
	struct session *extra = session_open(), *last = NULL;

	/* Refusals use up no place. */
	for (uint32_t i = 0; i <= extra->info.max_sessions; i++)
		EXPECT_EQ(-EFAULT, set_up_on(extra, BAD_ADDRESS, 1));
	for (uint32_t i = 0; i < extra->info.max_sessions; i++)
		last = without_source();
	EXPECT_EQ(-EBUSY, set_up_on(extra, 0, 0));
	close(last->fd);
	EXPECT_EQ(0, set_up_on(extra, 0, 0));
}

TEST(source_holds_to_the_limits_of_info)
{
	struct session *s = without_source();

	EXPECT_EQ(-EOPNOTSUPP,
		  CALL(s, SOURCE, source, .type = 0, .period = PERIOD));
	EXPECT_EQ(-EOPNOTSUPP,
		  CALL(s, SOURCE, source, .type = UNKNOWN, .period = PERIOD));
	EXPECT_EQ(-EINVAL, TIMER(s, .period = 0));
	EXPECT_EQ(-EINVAL, TIMER(s, .period = s->info.min_period - 1));
	EXPECT_EQ(-EINVAL, TIMER(s, .period = s->info.max_period + 1));
	EXPECT_EQ(-EINVAL, TIMER(s, .period = PERIOD, .budget = 51));
	EXPECT_EQ(0, TIMER(s, .period = s->info.min_period, .budget = 1));
	EXPECT_EQ(1, TIMER(s, .period = s->info.max_period, .budget = 50));
	for (int i = 2; i < s->info.max_sources; i++)
		EXPECT_EQ(i, TIMER(s, .period = PERIOD));
	EXPECT_EQ(-ENOSPC, TIMER(s, .period = PERIOD));
}

TEST(start_needs_a_source)
{
	struct session *s = without_source();

	EXPECT_EQ(-EBADFD, session_call(s, SPROF_IOC_START, NULL));
	EXPECT_EQ(0, session_stats(s).started);
	EXPECT_EQ(0, TIMER(s, .period = PERIOD));
	session_start(s);
}

TEST(stats_tell_when_sampling_started_and_stopped)
{
	struct session *s = PREPARE();
	uint64_t before = now(), between;
	struct sprof_stats stats;

	session_start(s);
	EXPECT_EQ(0, session_stats(s).stopped);
	between = now();
	session_stop(s);
	stats = session_stats(s);
	EXPECT_LE(before, stats.started);
	EXPECT_LE(stats.started, between);
	EXPECT_LE(between, stats.stopped);
	EXPECT_LE(stats.stopped, stats.now);
	EXPECT_LE(stats.now, now());
}

static int get_tallies(struct session *s, uint64_t to, uint32_t size)
{
	return CALL(s, STATS, stats, .tallies = to, .tally_size = size,
		    .nr_tallies = 1);
}

TEST(stats_refuse_a_bad_array)
{
	struct session *s = PREPARE();
	struct sprof_tally tally;

	EXPECT_EQ(-EINVAL, get_tallies(s, address_of(&tally), 0));
	EXPECT_EQ(-EINVAL,
		  get_tallies(s, address_of(&tally),
			      offsetof(struct sprof_tally, shift) - 1));
	EXPECT_EQ(-EINVAL,
		  get_tallies(s, address_of(&tally), getpagesize() + 1));
	EXPECT_EQ(-EFAULT, get_tallies(s, BAD_ADDRESS, sizeof(tally)));
	EXPECT_EQ(0, get_tallies(s, address_of(&tally), sizeof(tally)));
}

TEST(stats_fill_only_the_room_that_is_given)
{
	struct session *s = PREPARE();
	struct {
		struct sprof_tally tally;
		uint64_t newer[32];
	} entries[3];
	struct sprof_stats stats = { .size = sizeof(stats),
				     .tallies = address_of(entries),
				     .tally_size = sizeof(*entries),
				     .nr_tallies = 2 };

	ASSERT_EQ(1, TIMER(s, .period = PERIOD));
	ASSERT_EQ(2, TIMER(s, .period = PERIOD));
	memset(entries, 0xff, sizeof(entries));
	ASSERT_EQ(0, session_call(s, SPROF_IOC_STATS, &stats));
	EXPECT_EQ(3 * get_nprocs(), stats.nr_tallies);
	for (int i = 0; i < 2; i++) {
		EXPECT_LT(entries[i].tally.source, 3);
		EXPECT_EQ(0, entries[i].tally.taken);
		EXPECT_EQ(0, entries[i].newer[31]);
	}
	EXPECT_EQ(UINT32_MAX, entries[2].tally.cpu);
}

TEST_HARNESS_MAIN
