// SPDX-License-Identifier: GPL-2.0
/*
 * --rotate and --keep. The test writes the records and moves the clock, so it knows
 * every sample, and minutes pass in no time.
 */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>

#include "host/support/heap.h"
#include "host/support/private.h"
#include "host/support/sink_files.h"
#include "record/output/flight.h"

#define NEEDS "needs root, for a mount namespace"

static uint64_t runtime_born;

static void add_wait(uint64_t length)
{
	struct sprof_wait *wait = (void *)add_bare(sizeof(*wait), 0);

	replay.counts.taken--;
	wait->sample.head.type = SPROF_RECORD_WAIT;
	wait->sample.weight = wait->blocked_weight = length;
	wait->woken = wait->sample.time;
	wait->began = wait->woken - length;
}

/* It stays in the backlog until add_maps(), or for five seconds. */
static void add_held_sample(void)
{
	struct sprof_sample *sample = add_bare(
		sizeof(*sample), sizeof(__u64) + sizeof(struct sprof_copy));

	sample->nr_user = 1;
	sample->flags = SPROF_SAMPLE_COPY;
	sample->end = SPROF_END_NO_MAPS;
	*(__u64 *)(sample + 1) = SPROF_FRAME_ADDRESS | SPROF_FRAME_EXACT;
}

static void add_maps(void)
{
	replay_record(SPROF_RECORD_MAPS, sizeof(struct sprof_maps_record), 0);
}

static json_t *report(void)
{
	json_t *status = json_pack("{s[]}", "warnings");

	sink.kind->report(&sink, status);
	return status;
}

static size_t count_files(const char *pattern)
{
	glob_t found = {};
	size_t count = glob(pattern, 0, NULL, &found) ? 0 : found.gl_pathc;

	globfree(&found);
	return count;
}

static const char *leaf_of(const struct model *model, size_t i)
{
	return model_function_name(
		model, model_leaf(model, model_sample(model, i)->stack));
}

/* Whether run()'s samples are all there from tick @first on, named and on time. */
static bool holds_ticks(const struct model *model, uint64_t first)
{
	uint64_t origin = first * TICK, recording = 0;

	for (size_t i = 0; i < model->samples->len; i++) {
		const struct model_sample *sample = model_sample(model, i);
		g_autofree char *name = g_strdup_printf("f%zu", first + i + 1);

		while (recording < sample->attr->recording)
			origin += model_recording(model, recording++)->duration;
		if (strcmp(leaf_of(model, i), name) ||
		    strcmp(model_thread(model, sample->attr->thread)->name,
			   "worker") ||
		    origin + sample->time != (first + i) * TICK + TICK / 2)
			return false;
	}
	return first + model->samples->len == replay.elapsed / TICK;
}

static uint64_t taken_in(const struct model *model, size_t recording)
{
	const GArray *rows = model_recording(model, recording)->tallies;
	uint64_t taken = 0;

	for (size_t i = 0; i < rows->len; i++)
		taken += g_array_index(rows, struct prof_tally, i).taken;
	return taken;
}

static unsigned int notes_with(const struct model *model, size_t recording,
			       const char *text)
{
	const GArray *notes = model_recording(model, recording)->notes;
	unsigned int count = 0;

	for (size_t i = 0; i < notes->len; i++)
		count += !!strstr(
			g_array_index(notes, struct prof_note, i).text, text);
	return count;
}

static void set_program(const char *text)
{
	g_autofree char *script = g_strconcat("#!/bin/sh\n", text, NULL);

	/* Nothing can be executed in /dev/shm on some machines. */
	close(g_file_open_tmp(NULL, &config.on_rotate, NULL));
	g_assert(g_file_set_contents(config.on_rotate, script, -1, NULL) &&
		 !chmod(config.on_rotate, 0755));
}

static void await_file(const char *pattern)
{
	while (!count_files(pattern))
		g_usleep(1000);
}

static unsigned int problems_with(const char *text)
{
	json_auto_t *status = report();
	unsigned int count = 0;
	json_t *problem;
	size_t i;

	json_array_foreach(json_object_get(json_object_get(status, "series"),
					   "problems"),
			   i, problem)
		count += !!strstr(json_string_value(problem), text);
	return count;
}

/* A process whose perf map calls address 1 "compiled", and has a bad line. */
static pid_t spawn_runtime(void)
{
	pid_t pid = fork();
	g_autofree char *path = g_strdup_printf("perf-%u.map", pid);

	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close_range(0, ~0U, 0);
		pause();
	}
	/* Before the map, which would otherwise pass for an earlier process's. */
	runtime_born = g_get_monotonic_time() * NS_PER_US;
	g_assert(g_file_set_contents(path, "1 1 compiled\nbad\n", -1, NULL));
	return pid;
}

static void add_compiled_sample(pid_t pid)
{
	struct sprof_sample *sample = add_bare(sizeof(*sample), sizeof(__u64));

	sample->pid = sample->tid = pid;
	sample->born = runtime_born;
	sample->nr_user = 1;
	*(__u64 *)(sample + 1) = SPROF_FRAME_ADDRESS | SPROF_FRAME_EXACT | 1;
}

/* Perf maps are in /tmp. */
static bool move_to_private_tmp(FIXTURE_DATA(sinks) * self)
{
	g_clear_pointer(&self->directory, remove_folder);
	return enter_private_tmp();
}

TEST_F(sinks, rotated_files_hold_every_sample_once_and_are_complete)
{
	begin(&sink_series);
	run(10 * WINDOW_TICKS + 3);
	finish();
	self->model = load("p-*");
	ASSERT_EQ(11, self->model->recordings->len);
	EXPECT_TRUE(holds_ticks(self->model, 0));
	EXPECT_EQ(0, self->model->warnings->len);
	for (int i = 0; i < 10; i++) {
		EXPECT_EQ(WINDOW, model_recording(self->model, i)->duration);
		EXPECT_EQ(WINDOW_TICKS, taken_in(self->model, i));
	}
}

TEST_F(sinks, waits_and_held_samples_that_span_a_cut_count_once)
{
	begin(&sink_series);
	run(WINDOW_TICKS - 1);
	add_held_sample();
	run(2 * WINDOW_TICKS);
	add_wait(2 * WINDOW);
	run(WINDOW_TICKS);
	finish();
	self->model = load("p-*");
	EXPECT_EQ(4, self->model->recordings->len);
	EXPECT_EQ(replay.counts.taken,
		  weight_in(self->model, PROF_STATE_RUNNING));
	EXPECT_EQ(2 * WINDOW, weight_in(self->model, PROF_STATE_BLOCKED));
}

TEST_F(sinks, mappings_outlast_the_queue_of_samples_that_they_overtook)
{
	const size_t head = sizeof(struct sprof_record), full_read = 256 * KIB;

	begin(&sink_series);
	add_maps();
	tick();
	for (int i = 0; i < 2 * WINDOW_TICKS; i++) {
		replay_record(UINT16_MAX, head, full_read - head);
		tick();
	}
	add_held_sample();
	deliver();
	EXPECT_EQ(0, backlog_length(pipeline.backlog));

	/* With nothing queued, they go. */
	run(2 * WINDOW_TICKS);
	add_held_sample();
	deliver();
	EXPECT_EQ(1, backlog_length(pipeline.backlog));
	add_maps();
	deliver();
	finish();
}

TEST_F(sinks, a_warning_is_only_in_the_files_that_it_is_about)
{
	begin(&sink_series);
	for (int i = 0; i < 4; i++) {
		replay.stats.pins_expired += i % 2;
		run(WINDOW_TICKS);
	}
	finish();
	self->model = load("p-*");
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(1 + i % 2,
			  model_recording(self->model, i)->notes->len);
}

TEST_F(sinks, a_lasting_fault_is_in_every_later_file)
{
	begin(&sink_series);
	for (int i = 0; i < 4; i++) {
		replay.stats.threads_missed = i >= 1;
		replay.counts.failures = i >= 2;
		run(WINDOW_TICKS);
	}
	finish();
	self->model = load("p-*");
	for (int i = 0; i < 4; i++)
		EXPECT_EQ(1 + MIN(i, 2),
			  model_recording(self->model, i)->notes->len);
}

TEST_F(sinks, jit_names_and_warnings_that_come_after_the_cut_reach_their_file)
{
	pid_t runtime;

	if (!move_to_private_tmp(self))
		SKIP(return, NEEDS);
	runtime = spawn_runtime();
	begin(&sink_series);
	for (int file = 0; file < 3; file++) {
		uint64_t fence;

		while ((replay.elapsed + TICK) % WINDOW)
			tick();
		add_compiled_sample(runtime);
		tick();
		fence = jit_symbols_fence(pipeline.jit);
		while (!jit_symbols_passed(pipeline.jit, fence))
			hear_helpers();
	}
	finish();
	self->model = load("p-*");
	ASSERT_EQ(3, self->model->samples->len);
	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(i, model_sample(self->model, i)->attr->recording);
		EXPECT_STREQ("compiled", leaf_of(self->model, i));
		EXPECT_GE(notes_with(self->model, i, "1 of 2 lines"), 1);
	}
}

TEST_F(sinks, max_files_removes_only_the_oldest_of_this_series)
{
	/* It has the name that the first file would get. */
	const char *other = "p-19700101T000000.000Z";

	ASSERT_TRUE(g_file_set_contents(other, "", -1, NULL));
	config.max_files = 3;
	begin(&sink_series);
	run(10 * WINDOW_TICKS + 1);
	finish();
	ASSERT_EQ(0, unlink(other));
	self->model = load("p-*");
	EXPECT_EQ(3, self->model->recordings->len);
	EXPECT_TRUE(holds_ticks(self->model, 8 * WINDOW_TICKS));
}

TEST_F(sinks, max_size_ends_a_file_early_and_not_the_series)
{
	config.max_size = KIB;
	begin(&sink_series);
	run(WINDOW_TICKS - 1);
	finish();
	self->model = load("p-*");
	EXPECT_GT(self->model->recordings->len, 1);
	EXPECT_TRUE(holds_ticks(self->model, 0));
}

TEST_F(sinks, the_program_gets_each_file_complete_and_its_failures_show)
{
	set_program("cat \"$1\" >>all; echo first; echo last >&2; exit 3");
	begin(&sink_series);
	run(3 * WINDOW_TICKS + 1);
	finish();
	self->model = load("all");
	EXPECT_TRUE(holds_ticks(self->model, 0));
	EXPECT_EQ(0, self->model->warnings->len);
	EXPECT_EQ(4, problems_with("status 3: last"));
}

TEST_F(sinks, a_program_that_hangs_holds_up_neither_recording_nor_removal)
{
	set_program(
		"[ -e released ] || { : >began; read -r line <gate; }; cat \"$1\" >>all");
	ASSERT_EQ(0, mkfifo("gate", 0600));
	config.max_files = 2;
	begin(&sink_series);
	run(WINDOW_TICKS);
	await_file("began");
	run(4 * WINDOW_TICKS + 1);
	while (problems_with("before its turn") < 3) {
		hear_helpers();
		ASSERT_TRUE(sink.kind->tick(&sink, NULL));
	}
	ASSERT_TRUE(g_file_set_contents("released", "", -1, NULL));
	close(open("gate", O_WRONLY));
	finish();
	self->model = load("all");
	EXPECT_EQ(3, self->model->recordings->len);
	EXPECT_EQ(2, count_files("p-*"));
}

static gboolean release_program(void *context)
{
	g_assert(g_file_set_contents("released", "", -1, NULL));
	return G_SOURCE_REMOVE;
}

TEST_F(sinks, the_recorder_gets_turns_while_the_stop_waits_for_the_program)
{
	set_program(
		"until [ -e released ] || [ ! -e \"$1\" ]; do sleep 0.1; done");
	begin(&sink_series);
	run(1);
	g_idle_add(release_program, NULL);
	finish();
	EXPECT_EQ(1, count_files("released"));
	EXPECT_EQ(0, problems_with(""));
}

TEST_F(sinks, a_snapshot_warns_of_hits_that_are_in_no_sample_yet)
{
	begin(&sink_flight);
	capture.type_of[0] = SPROF_SOURCE_TRACEPOINT;
	g_array_append_vals(capture.events, &(struct event){ .name = "a:b" },
			    1);
	for (int owed = 0; owed <= 999; owed += 999) {
		replay.counts.owed = owed;
		for (int i = 0; i < 2 * WINDOW_TICKS; i++)
			tick();
		g_clear_pointer(&self->model, model_destroy);
		self->model = take_snapshot();
		EXPECT_EQ(!!owed, notes_with(self->model, 0, "can be off"));
	}
}

TEST_F(sinks, a_snapshot_at_any_moment_has_the_window_and_little_more)
{
	begin(&sink_flight);
	for (int i = 1; i < 4 * WINDOW_TICKS; i++) {
		struct model *model;
		uint64_t duration;

		run(1);
		model = take_snapshot();
		duration = model_recording(model, 0)->duration;
		EXPECT_EQ(1, model->recordings->len);
		EXPECT_GE(duration, MIN(replay.elapsed, WINDOW));
		EXPECT_LE(duration, WINDOW + WINDOW / 4);
		EXPECT_TRUE(
			holds_ticks(model, (replay.elapsed - duration) / TICK));
		EXPECT_EQ(model->samples->len, taken_in(model, 0));
		EXPECT_EQ(0, model->warnings->len);
		model_destroy(model);
	}
}

TEST_F(sinks, the_end_saves_the_window_with_only_its_part_of_a_wait)
{
	begin(&sink_flight);
	run(5 * WINDOW_TICKS - 1);
	add_wait(3 * WINDOW);
	run(1);
	EXPECT_EQ(0, count_files("*") + count_files(".profile*"));
	finish();
	self->model = load("p");
	EXPECT_EQ(WINDOW, model_recording(self->model, 0)->duration);
	EXPECT_EQ(WINDOW_TICKS, weight_in(self->model, PROF_STATE_RUNNING));
	EXPECT_EQ(WINDOW - TICK / 2,
		  weight_in(self->model, PROF_STATE_BLOCKED));
	sink_close(&sink);
}

TEST_F(sinks, a_snapshot_waits_for_held_samples_and_its_window_does_not_move)
{
	bool saved = false;

	begin(&sink_flight);
	run(2 * WINDOW_TICKS - 1);
	add_held_sample();
	run(1);
	ASSERT_TRUE(flight_snapshot(&sink, save, &saved, NULL));
	run(WINDOW_TICKS);
	ASSERT_FALSE(saved);
	add_maps();
	deliver();
	ASSERT_TRUE(saved);
	self->model = load("snapshot");
	EXPECT_EQ(WINDOW, model_recording(self->model, 0)->duration);
	EXPECT_EQ(WINDOW_TICKS + 1, self->model->samples->len);
	EXPECT_STREQ("f9", leaf_of(self->model, 0));
}

TEST_F(sinks, a_snapshot_has_jit_names_whose_first_mention_has_gone)
{
	pid_t runtime;

	if (!move_to_private_tmp(self))
		SKIP(return, NEEDS);
	runtime = spawn_runtime();
	begin(&sink_flight);
	for (int round = 0; round < 2; round++) {
		for (int i = 0; i < 2 * WINDOW_TICKS; i++)
			tick();
		add_compiled_sample(runtime);
		tick();
		g_clear_pointer(&self->model, model_destroy);
		self->model = take_snapshot();
		ASSERT_EQ(1, self->model->samples->len);
		EXPECT_STREQ("compiled", leaf_of(self->model, 0));
		EXPECT_EQ(1, notes_with(self->model, 0, "1 of 2 lines"));
	}
}

/* The heap, and the files that are open. */
static size_t memory_in_use(void)
{
	size_t bytes = heap_in_use();
	struct stat status;

	for (int fd = STDERR_FILENO + 1; fd < 1024; fd++)
		if (!fstat(fd, &status) && !status.st_nlink)
			bytes += status.st_size;
	return bytes;
}

/* Every sample is of a new process. Returns the peak of memory. */
static size_t churn(unsigned int windows)
{
	size_t peak = 0;

	for (int i = 0; i < windows * WINDOW_TICKS; i++) {
		for (int j = 0; j < 1000; j++) {
			struct sprof_sample *sample = add_sample(1 + j);

			sample->pid = sample->tid = replay.counts.taken;
			sample->born =
				(replay.counts.taken * replay.counts.taken) *
				0x9e3779b97f4a7c15;
		}
		tick();
		peak = MAX(peak, memory_in_use());
	}
	return peak;
}

static double growth(void)
{
	size_t first = churn(2), later = churn(20);

	printf("# peak of %zu kB, and then %zu kB\n", first / 1000,
	       later / 1000);
	return (double)later / first;
}

TEST_F(sinks, flight_recorder_is_flat_over_twenty_windows_of_new_processes)
{
	begin(&sink_flight);
	EXPECT_TRUE(growth() < 1.05);
}

TEST_F(sinks, series_is_flat_over_twenty_windows_of_new_processes)
{
	config.max_files = 2;
	begin(&sink_series);
	EXPECT_TRUE(growth() < 1.05);
	finish();
	EXPECT_EQ(2, count_files("p-*"));
}

TEST_F(sinks, max_size_bounds_what_is_kept_and_the_snapshot_says_so)
{
	json_auto_t *status = NULL;

	config.max_size = 40 * KIB;
	begin(&sink_flight);
	churn(2);
	status = report();
	EXPECT_LE(json_integer_value(json_object_get(status, "bytes")),
		  config.max_size);
	self->model = take_snapshot();
	EXPECT_GT(self->model->samples->len, 0);
	ASSERT_EQ(1, self->model->warnings->len);
	EXPECT_TRUE(strstr(self->model->warnings->pdata[0], "--max-size"));
}

TEST_HARNESS_MAIN
