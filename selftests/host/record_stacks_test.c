// SPDX-License-Identifier: GPL-2.0
/* What the recorder remembers of earlier stacks and tables changes no later one. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "format/reader.h"
#include "record/resolve/pipeline.h"
#include "helper/path_fd.h"
#include "host/support/replay.h"

#define DEEPEST 400
#define SAMPLES 5000
#define IN_FILE (1ULL << 32)

static struct capture capture;
static struct prof_writer *writer;
static struct pipeline pipeline;
static int file;

static struct {
	struct sprof_sample head;
	__u64 frames[DEEPEST];
} sample = { .head.head.fixed = sizeof(sample.head) };

static void begin(void)
{
	json_auto_t *description = json_object();

	setenv("SPROF_CACHE_PATH", "", 1);
	capture_open(&capture, &capture_replay, NULL);
	file = memfd_create("profile", 0);
	writer = prof_writer_create(file, description, NULL);
	pipeline_init(&pipeline, &capture, writer, &(struct record_config){});
}

static struct object *announce(uint32_t id, const char *workload)
{
	g_autofree char *path =
		g_build_filename(getenv("WORKLOADS"), workload, NULL);

	objects_add(pipeline.objects, replay_object(id, path));
	return (struct object *)objects_use(pipeline.objects, id);
}

static struct object *await(struct object *object)
{
	while (!object->ready) {
		objects_run(pipeline.objects);
		g_main_context_iteration(NULL, true);
	}
	return object;
}

/* Rows are numbered by their content, so a stack's number sums all of it up. */
static uint32_t mix(uint32_t a, uint32_t b)
{
	return ((uint64_t)a << 32 | b) * 0x9e3779b97f4a7c15 >> 33;
}

static uint32_t on_object(void *sums, const struct prof_object *row)
{
	return row->pid;
}

static uint32_t on_function(void *sums, const struct prof_function *row)
{
	return 1;
}

static uint32_t on_frame(void *sums, const struct prof_frame *row)
{
	return mix(row->object + row->function, row->address);
}

static uint32_t on_stack(void *sums, const struct prof_stack *row)
{
	return mix(row->parent, row->frame);
}

static uint32_t on_thread(void *sums, const struct prof_thread *row)
{
	return 1;
}

static void on_sample(void *sums, const struct prof_sample *row)
{
	((uint32_t *)sums)[row->time] = row->stack;
}

static void on_begin(void *sums)
{
}

static void on_description(void *sums, json_t *description)
{
}

static void read_back(uint32_t *sums)
{
	static const struct prof_visitor visitor = {
		.begin = on_begin,
		.describe = on_description,
		.object = on_object,
		.function = on_function,
		.frame = on_frame,
		.stack = on_stack,
		.thread = on_thread,
		.sample = on_sample,
	};
	struct prof_damage damage;

	g_assert(samples_flush(pipeline.samples, NULL) &&
		 !lseek(file, 0, SEEK_SET) &&
		 prof_read(file, &visitor, sums, &damage, NULL));
}

/* Keeps some of @calls, which are outermost first. Returns how many it now has. */
static unsigned int wander(GRand *random, __u64 *calls, unsigned int depth)
{
	unsigned int kept = g_rand_int_range(random, 0, depth + 1);
	unsigned int reach = g_rand_boolean(random) ? 3 : DEEPEST;

	depth = kept + 1 + g_rand_int(random) % reach;
	depth = MIN(depth, DEEPEST);
	for (; kept < depth; kept++) {
		calls[kept] = g_rand_int(random) % 300 ? IN_FILE :
							 SPROF_FRAME_ADDRESS;
		calls[kept] += g_rand_int_range(random, 1, 4);
	}
	return depth;
}

TEST(stacks_that_share_their_outer_ends_read_back_as_they_were_given)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	static uint32_t given[SAMPLES], found[SAMPLES];
	unsigned int depth = 0, wrong = 0;
	__u64 calls[DEEPEST];

	begin();
	for (int n = 0; n < SAMPLES; n++) {
		/* No process has such a number. */
		uint32_t pid = INT32_MAX - g_rand_boolean(random);

		depth = wander(random, calls, depth);
		for (unsigned int i = 0; i < depth; i++) {
			bool own = calls[i] & SPROF_FRAME_ADDRESS;

			sample.frames[depth - 1 - i] = calls[i];
			given[n] = mix(given[n], mix(own ? pid : 0, calls[i]));
		}
		sample.head.time = n;
		sample.head.pid = pid;
		sample.head.nr_user = depth;
		samples_write(pipeline.samples, &sample.head, true);
		if (n % 500 == 0)
			samples_next_segment(pipeline.samples, NULL);
	}
	read_back(found);
	for (int n = 0; n < SAMPLES; n++)
		wrong += found[n] != given[n];
	EXPECT_EQ(0, wrong);
}

TEST(callers_that_could_not_wait_for_their_file_get_names_once_it_is_read)
{
	uint32_t found[2], unnamed, named;
	struct object *object;
	uint64_t call;

	begin();
	/* In a position-independent program, addresses are offsets. */
	call = await(announce(2, "tower"))->digest.functions[0].start + 1;
	object = announce(1, "tower");
	sample.head.nr_user = 2;
	sample.frames[0] = IN_FILE + call;
	sample.frames[1] = IN_FILE + call;
	samples_write(pipeline.samples, &sample.head, true);
	await(object);
	sample.head.time = 1;
	samples_write(pipeline.samples, &sample.head, true);
	read_back(found);
	unnamed = mix(0, call);
	named = mix(1, call);
	EXPECT_EQ(mix(mix(0, unnamed), unnamed), found[0]);
	EXPECT_EQ(mix(mix(0, named), named), found[1]);
}

TEST(only_equal_tables_are_shared)
{
	begin();
	await(announce(1, "tower"));
	await(announce(2, "tower-fp"));
	await(announce(3, "tower"));
	EXPECT_EQ(0, replay.tables[2].share);
	EXPECT_NE(0, replay.tables[2].nr_rows);
	EXPECT_EQ(1, replay.tables[3].share);
}

/* A copy of a workload under @name, which no sample has asked for. */
static void announce_unsampled(uint32_t id, const char *directory,
			       const char *name)
{
	g_autofree char *from =
		g_build_filename(getenv("WORKLOADS"), "tower", NULL);
	g_autofree char *to = g_build_filename(directory, name, NULL);
	g_autofree char *bytes = NULL;
	gsize size;

	g_assert(g_file_get_contents(from, &bytes, &size, NULL));
	g_assert(g_file_set_contents(to, bytes, size, NULL));
	objects_add(pipeline.objects, replay_object(id, to));
	unlink(to);
}

TEST(programs_and_interpreters_are_read_before_any_sample_asks)
{
	g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
	struct quota_key workers = { &digest_worker, QUOTA_ANY, QUOTA_ANY };

	begin();
	pipeline.capture->lasting.ids[0] =
		path_fd_mount(open(directory, O_PATH));
	announce_unsampled(1, directory, "libz.so.1");
	announce_unsampled(2, directory, "server");
	announce_unsampled(3, directory, "libpython3.13.so.1.0");
	rmdir(directory);
	for (objects_run(pipeline.objects); quota_of(workers).running;
	     objects_run(pipeline.objects))
		g_main_context_iteration(NULL, true);
	EXPECT_EQ(0, replay.tables[1].object);
	EXPECT_EQ(2, replay.tables[2].object);
	EXPECT_EQ(3, replay.tables[3].object);
}

TEST(a_forged_crc_does_not_give_a_program_the_table_of_another)
{
	uint32_t crc;

	begin();
	crc = await(announce(1, "tower"))->digest.rows_crc;
	await(announce(2, "tower-fp"))->digest.rows_crc = crc;
	await(announce(3, "tower"));
	EXPECT_NE(2, replay.tables[3].share);
	EXPECT_EQ(3, replay.tables[3].object);
}

TEST_HARNESS_MAIN
