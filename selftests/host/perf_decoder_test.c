// SPDX-License-Identifier: GPL-2.0
/* The decoder of perf's records, on records whose meaning the test knows. */
#include <sprof/unwind.h>
#include <sys/mman.h>

#include "base/units.h"
#include "record/perf/access.h"
#include "record/perf/decoder.h"
#include "record/perf/switches.h"

#define PAGE 4096ULL
#define CODE 0x400000
#define STACK 0x7ff000000000
#define IN_KERNEL 0xffffffff81000010
#define MS NS_PER_MS
#define BASIC \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

/* The stack pointer and the PC, which perf numbers in that order. */
#ifdef __x86_64__
#define REGS (3ULL << 7)
#else
#define REGS (3ULL << 31)
#endif

static struct decoder *decoder;
static struct perf_stream stream;
static GByteArray *record, *history;
static uint64_t output[1 << 17], now;
static size_t output_size;
static uint32_t cpu;
static void (*look_up)(void *context, uint32_t pid);

static void start(uint64_t fields)
{
	struct decoder_config config = { .depth = 8,
					 .nr_cpus = 2,
					 .nr_sources = 2,
					 .hooks.look_up = look_up };

	decoder = decoder_create(&config);
	record = record ?: g_byte_array_new();
	history = history ?: g_byte_array_new();
	stream.attr = (struct perf_event_attr){ .sample_type = BASIC | fields,
						.sample_period = MS,
						.sample_regs_user = REGS,
						.sample_id_all = true };
}

#define WORDS(...)                                                       \
	g_byte_array_append(record, (void *)(uint64_t[]){ __VA_ARGS__ }, \
			    sizeof((uint64_t[]){ __VA_ARGS__ }))
#define PAIR(low, high) ((uint64_t)(high) << 32 | (low))

static void text(const char *bytes)
{
	char padded[32] = {};

	g_strlcpy(padded, bytes, sizeof(padded));
	g_byte_array_append(record, (void *)padded, sizeof(padded));
}

static void send_record(uint32_t type, uint16_t misc)
{
	struct perf_event_header header = { type, misc, record->len + 8 };

	g_byte_array_prepend(record, (void *)&header, sizeof(header));
	g_byte_array_append(history, record->data, record->len);
	g_assert(decoder_add(decoder, &stream, record->data));
	g_byte_array_set_size(record, 0);
}

static void send_note(uint32_t type, uint16_t misc, uint32_t pid)
{
	WORDS(PAIR(pid, pid), now, cpu);
	send_record(type, misc);
}

static void map(uint32_t pid, uint64_t address, uint64_t size, uint64_t offset,
		const char *path)
{
	WORDS(PAIR(pid, pid), address, size, offset, 0, g_str_hash(path), 0,
	      PAIR(PROT_EXEC, MAP_PRIVATE));
	text(path);
	send_note(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER, pid);
}

static void execute(uint32_t pid, const char *name)
{
	WORDS(PAIR(pid, pid));
	text(name);
	send_note(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, pid);
}

static void task(uint32_t type, uint32_t pid, uint32_t parent)
{
	WORDS(PAIR(pid, parent), PAIR(pid, parent), now);
	send_note(type, 0, parent);
}

static void switch_at(uint64_t time, uint32_t pid, uint16_t misc)
{
	now = time;
	send_note(PERF_RECORD_SWITCH, misc, pid);
}

static void begin_sample(uint32_t pid, uint64_t ip)
{
	WORDS(ip, PAIR(pid, pid), now, cpu);
}

static void read_output(void)
{
	output_size = decoder_read(decoder, output, sizeof(output));
}

/* The next record of @type in the output after @after, which may be NULL. */
static const void *next(const void *after, uint16_t type)
{
	const struct sprof_record *at = after;

	for (at = at ? (void *)at + at->size : (void *)output;
	     (void *)at < (void *)output + output_size;
	     at = (void *)at + at->size)
		if (at->type == type)
			return at;
	return NULL;
}

static const struct sprof_sample *end_sample(uint16_t mode)
{
	send_record(PERF_RECORD_SAMPLE, mode);
	read_output();
	return next(NULL, SPROF_RECORD_SAMPLE);
}

static const __u64 *frames(const struct sprof_sample *sample)
{
	return (const void *)sample + sample->head.fixed;
}

/* "PATH+OFFSET", "address" or "unmapped", of a sample at @ip. */
static const char *place(uint32_t pid, uint64_t ip)
{
	static char answer[64];
	const struct sprof_sample *sample;
	uint64_t frame;

	begin_sample(pid, ip);
	sample = end_sample(PERF_RECORD_MISC_USER);
	frame = *frames(sample);
	if (frame & SPROF_FRAME_ADDRESS)
		return sample->end == SPROF_END_NO_MAPS ? "unmapped" :
							  "address";
	snprintf(answer, sizeof(answer), "%s+%x",
		 decoder_file(decoder, SPROF_FRAME_OBJECT(frame))->path,
		 SPROF_FRAME_OFFSET(frame));
	return answer;
}

TEST(overlapping_mappings_agree_with_a_table_of_pages)
{
	static const char *const paths[] = { "/a", "/b", "//anon" };
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	char pages[64][32] = {};

	start(0);
	for (int round = 0; round < 300; round++) {
		int first = g_rand_int_range(dice, 0, 56);
		int count = g_rand_int_range(dice, 1, 9);
		int offset = g_rand_int_range(dice, 0, 4);
		int which = g_rand_int_range(dice, 0, 3);

		map(1, CODE + first * PAGE, count * PAGE, offset * PAGE,
		    paths[which]);
		for (int i = 0; i < count; i++)
			snprintf(pages[first + i], sizeof(*pages),
				 which == 2 ? "address" : "%s+%llx",
				 paths[which], (offset + i) * PAGE);
		for (int i = 0; i < 64; i++)
			ASSERT_STREQ(*pages[i] ? pages[i] : "unmapped",
				     place(1, CODE + i * PAGE));
	}
	decoder_destroy(decoder);
}

TEST(child_has_its_parents_mappings_as_they_were_until_it_executes)
{
	start(0);
	map(1, CODE, PAGE, 0, "/parent");
	task(PERF_RECORD_FORK, 2, 1);
	map(1, CODE, PAGE, 0, "/later");
	EXPECT_STREQ("/parent+8", place(2, CODE + 8));
	EXPECT_STREQ("/later+8", place(1, CODE + 8));
	execute(2, "new");
	EXPECT_STREQ("unmapped", place(2, CODE + 8));
	map(2, CODE, PAGE, 0, "/new");
	/* The PID comes round again, and its EXIT record was lost. */
	task(PERF_RECORD_FORK, 2, 1);
	EXPECT_STREQ("/later+8", place(2, CODE + 8));
	decoder_destroy(decoder);
}

/* Its processes have all gone by then, so it finds nothing. */
static void look_up_in_vain(void *context, uint32_t pid)
{
}

TEST(child_whose_exec_was_lost_does_not_get_its_parents_names)
{
	look_up = look_up_in_vain;
	start(0);
	decoder_distrust(decoder, 10 * MS);
	map(1, CODE, PAGE, 0, "/parent");
	now = 5 * MS;
	task(PERF_RECORD_FORK, 2, 1);
	now = 15 * MS;
	task(PERF_RECORD_FORK, 3, 1);
	EXPECT_STREQ("unmapped", place(2, CODE + 8));
	EXPECT_STREQ("/parent+8", place(3, CODE + 8));
	decoder_destroy(decoder);
}

TEST(copy_is_cut_to_its_valid_bytes_and_announces_only_what_it_points_into)
{
	const struct sprof_maps_record *maps;
	const struct sprof_sample *sample;
	const struct sprof_copy *copy;

	start(PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_RAW |
	      PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK |
	      PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
	      PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_CGROUP);
	stream.attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	map(1, CODE, PAGE, 0, "/leaf");
	map(1, CODE + PAGE, PAGE, 0, "/caller");
	map(1, CODE + 2 * PAGE, PAGE, 0, "/unused");
	begin_sample(1, IN_KERNEL);
	WORDS(77, /* counts */ 2, 0, 0, 0, 0);
	WORDS(3, PERF_CONTEXT_KERNEL, IN_KERNEL, IN_KERNEL + 1);
	WORDS(/* raw */ 4, /* branches */ 1, 0, 0, 0);
	WORDS(PERF_SAMPLE_REGS_ABI_64, STACK, CODE + 4);
	WORDS(24, 0, CODE + PAGE + 9, CODE + 2 * PAGE + 9, 16, 0, 55);
	sample = end_sample(PERF_RECORD_MISC_KERNEL);
	copy = (const void *)(frames(sample) + 3);
	EXPECT_EQ(77, sample->weight);
	EXPECT_EQ(55, sample->cgroup);
	ASSERT_EQ(2, sample->nr_kernel);
	ASSERT_EQ(1, sample->nr_user);
	EXPECT_EQ(SPROF_SAMPLE_KERNEL | SPROF_SAMPLE_COPY, sample->flags);
	EXPECT_EQ(16, copy->length);
	EXPECT_EQ(STACK, copy->address);
	EXPECT_EQ(STACK, copy->regs.r[SPROF_REG_SP]);
	for (maps = next(NULL, SPROF_RECORD_MAPS); maps->id != copy->maps;)
		maps = next(maps, SPROF_RECORD_MAPS);
	EXPECT_EQ(2, maps->nr_mappings);
	EXPECT_STREQ("/caller", decoder_file(decoder, 2)->path);
	EXPECT_EQ(NULL, decoder_file(decoder, 3));
	decoder_destroy(decoder);
}

TEST(chain_is_guessed_and_ends_where_it_leaves_code)
{
	const struct sprof_sample *sample;

	start(PERF_SAMPLE_CALLCHAIN);
	map(1, CODE, PAGE, 0, "/a");
	begin_sample(1, CODE);
	WORDS(5, PERF_CONTEXT_USER, CODE, CODE + PAGE, STACK, CODE + 1);
	sample = end_sample(PERF_RECORD_MISC_USER);
	ASSERT_EQ(2, sample->nr_user);
	EXPECT_EQ(SPROF_FRAME_EXACT | PAIR(0, 1), frames(sample)[0]);
	EXPECT_EQ(SPROF_FRAME_GUESSED | PAIR(PAGE, 1), frames(sample)[1]);
	EXPECT_EQ(SPROF_END_CHAIN, sample->end);
	decoder_destroy(decoder);
}

static void start_switches(void)
{
	struct switches_config config = { .timer_period = MS,
					  .timer_skips_kernel = true,
					  .wait_period = 2 * MS,
					  .wait_source = 1 };

	start(0);
	switches_enable(decoder, &config);
}

static void sample_user(uint32_t pid)
{
	begin_sample(pid, CODE);
	send_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
}

static void stop_at(uint64_t time)
{
	switches_advance(decoder, time);
	switches_stop(decoder, false);
	read_output();
}

static uint64_t total_weight(uint16_t type, bool in_kernel)
{
	const struct sprof_sample *sample = NULL;
	uint64_t total = 0;

	while ((sample = next(sample, type)))
		if (!(sample->flags & SPROF_SAMPLE_KERNEL) == !in_kernel)
			total += sample->weight;
	return total;
}

static struct sprof_tally tally_of(uint8_t source)
{
	struct sprof_tally all[4], sum = {};
	struct sprof_stats stats = { .tallies = (uintptr_t)all,
				     .nr_tallies = 4 };

	decoder_stats(decoder, &stats);
	for (uint32_t i = 0; i < stats.nr_tallies; i++) {
		if (all[i].source != source)
			continue;
		sum.unsampled += all[i].unsampled;
		sum.lost_weight += all[i].lost_weight;
	}
	return sum;
}

/* The test plays the kernel: a timer on each CPU, whose ticks in the kernel it drops. */
TEST(dropped_ticks_are_found_exactly_across_switches_and_cpus)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(2);
	uint64_t left[2] = { MS, MS }, dropped = 0;

	start_switches();
	for (int slice = 0; slice < 500; slice++) {
		uint64_t length = g_rand_int_range(dice, 1, 3 * MS);

		cpu = g_rand_boolean(dice);
		switch_at(now + 1000, 1, 0);
		for (; length >= left[cpu]; left[cpu] = MS) {
			length -= left[cpu];
			now += left[cpu];
			if (g_rand_boolean(dice)) {
				dropped += MS;
				continue;
			}
			sample_user(1);
		}
		left[cpu] -= length;
		switch_at(now + length, 1, PERF_RECORD_MISC_SWITCH_OUT);
	}
	stop_at(now);
	EXPECT_EQ(dropped, total_weight(SPROF_RECORD_SAMPLE, true));
	EXPECT_EQ(2 * MS - left[0] - left[1], tally_of(0).unsampled);
	decoder_destroy(decoder);
}

TEST(time_in_which_records_were_lost_is_neither_kernel_time_nor_a_wait)
{
	start_switches();
	switch_at(0, 1, 0);
	switches_miss_samples(decoder, 0, 10 * MS, 90 * MS);
	switch_at(100 * MS, 1, PERF_RECORD_MISC_SWITCH_OUT);
	switches_miss_switches(decoder, 1, 110 * MS, 170 * MS);
	switch_at(200 * MS, 1, 0);
	task(PERF_RECORD_EXIT, 1, 1);
	read_output();
	EXPECT_EQ(20 * MS, total_weight(SPROF_RECORD_SAMPLE, true));
	EXPECT_EQ(40 * MS, total_weight(SPROF_RECORD_WAIT, false));
	EXPECT_EQ(60 * MS, tally_of(1).lost_weight);
	decoder_destroy(decoder);
}

/* The thread waits for 0.9 of each millisecond, and one record in 51 gets through. */
TEST(switches_that_fit_now_and_then_make_no_waits_and_no_kernel_time)
{
	start_switches();
	switch_at(0, 1, 0);
	switches_miss_switches(decoder, 0, 0, 500 * MS);
	for (uint64_t time = 0; time < 450 * MS; time += 51 * MS) {
		switch_at(time + MS / 10, 1, PERF_RECORD_MISC_SWITCH_OUT);
		switch_at(time + 26 * MS, 1, 0);
	}
	switch_at(500 * MS, 1, 0);
	stop_at(now);
	EXPECT_EQ(0, total_weight(SPROF_RECORD_SAMPLE, true));
	EXPECT_EQ(0, total_weight(SPROF_RECORD_WAIT, false));
	EXPECT_EQ(500 * MS, tally_of(1).lost_weight);
	decoder_destroy(decoder);
}

/* One thread is runnable and one running, and both fall asleep for good unseen. */
TEST(after_lost_switches_each_thread_is_looked_at_afresh)
{
	const struct sprof_wait *wait = NULL;
	uint64_t runnable = 0, asleep[3] = {};
	struct glimpse glimpse;

	start_switches();
	switch_at(0, 1,
		  PERF_RECORD_MISC_SWITCH_OUT |
			  PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
	switch_at(0, 2, 0);
	switches_miss_switches(decoder, 0, 10 * MS, 30 * MS);
	/* The stacks of waits have a ring of their own. */
	now = 20 * MS;
	stream.of_waits = true;
	sample_user(2);
	switches_advance(decoder, 40 * MS);
	while (switches_next_blocked(decoder, MS, &glimpse)) {
		glimpse.time = 41 * MS;
		glimpse.names[0] = "futex_wait";
		switches_add_glimpse(decoder, &glimpse);
	}
	stop_at(100 * MS);
	while ((wait = next(wait, SPROF_RECORD_WAIT))) {
		runnable += wait->sample.weight - wait->blocked_weight;
		if (wait->sample.nr_kernel)
			asleep[wait->sample.tid] += wait->blocked_weight;
	}
	EXPECT_EQ(10 * MS, runnable);
	EXPECT_EQ(70 * MS, asleep[1]);
	EXPECT_EQ(70 * MS, asleep[2]);
	decoder_destroy(decoder);
}

/* Each gets its CPU unseen. One is then sampled, one blocks, and one exits. */
TEST(thread_that_is_seen_to_run_after_lost_switches_has_not_waited_since)
{
	start_switches();
	for (uint32_t pid = 1; pid <= 3; pid++)
		switch_at(0, pid, PERF_RECORD_MISC_SWITCH_OUT);
	switches_miss_switches(decoder, 0, 10 * MS, 30 * MS);
	now = 50 * MS;
	sample_user(1);
	switch_at(60 * MS, 2, PERF_RECORD_MISC_SWITCH_OUT);
	task(PERF_RECORD_EXIT, 3, 3);
	read_output();
	EXPECT_EQ(3 * 10 * MS, total_weight(SPROF_RECORD_WAIT, false));
	EXPECT_EQ(3 * 20 * MS, tally_of(1).lost_weight);
	decoder_destroy(decoder);
}

TEST(thread_that_keeps_its_cpu_through_lost_switches_does_not_wait)
{
	struct switches_config config = { .timer_period = MS,
					  .timer_per_cpu = true,
					  .wait_period = 2 * MS,
					  .wait_source = 1 };

	start(0);
	switches_enable(decoder, &config);
	switch_at(0, 1, 0);
	switches_miss_switches(decoder, 0, 10 * MS, 30 * MS);
	now = 31 * MS;
	sample_user(1);
	stop_at(100 * MS);
	EXPECT_EQ(0, total_weight(SPROF_RECORD_WAIT, false));
	EXPECT_EQ(20 * MS, tally_of(1).lost_weight);
	decoder_destroy(decoder);
}

/* As for a thread that runs in the kernel, where it is not sampled. */
TEST(wait_that_nothing_confirms_after_lost_switches_is_lost_too)
{
	struct glimpse glimpse;

	start_switches();
	switch_at(0, 1, PERF_RECORD_MISC_SWITCH_OUT);
	switches_miss_switches(decoder, 0, 10 * MS, 30 * MS);
	switches_advance(decoder, 40 * MS);
	ASSERT_TRUE(switches_next_blocked(decoder, MS, &glimpse));
	switches_add_glimpse(decoder, &glimpse);
	switches_advance(decoder, 100 * MS);
	switches_list(decoder, 100 * MS);
	switches_stop(decoder, false);
	read_output();
	EXPECT_EQ(10 * MS, total_weight(SPROF_RECORD_WAIT, false));
	EXPECT_EQ(0, total_weight(SPROF_RECORD_WAIT, true));
	EXPECT_EQ(90 * MS, tally_of(1).lost_weight);
	decoder_destroy(decoder);
}

TEST(samples_among_lost_switches_hide_no_later_kernel_time)
{
	start_switches();
	switch_at(0, 1, 0);
	switches_miss_switches(decoder, 0, 0, 30 * MS);
	for (now = MS; now <= 30 * MS; now += MS)
		sample_user(1);
	stop_at(100 * MS);
	EXPECT_EQ(70 * MS, total_weight(SPROF_RECORD_SAMPLE, true));
	decoder_destroy(decoder);
}

TEST(thread_whose_exit_was_lost_does_not_run_on_in_the_kernel)
{
	start_switches();
	switch_at(0, 1, 0);
	switches_miss_exits(decoder, 0, 10 * MS, 30 * MS);
	switch_at(20 * MS, 2, 0);
	stop_at(100 * MS);
	EXPECT_EQ(10 * MS, total_weight(SPROF_RECORD_SAMPLE, true));
	decoder_destroy(decoder);
}

TEST(loss_is_the_time_that_ran_unless_that_is_unknown)
{
	start_switches();
	switch_at(0, 1, 0);
	switches_miss_samples(decoder, 0, 10 * MS, 90 * MS);
	switch_at(30 * MS, 1, PERF_RECORD_MISC_SWITCH_OUT);
	switch_at(50 * MS, 2, 0);
	EXPECT_EQ(60, switches_count_loss(decoder, 0, 91 * MS, 120));
	switches_miss_samples(decoder, 0, 100 * MS, 150 * MS);
	EXPECT_EQ(50, switches_count_loss(decoder, 0, 151 * MS, 45));
	switches_miss_samples(decoder, 0, 200 * MS, 250 * MS);
	switches_miss_switches(decoder, 0, 210 * MS, 250 * MS);
	EXPECT_EQ(70, switches_count_loss(decoder, 0, 251 * MS, 70));
	decoder_destroy(decoder);
}

/* The thread stays in the kernel, which therefore has no sample to refuse. */
TEST(time_beside_a_full_ring_is_counted_though_nothing_was_lost)
{
	start_switches();
	switch_at(0, 1, 0);
	switches_miss_samples(decoder, 0, 10 * MS, 90 * MS);
	switches_advance(decoder, 100 * MS);
	switches_stop(decoder, false);
	switches_settle_losses(decoder);
	EXPECT_EQ(80 * MS, tally_of(0).unsampled);
	decoder_destroy(decoder);
}

/* As with a reader that takes one sample in the time of four. */
TEST(samples_that_fit_now_and_then_are_not_counted_as_lost_too)
{
	uint64_t lost = 0;

	start_switches();
	switch_at(0, 1, 0);
	switches_miss_samples(decoder, 0, 0, 401 * MS);
	for (now = 4 * MS; now <= 400 * MS; now += 4 * MS) {
		lost += switches_count_loss(decoder, 0, now, 3);
		sample_user(1);
	}
	EXPECT_LE(300, lost);
	EXPECT_GE(301, lost);
	decoder_destroy(decoder);
}

TEST(where_the_kernel_is_sampled_a_late_sample_stands_for_the_missed_ticks)
{
	/* The third stands for five ticks. The fifth is late, but has missed none. */
	static const uint64_t times[] = { 1000, 2100, 7400, 8000, 9700, 10000 };
	struct switches_config config = { .timer_period = MS };

	start(0);
	switches_enable(decoder, &config);
	switch_at(1, 1, 0);
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
		now = times[i] * NS_PER_US;
		sample_user(1);
	}
	read_output();
	EXPECT_EQ(10 * MS, total_weight(SPROF_RECORD_SAMPLE, false));
	decoder_destroy(decoder);
}

TEST(short_waits_add_up_to_their_time)
{
	start_switches();
	for (int i = 0; i < 20000; i++) {
		switch_at(now, 1, PERF_RECORD_MISC_SWITCH_OUT);
		switch_at(now + MS / 10, 1, 0);
	}
	read_output();
	/* The thread never runs, so chance has no part in the sum. */
	EXPECT_EQ(2000 * MS, total_weight(SPROF_RECORD_WAIT, false));
	decoder_destroy(decoder);
}

TEST(short_waits_that_keep_step_with_the_period_get_their_share)
{
	struct switches_config config = { .wait_period = 2 * MS,
					  .wait_source = 1 };

	start(0);
	switches_enable(decoder, &config);
	for (uint64_t i = 0; i < 10000; i++) {
		switch_at(i * 2 * MS, 1, PERF_RECORD_MISC_SWITCH_OUT);
		switch_at(now + MS / 5, 1, 0);
	}
	read_output();
	/* One in ten is kept, so the deviation is 60 ms. */
	EXPECT_LT(1760 * MS, total_weight(SPROF_RECORD_WAIT, false));
	EXPECT_GT(2240 * MS, total_weight(SPROF_RECORD_WAIT, false));
	decoder_destroy(decoder);
}

/* A wait from now, of 10 ms, which is looked at after 5 and until @until. */
static const struct sprof_wait *glimpsed_wait(uint64_t until)
{
	struct glimpse glimpse;
	uint64_t began = now;

	switch_at(began, 1, PERF_RECORD_MISC_SWITCH_OUT);
	switches_advance(decoder, began + 5 * MS);
	g_assert(switches_next_blocked(decoder, MS, &glimpse));
	glimpse.time = began + until;
	glimpse.names[0] = "pipe_read";
	switches_add_glimpse(decoder, &glimpse);
	switch_at(began + 10 * MS, 1, 0);
	read_output();
	return next(NULL, SPROF_RECORD_WAIT);
}

TEST(look_that_ends_after_the_wait_is_not_used)
{
	struct sprof_ksym ksym = {};

	start_switches();
	ksym.address = *frames(&glimpsed_wait(6 * MS)->sample);
	ASSERT_TRUE(decoder_name(decoder, &ksym));
	EXPECT_STREQ("pipe_read", ksym.name);
	EXPECT_EQ(0, glimpsed_wait(11 * MS)->sample.nr_kernel);
	decoder_destroy(decoder);
}

TEST(wait_is_listed_once_and_then_seen_to_end)
{
	const struct sprof_wait *open, *closed;

	start_switches();
	switch_at(MS, 1, PERF_RECORD_MISC_SWITCH_OUT);
	switches_advance(decoder, 50 * MS);
	switches_list(decoder, 40 * MS);
	switches_list(decoder, 50 * MS);
	stop_at(80 * MS);
	open = next(NULL, SPROF_RECORD_WAIT);
	closed = next(open, SPROF_RECORD_WAIT);
	EXPECT_EQ(SPROF_WAIT_OPEN, open->flags);
	EXPECT_EQ(0, open->sample.weight);
	EXPECT_EQ(SPROF_WAIT_WAS_OPEN | SPROF_WAIT_UNFINISHED, closed->flags);
	EXPECT_EQ(open->began, closed->began);
	EXPECT_EQ(79 * MS, closed->blocked_weight);
	decoder_destroy(decoder);
}

TEST(short_wait_that_outlasts_the_recording_is_not_left_to_chance)
{
	start_switches();
	switch_at(MS, 1, PERF_RECORD_MISC_SWITCH_OUT);
	stop_at(MS + 1000);
	EXPECT_EQ(1000, total_weight(SPROF_RECORD_WAIT, false));
	decoder_destroy(decoder);
}

/* Each record gets a block of its own, so that AddressSanitizer sees a read past its end. */
static void replay_damaged(GRand *dice, const GByteArray *records)
{
	for (size_t at = 0; at < records->len;) {
		uint16_t whole = perf_header(records->data + at).size;
		uint16_t size = g_rand_int_range(dice, 0, 8) ?
					whole :
					g_rand_int_range(dice, 8, whole);
		g_autofree uint8_t *bytes = g_memdup2(records->data + at, size);

		while (g_rand_boolean(dice))
			bytes[g_rand_int_range(dice, 0, size)] =
				g_rand_int_range(dice, -2, 16);
		memcpy(bytes + 6, &size, sizeof(size));
		decoder_add(decoder, &stream, bytes);
		read_output();
		at += whole;
	}
}

TEST(damaged_records_are_counted_and_do_no_harm)
{
	g_autoptr(GRand) dice = g_rand_new_with_seed(3);
	struct switches_config config = { .wait_period = MS, .wait_source = 1 };

	start(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
	      PERF_SAMPLE_STACK_USER);
	switches_enable(decoder, &config);
	execute(1, "a");
	map(1, CODE, 4 * PAGE, 0, "/a");
	task(PERF_RECORD_FORK, 2, 1);
	map(2, CODE + PAGE, PAGE, 0, "/b");
	switch_at(MS, 2, 0);
	begin_sample(2, CODE);
	WORDS(3, PERF_CONTEXT_USER, CODE, CODE + 9);
	WORDS(PERF_SAMPLE_REGS_ABI_64, STACK, CODE, 16, 0, CODE + PAGE + 9, 16);
	end_sample(PERF_RECORD_MISC_USER);
	switch_at(2 * MS, 2, PERF_RECORD_MISC_SWITCH_OUT);
	task(PERF_RECORD_EXIT, 2, 1);
	for (int round = 0; round < 20000; round++) {
		replay_damaged(dice, history);
		decoder_forget(decoder, g_rand_int_range(dice, 0, round + 1));
	}
	EXPECT_LT(1000, decoder_counts(decoder)->malformed);
	decoder_destroy(decoder);
}

static bool explains(int code, int level, bool filtered, const char *pattern)
{
	g_autoptr(GError) error = NULL;

	access_explain(code, level, filtered, &error);
	return g_pattern_match_simple(pattern, error->message);
}

TEST(each_reason_for_having_no_events_has_its_message)
{
	EXPECT_TRUE(explains(EACCES, 3, true, "*is 3, Debian's*paranoid=2*"));
	EXPECT_TRUE(explains(EACCES, 4, false, "*is 4, Ubuntu's*paranoid=2*"));
	EXPECT_TRUE(explains(EPERM, 3, true, "*seccomp*PERFMON*"));
	EXPECT_TRUE(explains(EACCES, 2, false, "*security module*"));
	EXPECT_TRUE(explains(ENOSYS, 0, false, "*CONFIG_PERF_EVENTS*"));
}

TEST_HARNESS_MAIN
