// SPDX-License-Identifier: GPL-2.0
/*
 * However much comes, the recorder's memory levels off. The records are replayed,
 * so that there can be more processes than any guest could run.
 */
#include <fcntl.h>
#include <sys/mman.h>

#include "host/support/heap.h"
#include "host/support/replay.h"
#include "record/resolve/pipeline.h"

#define BATCH_BYTES (256 * KIB)
#define DEPTH 32

struct rig {
	struct capture capture;
	struct prof_writer *writer;
	struct pipeline pipeline;
	uint64_t serial;
	size_t peak;
};

static struct sprof_sample *add_sample(struct rig *rig, unsigned int depth)
{
	struct sprof_sample *sample =
		replay_record(SPROF_RECORD_SAMPLE, sizeof(*sample), depth * 8);

	sample->time = rig->serial;
	sample->weight = 1;
	sample->nr_user = depth;
	return sample;
}

static void add_process(struct rig *rig)
{
	struct sprof_sample *sample = add_sample(rig, 0);

	sample->born = rig->serial;
	sample->pid = rig->serial;
	sample->tid = rig->serial;
}

static void add_name(struct rig *rig)
{
	struct sprof_sample *sample = add_sample(rig, 0);

	snprintf(sample->process, sizeof(sample->process), "job %u",
		 (unsigned int)rig->serial);
}

/* Each takes another route through two call sites. */
static void add_stack(struct rig *rig)
{
	__u64 *frames = (__u64 *)(add_sample(rig, DEPTH) + 1);

	for (int i = 0; i < DEPTH; i++)
		frames[DEPTH - 1 - i] = 1ULL << 32 |
					(1 + (rig->serial >> i & 1));
}

static void add_cgroup(struct rig *rig)
{
	struct sprof_cgroup_record *record =
		replay_record(SPROF_RECORD_CGROUP, sizeof(*record), PATH_MAX);

	record->id = rig->serial;
	memset(record + 1, 'x', PATH_MAX - 1);
}

static void add_snapshot(struct rig *rig)
{
	const unsigned int count = 1000;
	struct sprof_maps_record *record =
		replay_record(SPROF_RECORD_MAPS, sizeof(*record),
			      count * sizeof(struct sprof_mapping));

	record->id = rig->serial;
	record->nr_mappings = count;
}

static void deliver(struct rig *rig)
{
	if (!pipeline_run(&rig->pipeline, NULL))
		abort();
	rig->peak = MAX(rig->peak, heap_in_use());
	if (!samples_flush(rig->pipeline.samples, NULL))
		abort();
}

/* The peak of the heap after five times @count records, over that after @count. */
static double growth(void (*add)(struct rig *), uint64_t count)
{
	struct record_config config = { .depth = DEPTH };
	json_auto_t *description = json_object();
	struct rig rig = {};
	size_t first = 0;

	setenv("SPROF_CACHE_PATH", "", 1);
	capture_open(&rig.capture, &capture_replay, NULL);
	rig.writer = prof_writer_create(open("/dev/null", O_WRONLY),
					description, NULL);
	pipeline_init(&rig.pipeline, &rig.capture, rig.writer, &config);
	while (++rig.serial <= 5 * count) {
		add(&rig);
		if (replay.records->len >= BATCH_BYTES)
			deliver(&rig);
		if (rig.serial == count)
			first = rig.peak;
	}
	pipeline_deinit(&rig.pipeline);
	prof_writer_destroy(rig.writer);
	capture_close(&rig.capture);
	printf("# peak of %zu kB, and then %zu kB\n", first / 1000,
	       rig.peak / 1000);
	return (double)rig.peak / first;
}

TEST(a_million_processes_level_off)
{
	EXPECT_TRUE(growth(add_process, 220000) < 1.25);
}

/* If these shared a hash, it would take hours. */
TEST(names_of_a_process_that_keeps_changing_its_title_level_off)
{
	EXPECT_TRUE(growth(add_name, 220000) < 1.25);
}

TEST(new_stacks_level_off)
{
	EXPECT_TRUE(growth(add_stack, 40000) < 1.25);
}

TEST(cgroups_with_the_longest_paths_level_off)
{
	EXPECT_TRUE(growth(add_cgroup, 5000) < 1.25);
}

TEST(snapshots_of_many_mappings_level_off)
{
	EXPECT_TRUE(growth(add_snapshot, 1500) < 1.25);
}

TEST_HARNESS_MAIN
