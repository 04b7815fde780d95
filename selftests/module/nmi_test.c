// SPDX-License-Identifier: GPL-2.0
/* The source of NMIs. The runner checks that the kernel has logged none. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "support/kernel.h"
#include "support/session.h"
#include "workloads/burn.h"

#define NMI_SOURCE 1 /* after the timer */

#define NO_NMIS "needs two CPUs that can send each other NMIs"

static bool has_nmis(void)
{
	return session_open()->info.features & SPROF_FEATURE_NMI &&
	       allowed_cpu(1) >= 0;
}

static int add_nmi(struct session *s, uint64_t period)
{
	return CALL(s, SOURCE, source, .type = SPROF_SOURCE_NMI,
		    .period = period, .budget = 50);
}

static struct session *run_nmi(struct plan plan, uint64_t period)
{
	struct session *s;
	int result;

	plan.period = plan.period ?: NS_PER_S;
	s = session_prepare(plan);
	until((result = add_nmi(s, period)) != -EBUSY)
		nap();
	must(result == NMI_SOURCE);
	s->nests = true;
	session_start(s);
	return s;
}

static uint64_t weight_on(struct session *s, int cpu)
{
	struct sprof_tally tally = session_source_tally(s, cpu, NMI_SOURCE);
	uint64_t weight = tally.idle_weight + tally.lost_weight;
	const struct sprof_sample *sample;

	for_each_record(sample, s->samples)
		if (sample->source == NMI_SOURCE && sample->cpu == cpu)
			weight += sample->weight;
	return weight;
}

static bool is_balanced(struct session *s)
{
	struct sprof_tally tally = session_tally(s, ALL_CPUS);

	return tally.taken == s->samples->len + tally.lost;
}

static struct sprof_ksym function_named(const char *name)
{
	struct sprof_ksym function = { .size = sizeof(function),
				       .address = kernel_address(name) };

	must(!session_call(session_open(), SPROF_IOC_KSYM, &function));
	return function;
}

static bool came_inside(const struct sprof_sample *sample,
			const struct sprof_ksym *function)
{
	for (int i = 0; i < sample->nr_kernel; i++)
		if (kernel_frames(sample)[i] - function->start <
		    function->length)
			return sample->flags & SPROF_SAMPLE_IRQS_OFF;
	return false;
}

static void churn_for_ever(void)
{
	for (;;) {
		pid_t child = fork_child();

		if (!child)
			execl("/bin/true", "true", NULL);
		reap(child);
	}
}

TEST(only_one_session_has_them)
{
	struct session *first, *second;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	first = run_nmi((struct plan){}, PERIOD);
	second = PREPARE();
	EXPECT_EQ(-EBUSY, add_nmi(second, PERIOD));
	close(first->fd);
	EXPECT_EQ(NMI_SOURCE, add_nmi(second, PERIOD));
}

TEST(every_cpu_has_the_full_rate)
{
	struct session *s;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	s = run_nmi((struct plan){}, PERIOD);
	burn(2);
	session_stop(s);
	for (int i = 0; allowed_cpu(i) >= 0; i++) {
		struct sprof_stats stats = session_stats(s);
		uint64_t length = stats.stopped - stats.started;

		EXPECT_LT(length * 8 / 10, weight_on(s, allowed_cpu(i)));
		EXPECT_GT(length * 12 / 10, weight_on(s, allowed_cpu(i)));
	}
}

/*
 * The CPUs share their ticks, so each could be sending just as it is sampled. One CPU
 * is busy at a time: an emulator with no core to spare fires all timers together.
 */
TEST(samples_do_not_land_in_the_senders_own_timer)
{
	const struct sprof_sample *sample;
	unsigned int all = 0, masked = 0;
	struct session *s;
	pid_t loop;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	loop = fork_child();
	if (!loop)
		compute_for_ever();
	s = run_nmi((struct plan){ .period = 2 * PERIOD }, 2 * PERIOD);
	for (int i = 0; i < 2; i++) {
		move_to_cpu(loop, allowed_cpu(i));
		sleep(1);
	}
	session_stop(s);
	for_each_record(sample, s->samples) {
		/* Other programs turn interrupts off themselves, as for I/O. */
		if (sample->source != NMI_SOURCE || sample->pid != loop)
			continue;
		all++;
		masked += !!(sample->flags & SPROF_SAMPLE_IRQS_OFF);
	}
	printf("# %u of %u had interrupts off\n", masked, all);
	EXPECT_LT(masked, all / 3);
}

TEST(lone_sampled_cpu_gets_them_from_one_that_is_not)
{
	struct session *s;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	s = run_nmi((struct plan){ .this_cpu = true }, PERIOD);
	until(session_source_tally(s, ALL_CPUS, NMI_SOURCE).taken >= 50)
		spin(500000);
	session_stop(s);
	EXPECT_TRUE(is_balanced(s));
}

/* The timer's capture has interrupts off, so only an NMI can land in it. */
TEST(nmi_inside_another_capture_is_kept)
{
	struct sprof_ksym walk = function_named("sprof_walk_user");
	unsigned int nested = 0;
	struct session *s;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	s = run_nmi((struct plan){ .period = PERIOD / 10,
				   .ring_bytes = 32 * MIB },
		    PERIOD / 4);
	until(nested >= 5) {
		guint seen = s->samples->len;

		burn(0.02);
		session_read(s);
		while (seen < s->samples->len)
			nested += came_inside(s->samples->pdata[seen++], &walk);
	}
	session_stop(s);
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).lost);
	EXPECT_TRUE(is_balanced(s));
}

static void yield_for_ever(void)
{
	for (;;)
		sched_yield();
}

/* In the midst of a switch, a stack can be either read or not, but never half. */
TEST(stack_is_copied_wherever_it_is_walked)
{
	struct sprof_ksym change;
	const struct sprof_sample *sample;
	unsigned int switching = 0, copied = 0;
	struct session *s;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	change = function_named("switch_mm_irqs_off");
	s = run_nmi((struct plan){ .flags = SPROF_SETUP_FOLLOW,
				   .ring_bytes = 32 * MIB,
				   .copy_bytes = 512 },
		    PERIOD / 4);
	for (int i = 0; i < 2; i++) {
		pid_t child = fork_paused();

		if (!child)
			yield_for_ever();
		move_to_cpu(child, allowed_cpu(1));
		session_follow(s, child, 0);
		resume(child);
	}
	until(switching >= 200 && copied >= 5) {
		guint seen = s->samples->len;

		session_wait(s);
		while (seen < s->samples->len) {
			sample = s->samples->pdata[seen++];
			if (!came_inside(sample, &change))
				continue;
			switching++;
			if (!copy_of(sample))
				continue;
			copied++;
			ASSERT_LT(0, copy_of(sample)->length);
		}
	}
}

TEST(another_sender_leaves_none_unknown)
{
	struct session *s;
	char *unknown;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	ASSERT_EQ(0, insert_test_module("sprof_rival"));
	s = run_nmi((struct plan){}, PERIOD / 10);
	/* Both CPUs send, so that a rival's NMI can overtake one of sprof's. */
	for (int i = 0; i < 2; i++) {
		move_to_cpu(0, allowed_cpu(i));
		EXPECT_TRUE(write_number(
			"/sys/module/sprof_rival/parameters/send", 3000));
	}
	session_stop(s);
	EXPECT_TRUE(is_balanced(s));
	ASSERT_TRUE(g_file_get_contents(
		"/sys/module/sprof_rival/parameters/unknown", &unknown, NULL,
		NULL));
	EXPECT_STREQ("0\n", unknown);
	EXPECT_EQ(0, remove_module("sprof_rival"));
}

TEST(time_with_one_cpu_online_is_counted_as_unsampled)
{
	struct session *s;
	int cpu;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	cpu = allowed_cpu(1);
	if (sysconf(_SC_NPROCESSORS_ONLN) != 2)
		SKIP(return, "needs exactly two CPUs");
	s = run_nmi((struct plan){}, PERIOD);
	ASSERT_TRUE(set_cpu_online(cpu, false));
	until(session_tally(s, ALL_CPUS).unsampled >= 50 * PERIOD)
		nap();
	ASSERT_TRUE(set_cpu_online(cpu, true));
	for (int i = 0; i <= cpu; i++) {
		uint64_t goal = weight_on(s, i) + 50 * PERIOD;

		until(weight_on(s, i) >= goal)
			session_wait(s);
	}
}

/* $SPROF_ROUNDS makes a soak test of it. */
TEST(starts_and_stops_under_load_and_hotplug)
{
	int rounds = atoi(getenv("SPROF_ROUNDS") ?: "12"), cpu = allowed_cpu(1);
	pid_t load;

	if (!has_nmis())
		SKIP(return, NO_NMIS);
	load = fork_child();
	if (!load)
		churn_for_ever();
	for (int i = 0; i < rounds; i++) {
		struct session *s = run_nmi(
			(struct plan){ .copy_bytes = 16 * KIB }, PERIOD / 5);
		bool unplug = i % 3;

		session_compute(s, 20);
		ASSERT_TRUE(!unplug || set_cpu_online(cpu, false));
		if (i % 2)
			session_stop(s);
		ASSERT_TRUE(!unplug || set_cpu_online(cpu, true));
		EXPECT_TRUE(!(i % 2) || is_balanced(s));
		close(s->fd);
	}
	end_child(load);
}

TEST_HARNESS_MAIN
