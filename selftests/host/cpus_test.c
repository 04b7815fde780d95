// SPDX-License-Identifier: GPL-2.0
/* The recorder's choice of CPUs and ring sizes, on made-up machines. */
#include "record/capture/cpus.h"

#define CPU "devices/system/cpu/"

FIXTURE(machine)
{
	char *sysfs;
	struct record_config config;
	struct cpu_choice choice;
};

FIXTURE_SETUP(machine)
{
	self->sysfs = g_dir_make_tmp(NULL, NULL);
	self->config = (struct record_config){
		.frequency = 997,
		.events = g_array_new(false, false, sizeof(struct event)),
		.pids = g_array_new(false, false, sizeof(uint32_t)),
	};
}

FIXTURE_TEARDOWN(machine)
{
	g_autofree char *remove = g_strconcat("rm -r ", self->sysfs, NULL);

	g_spawn_command_line_sync(remove, NULL, NULL, NULL, NULL);
	g_free(self->sysfs);
	g_array_unref(self->config.events);
	g_array_unref(self->config.pids);
	cpus_clear(&self->choice);
}

static void put(FIXTURE_DATA(machine) * self, const char *name,
		const char *text)
{
	g_autofree char *path = g_build_filename(self->sysfs, name, NULL);
	g_autofree char *directory = g_path_get_dirname(path);

	g_mkdir_with_parents(directory, 0700);
	g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600,
				 NULL);
}

static bool choose(FIXTURE_DATA(machine) * self, unsigned int possible)
{
	return cpus_choose(&self->choice, &self->config, self->sysfs, possible,
			   NULL);
}

static void isolate_some(FIXTURE_DATA(machine) * self)
{
	put(self, CPU "online", "0-13\n");
	put(self, CPU "isolated", "2-3\n");
	put(self, CPU "nohz_full", "3-5\n");
	put(self, "fs/cgroup/cpuset.cpus.isolated", "9\n");
}

TEST_F(machine, with_nothing_isolated_every_cpu_is_sampled)
{
	put(self, CPU "online", "0-2,5\n");
	put(self, CPU "isolated", "\n");
	put(self, CPU "nohz_full", "  (null)\n");
	ASSERT_TRUE(choose(self, 8));
	EXPECT_EQ(4, self->choice.online);
	EXPECT_FALSE(self->choice.list || self->choice.remark);
}

/* Those that are offline now stay in, as they may come online. */
TEST_F(machine, whole_system_skips_each_kind_of_isolated_cpu)
{
	isolate_some(self);
	ASSERT_TRUE(choose(self, 16));
	EXPECT_STREQ("0-1,6-8,10-15", self->choice.list);
	EXPECT_EQ(0xc3, self->choice.bitmap[0]);
	EXPECT_EQ(0xfd, self->choice.bitmap[1]);
	EXPECT_EQ(9, self->choice.online);
	EXPECT_TRUE(strstr(self->choice.remark,
			   "(2-5,9) are not sampled; -C 0-13 includes"));
}

TEST_F(machine, isolated_cpus_that_are_named_are_sampled)
{
	isolate_some(self);
	self->config.cpu_list = "1-2";
	self->config.cpus[0] = 0x06;
	ASSERT_TRUE(choose(self, 16));
	EXPECT_EQ(2, self->choice.online);
	EXPECT_EQ(0x06, self->choice.bitmap[0]);
	EXPECT_FALSE(self->choice.remark);
}

TEST_F(machine, a_process_is_followed_onto_isolated_cpus)
{
	g_array_set_size(self->config.pids, 1);
	isolate_some(self);
	ASSERT_TRUE(choose(self, 16));
	EXPECT_EQ(14, self->choice.online);
	EXPECT_TRUE(strstr(self->choice.remark, "(2-5,9) are sampled too"));
}

TEST_F(machine, default_rings_suit_one_cpu_and_a_thousand)
{
	EXPECT_EQ(64 * MIB, cpus_ring_size(&self->config, 1));
	EXPECT_EQ(1 * MIB, cpus_ring_size(&self->config, 1024));
	self->config.frequency = 99;
	EXPECT_EQ(16 * MIB, cpus_ring_size(&self->config, 1));
	EXPECT_EQ(1 * MIB, cpus_ring_size(&self->config, 1024));
}

TEST_HARNESS_MAIN
