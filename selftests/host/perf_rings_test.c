// SPDX-License-Identifier: GPL-2.0
/* The readers of perf's rings, with the test in the kernel's place. */
#include <pthread.h>
#include <sys/mman.h>

#include "base/units.h"
#include "record/perf/rings.h"

#define BASIC \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static struct perf_stream stream;
static uint64_t full_from;

/* The kernel's defaults: 516 KiB for each CPU, and 8 MiB more. */
TEST(rings_fit_the_locked_memory_on_any_number_of_cpus)
{
	for (uint32_t cpus = 1; cpus <= 4096; cpus *= 2) {
		uint64_t budget = 516 * KIB * cpus + 8 * MIB, used = 0;
		struct ring_plan plans[] = { { 1, cpus, 16 * KIB, MIB, 0 },
					     { 32, cpus, 64 * KIB, 8 * MIB, 0 },
					     { 2, cpus, 16 * KIB, 2 * MIB,
					       0 } };

		rings_plan(plans, 3, budget);
		for (int i = 0; i < 3; i++)
			used += (plans[i].size + getpagesize()) * cpus;
		EXPECT_LE(used, budget);
		EXPECT_GT(plans[1].size * cpus, budget / 3);
	}
}

static bool note_time(void *times, struct ring *ring, const void *bytes)
{
	struct perf_fields fields;

	g_assert(perf_parse(&stream.attr, bytes, &fields));
	g_array_append_val(times, fields.time);
	return ((GArray *)times)->len % 7;
}

static void note_full(void *context, struct ring *ring, uint64_t from,
		      uint64_t until)
{
	full_from = from;
}

/* Records of 40 bytes wrap at every place. The times are dealt out at random. */
TEST(rings_are_merged_by_time_up_to_the_horizon)
{
	g_autoptr(GArray) times = g_array_new(false, false, sizeof(uint64_t));
	g_autoptr(GRand) dice = g_rand_new_with_seed(4);
	struct ring_reader reader = { note_time, note_full, times };
	static struct perf_event_mmap_page pages[5];
	static uint64_t data[5][256];
	struct ring rings[5];

	stream.attr.sample_type = BASIC;
	for (int i = 0; i < 5; i++)
		rings[i] = (struct ring){ &stream,
					  i,
					  40,
					  .page = &pages[i],
					  .data = (void *)data[i],
					  .size = sizeof(*data) };
	for (uint64_t time = 1; time <= 3000; time++) {
		int i = g_rand_int_range(dice, 0, 5);
		uint64_t words[] = { PAIR(PERF_RECORD_SAMPLE, 40 << 16), 0, 0,
				     time, i };

		for (int w = 0; w < 5; w++, pages[i].data_head += 8)
			data[i][pages[i].data_head / 8 % 256] = words[w];
		while (time % 30 == 0 &&
		       !rings_read(rings, 5, time - 5, &reader))
			;
	}
	ASSERT_EQ(2995, times->len);
	for (guint i = 0; i < times->len; i++)
		ASSERT_EQ(i + 1, g_array_index(times, uint64_t, i));
	EXPECT_EQ(0, full_from);
	for (int i = 0; i < 5; i++)
		g_free(rings[i].own);
}

#define ODD_SAMPLES 200000
#define ODD_ROOM 204
#define SPILL_BYTES (4 * MIB)
#define HOLD_SAMPLES 10 /* more than the ring has room for */

static struct {
	struct ring ring;
	struct spill *spill;
	pthread_t reader;
	uint64_t written, read; /* atomic */
	int holds;
} race;

static uint64_t load(const uint64_t *count)
{
	return __atomic_load_n(count, __ATOMIC_ACQUIRE);
}

/* Sample @n has @n as its time, and 1 to ODD_ROOM bytes of that value on its stack. */
static void write_sample(struct ring *ring, uint64_t n)
{
	uint64_t words[] = { 0, 0, 0, n, 0, 0, ODD_ROOM };
	uint64_t used = 1 + n % ODD_ROOM, head = ring->page->data_head;
	uint8_t bytes[sizeof(words) + ODD_ROOM + sizeof(used)];

	words[0] = PAIR(PERF_RECORD_SAMPLE, sizeof(bytes) << 16);
	memset(mempcpy(bytes, words, sizeof(words)), (uint8_t)n, used);
	memcpy(bytes + sizeof(words) + ODD_ROOM, &used, sizeof(used));
	g_assert(head + sizeof(bytes) - load((void *)&ring->page->data_tail) <=
		 ring->size);
	for (size_t i = 0; i < sizeof(bytes); i++)
		((uint8_t *)ring->data)[head++ % ring->size] = bytes[i];
	__atomic_store_n(&ring->page->data_head, head, __ATOMIC_RELEASE);
	__atomic_store_n(&race.written, n, __ATOMIC_RELEASE);
}

/* The writer pauses only after a multiple of 1000. */
static void hold_reader(int signal)
{
	uint64_t from = load(&race.written);

	while (load(&race.written) < from + HOLD_SAMPLES &&
	       load(&race.written) % 1000)
		g_usleep(10);
	race.holds++;
}

/* It passes several times SPILL_BYTES, and is never more than half of them ahead. */
static void *write_and_spill(void *unused)
{
	struct spill_cursor cursor = { .spill = race.spill };

	for (uint64_t n = 1; n <= ODD_SAMPLES; n++) {
		write_sample(&race.ring, n);
		if (n % 50 == 25)
			pthread_kill(race.reader, SIGUSR1);
		ring_spill(&race.ring, &cursor, UINT64_MAX);
		while (n % 1000 == 0 && n > load(&race.read) + 5000)
			g_usleep(100);
	}
	return NULL;
}

static bool check_stack(void *context, struct ring *ring, const void *bytes)
{
	uint64_t n = __atomic_add_fetch(&race.read, 1, __ATOMIC_RELEASE);
	struct perf_fields fields;

	g_assert(perf_parse(&stream.attr, bytes, &fields));
	g_assert(fields.time == n);
	g_assert(cursor_left(&fields.stack) == 1 + n % ODD_ROOM);
	g_assert(perf_header(bytes).size == 65 + n % ODD_ROOM);
	while (cursor_left(&fields.stack))
		g_assert(cursor_uint(&fields.stack, 1) == (uint8_t)n);
	return true;
}

/*
 * The records are out of alignment. A signal stops the reader at any instruction until more
 * have been moved, so a lock that the two share would make this hang.
 */
TEST(spilled_samples_are_read_once_and_in_order_and_never_wait_for_the_reader)
{
	static struct perf_event_mmap_page page;
	static uint8_t data[1024];
	struct ring_reader reader = { check_stack, note_full, NULL };
	GThread *writer;

	stream.attr.sample_type = BASIC | PERF_SAMPLE_REGS_USER |
				  PERF_SAMPLE_STACK_USER;
	race.ring = (struct ring){ &stream, .page = &page, .data = data,
				   .size = sizeof(data) };
	race.spill = spill_create(SPILL_BYTES);
	race.reader = pthread_self();
	signal(SIGUSR1, hold_reader);
	writer = g_thread_new("writer", write_and_spill, NULL);
	while (race.read < ODD_SAMPLES)
		rings_read(&race.ring, 1, UINT64_MAX, &reader);
	g_thread_join(writer);
	rings_read(&race.ring, 1, UINT64_MAX, &reader);
	EXPECT_LT(0, race.holds);
	EXPECT_EQ(page.data_head, page.data_tail);
	EXPECT_EQ(0, ring_spilled(&race.ring));
	g_free(race.ring.own);
	spill_destroy(race.spill);
}

static bool is_resident(void *memory)
{
	size_t page = getpagesize();
	unsigned char state;

	g_assert(!mincore(memory - (uintptr_t)memory % page, page, &state));
	return state & 1;
}

TEST(spill_has_a_limit_and_gives_back_only_pages_that_are_free)
{
	struct spill_cursor cursor = { .spill = spill_create(SPILL_BYTES) };
	const size_t size = 63 * KIB, count = SPILL_BYTES / (64 * KIB);
	uint8_t *pieces[SPILL_BYTES / (64 * KIB)];

	for (size_t i = 0; i < count; i++) {
		pieces[i] = spill_alloc(&cursor, size);
		ASSERT_NE(NULL, pieces[i]);
		memset(pieces[i], i, size);
	}
	EXPECT_EQ(NULL, spill_alloc(&cursor, size));
	for (size_t i = 0; i < count - 1; i++)
		spill_free(pieces[i]);
	spill_trim(cursor.spill, MIB);
	EXPECT_TRUE(is_resident(pieces[0]));
	EXPECT_FALSE(is_resident(pieces[count / 2]));
	EXPECT_EQ(count - 1, pieces[count - 1][size - 1]);
	EXPECT_EQ(pieces[0], spill_alloc(&cursor, size));
	spill_destroy(cursor.spill);
}

TEST_HARNESS_MAIN
