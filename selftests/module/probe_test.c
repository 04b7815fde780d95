// SPDX-License-Identifier: GPL-2.0
/* Tracepoints, kprobes and uprobes, against numbers of calls that are known. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sys/syscall.h>

#include "support/kernel.h"
#include "support/session.h"

#define PROBE 1 /* after the timer */
#define CALLS 20000

#define ADD(s, name, ...) \
	CALL(s, SOURCE, source, .type = SPROF_SOURCE_##name, __VA_ARGS__)
#define AT(...)        \
	.nr_sites = 1, \
	.sites = address_of(&((struct sprof_site){ .place = __VA_ARGS__ }))

/* With a value, so that it is in the file. */
static volatile unsigned short semaphore = 1;

static __attribute__((noipa)) void probed(void)
{
	syscall(SYS_getpgid, 0);
	asm volatile("");
}

static int find_offset(struct dl_phdr_info *program, size_t size, void *data)
{
	uint64_t *place = data, address = *place - program->dlpi_addr;
	const ElfW(Phdr) *segment = program->dlpi_phdr;

	while (segment->p_type != PT_LOAD ||
	       address - segment->p_vaddr >= segment->p_filesz)
		segment++;
	*place = address - segment->p_vaddr + segment->p_offset;
	return 1;
}

static uint64_t offset_of(uint64_t address)
{
	dl_iterate_phdr(find_offset, &address);
	return address;
}

static int own_file(void)
{
	return open("/proc/self/exe", O_PATH);
}

static struct session *prepare(void)
{
	return PREPARE(.flags = SPROF_SETUP_FOLLOW, .period = NS_PER_S,
		       .ring_bytes = 16 * MIB, .depth = 4);
}

static int add_uprobe(struct session *s, uint64_t period)
{
	return ADD(s, UPROBE, .period = period, .fd = own_file(),
		   AT(offset_of(address_of(probed)),
		      offset_of(address_of(&semaphore))));
}

/* A followed child makes @count calls, and this process, unfollowed, one. */
static void run_calls(struct session *s, unsigned int count)
{
	pid_t child = fork_paused();

	if (!child) {
		while (count--)
			probed();
		/* So that it has surely left its CPU once. */
		nap();
		_exit(0);
	}
	session_follow(s, child, 0);
	session_start(s);
	probed();
	resume(child);
	must(!reap(child));
	session_stop(s);
}

static uint64_t hits(struct session *s, int source)
{
	struct sprof_tally tally = session_source_tally(s, ALL_CPUS, source);
	uint64_t weight = tally.lost_weight + tally.owed + tally.unsampled;
	const struct sprof_sample *sample;

	for_each_record(sample, s->samples)
		weight += sample->source == source ? sample->weight : 0;
	return weight;
}

TEST(refuses_what_is_unsound)
{
	struct session *s = prepare();
	uint64_t entry = syscall_address("getpgid");
	struct sprof_site twice[] = { { .place = entry }, { .place = entry } };

	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, AT(entry)));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1ULL << 32, AT(entry)));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1, AT(entry), .fd = 1));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1, AT(entry, 2)));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1, AT(entry, 0, 1)));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1, AT(entry, 0, 0, 1)));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1, AT(address_of(probed))));
	EXPECT_EQ(-EINVAL, ADD(s, KPROBE, .period = 1, .nr_sites = 2,
			       .sites = address_of(twice)));
	EXPECT_EQ(-EFAULT, ADD(s, KPROBE, .period = 1, .nr_sites = 1));
	EXPECT_EQ(-E2BIG, ADD(s, KPROBE, .period = 1,
			      .nr_sites = s->info.max_probe_sites + 1));
	EXPECT_EQ(-EINVAL,
		  ADD(s, TRACEPOINT, .period = 1, .event_config = UNKNOWN));
	EXPECT_EQ(-EBADF, ADD(s, UPROBE, .period = 1, .fd = -1, AT(0)));
	EXPECT_EQ(-EINVAL, ADD(s, UPROBE, .period = 1, .fd = s->fd, AT(0)));
	EXPECT_EQ(-EINVAL,
		  ADD(s, UPROBE, .period = 1, .fd = own_file(), AT(UNKNOWN)));
	EXPECT_EQ(-EINVAL, ADD(s, TIMER, .period = PERIOD, AT(entry)));
	EXPECT_EQ(0, armed_kprobes());
}

TEST(refuses_kprobes_that_would_never_fire)
{
	struct session *s = prepare();
	uint64_t entry = syscall_address("getpgid");

	ASSERT_TRUE(switch_kprobes(false));
	EXPECT_EQ(-ENODEV, ADD(s, KPROBE, .period = 1, AT(entry)));
	EXPECT_EQ(-ENODEV, ADD(s, COVER, AT(entry)));
	ASSERT_TRUE(switch_kprobes(true));
}

TEST(kprobes_and_coverage_exclude_each_other)
{
	uint64_t entry = syscall_address("getpgid");
	struct session *first = prepare(), *second = prepare();

	ASSERT_EQ(PROBE, ADD(first, KPROBE, .period = 1, AT(entry)));
	EXPECT_EQ(-EBUSY, ADD(second, COVER, AT(entry)));
	close(first->fd);
	ASSERT_EQ(PROBE, ADD(second, COVER, AT(entry)));
	EXPECT_EQ(-EBUSY, ADD(second, KPROBE, .period = 1, AT(entry)));
}

TEST(a_probe_defined_in_tracefs_is_no_tracepoint)
{
	struct session *s = prepare();

	ASSERT_TRUE(define_event("p:made/entry kfree"));
	ASSERT_TRUE(define_event("e:made/event sched.sched_switch"));
	EXPECT_EQ(-EOPNOTSUPP,
		  ADD(s, TRACEPOINT, .period = 1,
		      .event_config = tracepoint_id("made/entry")));
	EXPECT_EQ(-EOPNOTSUPP,
		  ADD(s, TRACEPOINT, .period = 1,
		      .event_config = tracepoint_id("made/event")));
	close(s->fd);
	EXPECT_TRUE(define_event("-:made/entry"));
	EXPECT_TRUE(define_event("-:made/event"));
}

/* There would be no event to tell what kind of probe the ID stands for. */
TEST(a_tracepoint_needs_a_cpu_that_is_online)
{
	uint64_t id = tracepoint_id("sched/sched_switch");
	int cpu = allowed_cpu(1), result;
	struct session *s = session_open();
	cpu_set_t cpus = {};

	CPU_SET(cpu, &cpus);
	ASSERT_EQ(0,
		  CALL(s, SETUP, setup, .ring_bytes = MIB, .depth = 1,
		       .cpus = address_of(&cpus), .cpus_bytes = sizeof(cpus)));
	if (!set_cpu_online(cpu, false))
		SKIP(return, "needs a CPU that can go offline");
	result = ADD(s, TRACEPOINT, .period = 1, .event_config = id);
	ASSERT_TRUE(set_cpu_online(cpu, true));
	EXPECT_EQ(-ENODEV, result);
}

TEST(a_kprobe_whose_module_has_gone_is_reported)
{
	struct session *s = prepare();

	ASSERT_EQ(0, insert_test_module("sprof_busy"));
	ASSERT_EQ(PROBE, ADD(s, KPROBE, .period = 1,
			     AT(kernel_address("sprof_busy_spin"))));
	session_start(s);
	ASSERT_EQ(0, remove_module("sprof_busy"));
	session_stop(s);
	EXPECT_EQ(1, session_tally(s, ALL_CPUS).hindered);
}

TEST(a_tracepoint_says_whether_interrupts_were_off)
{
	const struct sprof_sample *sample;
	struct session *s = prepare();

	ASSERT_EQ(PROBE, ADD(s, TRACEPOINT, .period = 1,
			     .event_config = tracepoint_id(
				     "syscalls/sys_enter_getpgid")));
	ASSERT_LT(0, ADD(s, TRACEPOINT, .period = 1,
			 .event_config = tracepoint_id("sched/sched_switch")));
	run_calls(s, 1);
	EXPECT_LT(0, hits(s, PROBE) * hits(s, PROBE + 1));
	EXPECT_EQ(0, session_tally(s, ALL_CPUS).hindered);
	for_each_record(sample, s->samples)
		EXPECT_EQ(sample->source > PROBE,
			  !!(sample->flags & SPROF_SAMPLE_IRQS_OFF));
}

TEST(weights_add_up_to_the_calls_in_a_flood)
{
	uint64_t id = tracepoint_id("syscalls/sys_enter_getpgid");
	struct session *s = prepare();

	ASSERT_EQ(PROBE, ADD(s, KPROBE, .period = 1, .budget = 1,
			     AT(syscall_address("getpgid"))));
	ASSERT_LT(0, ADD(s, TRACEPOINT, .period = 1, .event_config = id));
	ASSERT_LT(0, ADD(s, TRACEPOINT, .period = 100, .event_config = id));
	run_calls(s, CALLS);
	EXPECT_EQ(CALLS, hits(s, PROBE));
	EXPECT_EQ(CALLS, hits(s, PROBE + 1));
	EXPECT_EQ(CALLS, hits(s, PROBE + 2));
	EXPECT_GT(CALLS / 100 * 1.5,
		  session_source_tally(s, ALL_CPUS, PROBE + 2).taken);
	EXPECT_EQ(0, armed_kprobes());
}

TEST(a_kprobes_stack_starts_at_the_function)
{
	uint64_t entry = syscall_address("getpgid");
	const struct sprof_sample *sample;
	struct session *s = prepare();

	ASSERT_EQ(PROBE, ADD(s, KPROBE, .period = 1, AT(entry)));
	run_calls(s, 5);
	EXPECT_EQ(5, session_source_tally(s, ALL_CPUS, PROBE).taken);
	for_each_record(sample, s->samples) {
		if (sample->source != PROBE)
			continue;
		/* Past a landing pad, if there is one. */
		EXPECT_GE(4, kernel_frames(sample)[0] - entry);
		EXPECT_EQ(0, (kernel_frames(sample)[0] - entry) % 4);
		EXPECT_LT(1, sample->nr_kernel);
		EXPECT_LT(0, sample->nr_user);
		EXPECT_FALSE(sample->flags & SPROF_SAMPLE_KERNEL_CUT);
	}
}

TEST(a_uprobe_counts_and_holds_its_semaphore_until_the_stop)
{
	const struct sprof_sample *sample;
	struct session *s = prepare();

	ASSERT_EQ(PROBE, add_uprobe(s, 1));
	EXPECT_EQ(2, semaphore);
	run_calls(s, 500);
	EXPECT_EQ(500, hits(s, PROBE));
	EXPECT_EQ(1, semaphore);
	for_each_record(sample, s->samples) {
		if (sample->source != PROBE)
			continue;
		ASSERT_EQ(0, sample->nr_kernel);
		ASSERT_TRUE(user_frames(sample)[0] & SPROF_FRAME_EXACT);
		ASSERT_EQ(offset_of(address_of(probed)),
			  SPROF_FRAME_OFFSET(user_frames(sample)[0]));
	}
}

TEST(a_process_that_is_not_followed_sheds_a_uprobe)
{
	struct session *s = prepare();

	ASSERT_EQ(PROBE, add_uprobe(s, 1));
	session_start(s);
	EXPECT_EQ(2, semaphore);
	probed();
	EXPECT_EQ(1, semaphore);
}

TEST(closing_the_device_removes_every_probe)
{
	struct session *s = PREPARE();

	ASSERT_EQ(PROBE, add_uprobe(s, 1));
	ASSERT_LT(0,
		  ADD(s, KPROBE, .period = 1, AT(syscall_address("getpgid"))));
	session_start(s);
	EXPECT_EQ(1, armed_kprobes());
	close(s->fd);
	EXPECT_EQ(0, armed_kprobes());
	EXPECT_EQ(1, semaphore);
}

/* Each is reached by a capture, by the interrupt that follows one, or by both. */
TEST(probes_on_what_a_capture_calls_let_the_machine_go_on)
{
	static const char *const functions[] = {
		"irq_exit_rcu",
		"irq_work_queue",
		"up_read",
		"mmput_async",
		"down_read_trylock",
		"sprof_ring_room",
		"sprof_probe_hit",
		"try_to_wake_up",
		"sprof_object_get",
#ifdef __x86_64__ /* elsewhere it may be inlined */
		"_raw_spin_lock_irqsave",
#endif
	};
	struct session *s = PREPARE(.depth = 4);
	unsigned int armed = 0;

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		armed += ADD(s, KPROBE, .period = 1,
			     AT(kernel_address(functions[i]))) > 0;
	/* Some kernels let nobody probe their locks. */
	ASSERT_LE(7, armed);
	ASSERT_LT(0, ADD(s, TRACEPOINT, .period = 1,
			 .event_config = tracepoint_id("sched/sched_switch")));
	s->nests = true;
	session_start(s);
	for (int i = 0; i < 5; i++) {
		pid_t child = fork_child();

		if (!child)
			_exit(0);
		ASSERT_EQ(0, reap(child));
	}
	session_stop(s);
	EXPECT_LT(0, session_source_tally(s, ALL_CPUS, PROBE).taken);
	EXPECT_LT(0, session_tally(s, ALL_CPUS).unsampled);
	EXPECT_EQ(session_tally(s, ALL_CPUS).taken,
		  s->samples->len + session_tally(s, ALL_CPUS).lost);
}

TEST_HARNESS_MAIN
