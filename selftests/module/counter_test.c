// SPDX-License-Identifier: GPL-2.0
/* The source of counters, with the software events that every machine has. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "support/session.h"

#define COUNTER 1 /* after the timer */

#define ADD(s, ...) \
	CALL(s, SOURCE, source, .type = SPROF_SOURCE_COUNTER, __VA_ARGS__)
#define SOFTWARE(name) \
	.event_type = PERF_TYPE_SOFTWARE, .event_config = PERF_COUNT_SW_##name

static struct session *prepare_following(uint64_t config, uint32_t budget)
{
	struct session *s =
		PREPARE(.flags = SPROF_SETUP_FOLLOW, .period = NS_PER_S);

	must(ADD(s, .event_type = PERF_TYPE_SOFTWARE, .event_config = config,
		 .period = 1, .budget = budget) == COUNTER);
	return s;
}

/* Kept, lost, or left over when sampling was slowed. */
static uint64_t total_weight(struct session *s)
{
	struct sprof_tally tally = session_source_tally(s, ALL_CPUS, COUNTER);
	uint64_t weight = tally.lost_weight + tally.unsampled;
	const struct sprof_sample *sample;

	for_each_record(sample, s->samples)
		weight += sample->source == COUNTER ? sample->weight : 0;
	return weight;
}

static void touch_pages(size_t count)
{
	size_t page = getpagesize();
	char *memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	must(memory != MAP_FAILED);
	madvise(memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
}

/* What the kernel has counted for a stopped process, from /proc. */
static uint64_t minor_faults(pid_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/stat", pid),
			*text = NULL;
	g_auto(GStrv) fields = NULL;

	must(g_file_get_contents(path, &text, NULL, NULL));
	fields = g_strsplit(strrchr(text, ')') + 2, " ", 0);
	return atoll(fields[7]);
}

TEST(refuses_what_is_unsound_or_unsafe)
{
	struct session *s = PREPARE();

	EXPECT_TRUE(s->info.features & SPROF_FEATURE_COUNTER);
	EXPECT_EQ(-EINVAL, ADD(s, SOFTWARE(PAGE_FAULTS)));
	EXPECT_EQ(-EINVAL, ADD(s, SOFTWARE(PAGE_FAULTS), .period = 1ULL << 63));
	EXPECT_EQ(-EINVAL,
		  ADD(s, SOFTWARE(PAGE_FAULTS), .flags = SPROF_COUNTER_RATE,
		      .period = NS_PER_S / s->info.min_period + 1));
	EXPECT_EQ(-EINVAL, ADD(s, SOFTWARE(PAGE_FAULTS), .period = 1,
			       .flags = SPROF_COUNTER_NO_USER |
					SPROF_COUNTER_NO_KERNEL));
	EXPECT_EQ(-EFAULT, ADD(s, SOFTWARE(PAGE_FAULTS), .period = 1, .cpus = 1,
			       .cpus_bytes = 1));
	EXPECT_EQ(-EOPNOTSUPP, ADD(s, SOFTWARE(CPU_CLOCK), .period = 1));
	EXPECT_EQ(-EOPNOTSUPP,
		  ADD(s, .event_type = PERF_TYPE_TRACEPOINT, .period = 1));
	EXPECT_EQ(-ENOENT, ADD(s, .event_type = UNKNOWN, .period = 1));
	EXPECT_EQ(-EINVAL, CALL(s, SOURCE, source, .type = SPROF_SOURCE_TIMER,
				.period = PERIOD, .event_config = 1));
}

TEST(trying_a_source_adds_none)
{
	struct session *s = PREPARE();

	EXPECT_EQ(0, ADD(s, SOFTWARE(PAGE_FAULTS), .period = 1,
			 .flags = SPROF_SOURCE_F_TRY));
	EXPECT_EQ(COUNTER, ADD(s, SOFTWARE(PAGE_FAULTS), .period = 1));
}

TEST(flood_is_thinned_and_its_total_stays_exact)
{
	struct session *s = prepare_following(PERF_COUNT_SW_PAGE_FAULTS_MIN, 1);
	pid_t child = fork_paused();
	const struct sprof_sample *sample;
	uint64_t before;

	if (!child) {
		touch_pages(20000);
		raise(SIGSTOP);
	}
	before = minor_faults(child);
	session_follow(s, child, 0);
	session_start(s);
	resume(child);
	await_stop(child);
	session_stop(s);

	EXPECT_EQ(minor_faults(child) - before, total_weight(s));
	EXPECT_LE(20000, total_weight(s));
	EXPECT_GT(10000, s->samples->len);
	for_each_record(sample, s->samples)
		ASSERT_FALSE(sample->flags & SPROF_SAMPLE_IRQS_OFF);
	end_child(child);
}

/* These come under the runqueue lock, where mmap_lock cannot be released. */
TEST(context_switches_have_stacks_and_leave_the_mappings_unlocked)
{
	struct session *s =
		prepare_following(PERF_COUNT_SW_CONTEXT_SWITCHES, 50);
	const struct sprof_sample *sample;
	struct rusage before, after;

	session_follow(s, getpid(), 0);
	getrusage(RUSAGE_THREAD, &before);
	session_start(s);
	for (int i = 0; i < 100; i++) {
		usleep(2000);
		touch_pages(1);
	}
	session_stop(s);
	getrusage(RUSAGE_THREAD, &after);

	EXPECT_LE(50, total_weight(s));
	EXPECT_GE(after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw -
			  before.ru_nivcsw,
		  total_weight(s));
	for_each_record(sample, s->samples) {
		if (sample->source != COUNTER)
			continue;
		ASSERT_TRUE(sample->flags & SPROF_SAMPLE_IRQS_OFF);
		ASSERT_LE(3, sample->nr_kernel);
		ASSERT_NE(kernel_frames(sample)[0], kernel_frames(sample)[1]);
		ASSERT_NE(0, sample->nr_user);
	}
}

TEST(cpu_that_comes_back_is_counted_again)
{
	int cpu = allowed_cpu(1);
	struct session *s;
	uint64_t goal;

	if (cpu < 0)
		SKIP(return, "needs a second CPU");
	s = prepare_following(PERF_COUNT_SW_PAGE_FAULTS, 50);
	session_follow(s, getpid(), 0);
	session_start(s);
	ASSERT_TRUE(set_cpu_online(cpu, false));
	ASSERT_TRUE(set_cpu_online(cpu, true));
	move_to_cpu(0, cpu);
	goal = session_source_tally(s, cpu, COUNTER).taken + 20;
	until(session_source_tally(s, cpu, COUNTER).taken >= goal)
		touch_pages(1);
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).failures);
}

TEST_HARNESS_MAIN
