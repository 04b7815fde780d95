// SPDX-License-Identifier: GPL-2.0
/* Events by name, and the counters of each kind of core. */
#include <glib/gstdio.h>

#include "record/events/event.h"
#include "record/events/pmu.h"

static GArray *parse(const char *list, GError **error)
{
	GArray *events = g_array_new(false, false, sizeof(struct event));

	events_parse(list, events, error);
	return events;
}

/* The numbers are those that "perf stat -vv" prints. */
TEST(names_mean_what_they_mean_to_perf)
{
	static const struct {
		const char *typed, *name;
		uint32_t type;
		uint64_t config;
	} cases[] = {
		{ "cpu-cycles", "cycles", 0, 0 },
		{ "branch-misses:u", "branch-misses:u", 0, 5 },
		{ "stalled-cycles-backend", "stalled-cycles-backend", 0, 8 },
		{ "faults:uk", "page-faults", 1, 2 },
		{ " cs ", "context-switches", 1, 3 },
		{ "L1-dcache-load-misses", "L1-dcache-load-misses", 3,
		  0x10000 },
		{ "llc-stores/period=5/k", "LLC-stores:k", 3, 0x102 },
		{ "dTLB-prefetch-misses", "dTLB-prefetch-misses", 3, 0x10203 },
		{ "r01A3", "r1a3", 4, 0x1a3 },
		{ "r0x11", "r11", 4, 0x11 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GArray) events = parse(cases[i].typed, NULL);
		const struct event *event = (void *)events->data;

		ASSERT_EQ(1, events->len);
		EXPECT_STREQ(cases[i].name, event->name);
		EXPECT_EQ(cases[i].type, event->type);
		EXPECT_EQ(cases[i].config, event->config);
	}
}

TEST(each_event_keeps_its_own_rate_and_mode)
{
	g_autoptr(GArray) list = parse(
		"timer/freq=99/,cycles:u/period=7000000000/,cycles:k", NULL);
	const struct event *events = (void *)list->data;

	ASSERT_EQ(3, list->len);
	EXPECT_EQ(99, events[0].frequency);
	EXPECT_EQ(7000000000, events[1].period);
	EXPECT_EQ(SPROF_COUNTER_NO_KERNEL, events[1].flags);
	EXPECT_EQ(SPROF_COUNTER_NO_USER, events[2].flags);
	EXPECT_EQ(0, events[2].period + events[2].frequency);
}

TEST(probes_are_split_into_their_parts)
{
	static const struct {
		const char *typed;
		uint32_t source;
		const char *scope, *target;
		uint64_t period;
	} cases[] = {
		{ "sched:sched_switch", SPROF_SOURCE_TRACEPOINT, "sched",
		  "sched_switch", 0 },
		{ "timer:tick_stop/period=7/", SPROF_SOURCE_TRACEPOINT, "timer",
		  "tick_stop", 7 },
		{ "kprobe:scan.isra.0", SPROF_SOURCE_KPROBE, "", "scan.isra.0",
		  0 },
		{ "kprobe:ext4:ext4_sync_fs/period=2", SPROF_SOURCE_KPROBE,
		  "ext4", "ext4_sync_fs", 2 },
		{ "uprobe:/a,b/c=d:n::f<a, b>(int, int)", SPROF_SOURCE_UPROBE,
		  "/a,b/c=d", "n::f<a, b>(int, int)", 0 },
		{ "uprobe:./go:net/http.(*conn).serve/period=3/",
		  SPROF_SOURCE_UPROBE, "./go", "net/http.(*conn).serve", 3 },
		{ "uprobe:app:n::operator/=", SPROF_SOURCE_UPROBE, "app",
		  "n::operator/=", 0 },
		{ "sdt:/lib/x.so:p:n/period=9/", SPROF_SOURCE_UPROBE,
		  "/lib/x.so", "p:n", 9 },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *list =
			g_strconcat("cs, ", cases[i].typed, " ,timer", NULL);
		g_autoptr(GArray) events = parse(list, NULL);
		const struct event *event = (struct event *)events->data + 1;

		ASSERT_EQ(3, events->len);
		EXPECT_EQ(cases[i].source, event->source);
		EXPECT_STREQ(cases[i].scope, event->scope ?: "");
		EXPECT_STREQ(cases[i].target, event->target);
		EXPECT_EQ(cases[i].period, event->period);
		EXPECT_EQ(NULL, strstr(event->name, "period"));
	}
}

TEST(mistakes_are_named)
{
	static const char *const cases[][2] = {
		{ "cylces", "no event is called 'cylces'" },
		{ "", "no event is called ''" },
		{ "cycles,", "no event is called ''" },
		{ "r", "no event is called 'r'" },
		{ "r11111111111111111", "no event is called" },
		{ "cycles:pp", "'pp' is no modifier of cycles" },
		{ "timer:u", "--mode" },
		{ "cycles/period=0/", "'period=0' is not a setting" },
		{ "cycles/umask=1/", "'umask=1' is not a setting" },
		{ "cycles,cpu-cycles", "cycles is named twice" },
		{ "cylces:u", "no event is called 'cylces'" },
		{ "kprobe", "like kprobe:FUNCTION" },
		{ "kprobe:ext4:", "like kprobe:FUNCTION" },
		{ "uprobe:main", "like uprobe:BINARY:FUNCTION" },
		{ "sdt:app:tick", "like sdt:BINARY:PROVIDER:NAME" },
		{ "usdt:app:app:tick", "or sdt: in front" },
		{ "sched:../x", "like SUBSYSTEM:EVENT" },
		{ "sched:*", "is a pattern" },
		{ "kprobe:f/freq=9/", "a probe has no rate" },
		{ "kprobe:f/period=0/", "'period=0' is not a setting" },
		{ "kprobe:f,kprobe:f/period=2/", "kprobe:f is named twice" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		g_array_unref(parse(cases[i][0], &error));
		ASSERT_NE(NULL, error);
		EXPECT_NE(NULL, strstr(error->message, cases[i][1]));
	}
}

FIXTURE(machine)
{
	char *directory;
};

FIXTURE_SETUP(machine)
{
	self->directory = g_dir_make_tmp(NULL, NULL);
}

FIXTURE_TEARDOWN(machine)
{
	g_autofree char *command =
		g_strdup_printf("rm -r '%s'", self->directory);

	g_spawn_command_line_sync(command, NULL, NULL, NULL, NULL);
	g_free(self->directory);
}

static void put(const char *directory, const char *name, const char *text)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *parent = g_path_get_dirname(path);

	g_mkdir_with_parents(parent, 0700);
	g_file_set_contents(path, text, -1, NULL);
}

TEST_F(machine, hybrid_cpu_has_a_stall_counter_for_each_kind_of_core)
{
	g_autofree char *cpuinfo =
		g_build_filename(self->directory, "cpuinfo", NULL);
	g_autoptr(GArray) list = NULL;
	g_autofree char *id = NULL;
	const struct pmu *pmus;
	uint64_t config;

	put(self->directory, "cpuinfo",
	    "processor\t: 0\nvendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 154\nmodel name\t: x\n");
	put(self->directory, "cpu_core/type", "4\n");
	put(self->directory, "cpu_core/cpus", "0-7\n");
	put(self->directory, "cpu_atom/type", "10\n");
	put(self->directory, "cpu_atom/cpus", "8-11\n");
	put(self->directory, "uncore_imc_0/type", "12\n");
	put(self->directory, "uncore_imc_0/cpumask", "0\n");
	id = pmu_cpu_id(cpuinfo);
	list = pmus_find(self->directory);
	pmus = (void *)list->data;

	EXPECT_STREQ("GenuineIntel-6-9A", id);
	ASSERT_EQ(2, list->len);
	EXPECT_EQ(10, pmus[0].type);
	EXPECT_EQ(0x0f00, pmus[0].cpus[1] << 8 | pmus[0].cpus[0]);
	EXPECT_STREQ("MEM_BOUND_STALLS.LOAD",
		     pmu_stall_counter(self->directory, &pmus[0], id, &config));
	EXPECT_EQ(0x734, config);
	EXPECT_STREQ("EXE_ACTIVITY.BOUND_ON_LOADS",
		     pmu_stall_counter(self->directory, &pmus[1], id, &config));
	EXPECT_EQ(0x50021a6, config);
}

TEST_F(machine, arm_core_names_its_own_and_an_unknown_one_has_none)
{
	struct pmu arm = { .name = "armv9_neoverse_n2" },
		   x86 = { .name = "cpu" };
	uint64_t config;

	put(self->directory, "armv9_neoverse_n2/events/stall_backend_mem",
	    "event=0x4005\n");
	EXPECT_STREQ("STALL_BACKEND_MEM",
		     pmu_stall_counter(self->directory, &arm, "", &config));
	EXPECT_EQ(0x4005, config);
	/* Zen 3, and then Zen 4. */
	EXPECT_EQ(NULL, pmu_stall_counter(self->directory, &x86,
					  "AuthenticAMD-25-21", &config));
	EXPECT_EQ(NULL, pmu_stall_counter(self->directory, &x86,
					  "AuthenticAMD-25-1", &config));
	EXPECT_NE(NULL, pmu_stall_counter(self->directory, &x86,
					  "AuthenticAMD-25-11", &config));
}

TEST_HARNESS_MAIN
