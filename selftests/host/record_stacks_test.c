// SPDX-License-Identifier: GPL-2.0
/* What the recorder remembers of earlier stacks and tables changes no later one. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "format/reader.h"
#include "record/stream.h"

#define DEEPEST 400
#define SAMPLES 5000
#define IN_FILE (1ULL << 32)

static struct device device = { .fd = -1, .info.max_objects = 16 };
static struct prof_writer *writer;
static struct stream stream;
static int file;

static char *paths[4]; /* by object */
static struct sprof_table tables[4]; /* likewise */

static struct {
	struct sprof_sample head;
	__u64 frames[DEEPEST];
} sample = { .head.head.fixed = sizeof(sample.head) };

/* Stands in for the device. */
static int fetch(const struct sprof_fetch *arg)
{
	struct sprof_origin *origin = (void *)arg->origin;
	struct stat status;

	g_assert(!stat(paths[arg->object], &status));
	origin->mtime_sec = status.st_mtim.tv_sec;
	origin->mtime_nsec = status.st_mtim.tv_nsec;
	return open(paths[arg->object], O_PATH);
}

int ioctl(int fd, unsigned long request, ...)
{
	struct sprof_table *table;
	va_list arguments;

	va_start(arguments, request);
	table = va_arg(arguments, void *);
	va_end(arguments);
	if (request == SPROF_IOC_TABLE)
		tables[table->object] = *table;
	return request == SPROF_IOC_FETCH ? fetch((void *)table) : 0;
}

static void begin(void)
{
	json_auto_t *description = json_object();

	setenv("SPROF_CACHE_PATH", "", 1);
	file = memfd_create("profile", 0);
	writer = prof_writer_create(file, description, NULL);
	stream_init(&stream, &device, writer, &(struct record_config){});
}

static struct object *announce(uint32_t id, const char *workload)
{
	struct sprof_object_record record = { .object = id };
	struct stat status;

	paths[id] = g_build_filename(getenv("WORKLOADS"), workload, NULL);
	g_assert(!stat(paths[id], &status));
	record.file_size = status.st_size;
	record.mtime_sec = status.st_mtim.tv_sec;
	record.mtime_nsec = status.st_mtim.tv_nsec;
	objects_add(stream.objects, &record);
	return (struct object *)objects_use(stream.objects, id);
}

static struct object *await(struct object *object)
{
	struct pollfd fds[OBJECTS_MAX_READERS];

	while (!object->ready) {
		objects_prepare(stream.objects, fds);
		poll(fds, OBJECTS_MAX_READERS, -1);
		objects_dispatch(stream.objects, fds);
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

	g_assert(samples_flush(stream.samples, NULL) &&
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
		samples_write(stream.samples, &sample.head, true);
		if (n % 500 == 0)
			samples_next_segment(stream.samples, NULL);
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
	samples_write(stream.samples, &sample.head, true);
	await(object);
	sample.head.time = 1;
	samples_write(stream.samples, &sample.head, true);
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
	EXPECT_EQ(0, tables[2].share);
	EXPECT_NE(0, tables[2].nr_rows);
	EXPECT_EQ(1, tables[3].share);
}

TEST(a_forged_crc_does_not_give_a_program_the_table_of_another)
{
	uint32_t crc;

	begin();
	crc = await(announce(1, "tower"))->digest.rows_crc;
	await(announce(2, "tower-fp"))->digest.rows_crc = crc;
	await(announce(3, "tower"));
	EXPECT_NE(2, tables[3].share);
	EXPECT_EQ(3, tables[3].object);
}

TEST_HARNESS_MAIN
