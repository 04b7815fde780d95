// SPDX-License-Identifier: GPL-2.0
/* The reader, on shared memory that is written by hand. */
#include <sys/mman.h>
#include <unistd.h>

#include "calls/calls.h"
#include "calls/snapshot.h"

enum {
	THREAD = 1,
	CURSOR,
	OUTER,
	INNER,
	RECORDS
};

/* An ended process, in which one function has called itself ten times. */
struct memory {
	struct cprof_header header;
	uint64_t object[sizeof(struct cprof_object) / 8 + 1];
	uint64_t function[sizeof(struct cprof_function) / 8 + 1];
	struct cprof_record records[RECORDS];
};

#define AT(member) offsetof(struct memory, member)

static struct memory example(void)
{
	struct cprof_function function = { 0x1000, 16, AT(object) };
	struct memory memory = {
		.header = { .magic = CPROF_MAGIC,
			    .version = CPROF_VERSION,
			    .exited = 2000,
			    .records_offset = AT(records),
			    .baselines_offset = sizeof(memory),
			    .callee_cost = 7 * CPROF_COST_SCALE,
			    .caller_cost = 3 * CPROF_COST_SCALE,
			    .names_end = AT(records),
			    .nr_records = RECORDS },
		.records[THREAD] = { .kind = CPROF_THREAD },
		.records[CURSOR] = { .kind = CPROF_CURSOR,
				     .now = { .node = OUTER, .since = 1500 } },
		.records[OUTER] = { .kind = CPROF_CALL,
				    .parent = THREAD,
				    .function = AT(function),
				    .now = { .calls = 1, .ticks = 1000 } },
		.records[INNER] = { .kind = CPROF_CALL,
				    .parent = OUTER,
				    .function = AT(function),
				    .now = { .calls = 10, .ticks = 500 } },
	};

	memcpy(memory.function, &function, sizeof(function));
	return memory;
}

static bool take(struct snapshot *snapshot, const struct memory *memory,
		 size_t size, GError **error)
{
	int fd = memfd_create("calls", 0);
	bool ok;

	g_assert(write(fd, memory, size) == (ssize_t)size);
	ok = snapshot_take(snapshot, fd, 1 << 20, error);
	close(fd);
	if (!ok)
		snapshot_deinit(snapshot);
	return ok;
}

/* Whatever is accepted must also be safe to write out. */
static bool is_accepted(const struct memory *memory, size_t size)
{
	json_auto_t *description = json_object();
	struct collection collection;
	struct snapshot snapshot;
	struct saved saved;
	int fd;

	if (!take(&snapshot, memory, size, NULL))
		return false;
	fd = memfd_create("profile", 0);
	collection_init(&collection);
	g_array_append_val(collection.snapshots, snapshot);
	g_assert(calls_save(&collection, fd, description, &saved, NULL));
	collection_deinit(&collection);
	close(fd);
	return true;
}

TEST(hooks_are_taken_out_and_running_time_is_added)
{
	struct memory memory = example();
	struct snapshot snapshot;

	ASSERT_TRUE(take(&snapshot, &memory, sizeof(memory), NULL));
	EXPECT_EQ(snapshot.records[INNER].now.ticks, 500 - 10 * 7);
	EXPECT_EQ(snapshot.records[OUTER].now.ticks, 1000 + 500 - 7 - 10 * 3);
	snapshot_deinit(&snapshot);
}

TEST(a_newer_layout_is_named_as_such)
{
	g_autoptr(GError) error = NULL;
	struct memory memory = example();
	struct snapshot snapshot;

	memory.header.version++;
	ASSERT_FALSE(take(&snapshot, &memory, sizeof(memory), &error));
	EXPECT_TRUE(!!strstr(error->message, "newer"));
}

TEST(bad_references_are_refused)
{
	struct memory memory[6];

	for (size_t i = 0; i < G_N_ELEMENTS(memory); i++)
		memory[i] = example();
	ASSERT_TRUE(is_accepted(memory, sizeof(*memory)));
	memory[0].records[INNER].parent = INNER;
	memory[1].records[INNER].parent = CURSOR;
	memory[2].records[INNER].function = AT(object);
	memory[3].records[INNER].function = AT(records);
	memory[4].function[G_N_ELEMENTS(memory->function) - 1] = UINT64_MAX;
	memory[5].header.nr_records = UINT32_MAX;
	for (size_t i = 0; i < G_N_ELEMENTS(memory); i++)
		EXPECT_FALSE(is_accepted(&memory[i], sizeof(*memory)));
}

/* Each of them would take half of the room that the newer ones leave. */
TEST(many_wild_processes_do_not_crowd_an_honest_one_out)
{
	json_auto_t *description = json_object();
	int fd = memfd_create("profile", 0);
	struct collection collection;
	struct saved saved;

	collection_init(&collection);
	for (uint32_t bits = 0; bits < 63; bits++) {
		struct memory memory = example();
		struct snapshot snapshot;

		memory.header.pid = bits;
		ASSERT_TRUE(take(&snapshot, &memory, sizeof(memory), NULL));
		if (bits) {
			snapshot.ticks = 0;
			snapshot.records[OUTER].now = (struct cprof_counters){};
			snapshot.records[INNER].now = (struct cprof_counters){
				.calls = (1ULL << bits) - 1
			};
		}
		g_array_append_val(collection.snapshots, snapshot);
	}
	ASSERT_TRUE(calls_save(&collection, fd, description, &saved, NULL));
	EXPECT_EQ(0, g_array_index(collection.snapshots, struct snapshot, 0)
			     .header.pid);
	EXPECT_LE(saved.calls, INT64_MAX);
	collection_deinit(&collection);
	close(fd);
}

TEST(no_changed_byte_and_no_prefix_does_harm)
{
	static const uint8_t values[] = { 0, 3, 8, 0xff };

	for (size_t at = 0; at < sizeof(struct memory); at++) {
		struct memory memory = example();

		if (at <= AT(records[INNER]))
			EXPECT_FALSE(is_accepted(&memory, at));
		for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
			((uint8_t *)&memory)[at] = values[i];
			is_accepted(&memory, sizeof(memory));
		}
	}
}

TEST_HARNESS_MAIN
