// SPDX-License-Identifier: GPL-2.0
/* Waits in progress, births and arguments, from replayed records to the loaded model. */
#include <fcntl.h>
#include <linux/futex.h>

#include "host/support/sink_files.h"
#include "model/series.h"

#define TID 7
#define WAKER 8

/* Kernel functions. */
enum {
	POLL = 1,
	TCP,
	HRTIMER,
	TIMER_WHEEL,
	EXIT,
	FUTEX
};

/* One thread's wait, as the module knows it. */
static struct {
	uint64_t began; /* 0 while it runs */
	bool listed;
} stuck;

static struct sprof_wait *add_record(uint64_t began, uint64_t woken,
				     uint64_t ended, uint32_t flags)
{
	struct sprof_wait *wait =
		replay_record(SPROF_RECORD_WAIT, sizeof(*wait), sizeof(__u64));

	wait->sample.pid = wait->sample.tid = TID;
	wait->sample.nr_kernel = 1;
	*(__u64 *)(wait + 1) = POLL * REPLAY_FUNCTION_BYTES + 1;
	wait->began = replay.stats.started + began;
	wait->woken = replay.stats.started + woken;
	wait->sample.time = replay.stats.started + ended;
	wait->flags = flags;
	if (!(flags & SPROF_WAIT_OPEN)) {
		wait->sample.weight = ended - began;
		wait->blocked_weight = woken - began;
	}
	return wait;
}

static void wake_from(struct sprof_wait *wait, uint32_t how,
		      unsigned int function)
{
	wait->waker.flags = how;
	wait->waker.pid = wait->waker.tid = WAKER;
	wait->waker.kernel[wait->waker.nr_kernel++] =
		function * REPLAY_FUNCTION_BYTES + 1;
}

static void list_stuck(uint64_t before)
{
	if (!stuck.began || stuck.began >= before || stuck.listed)
		return;
	stuck.listed = true;
	add_record(stuck.began, replay.elapsed + 1, replay.elapsed + 1,
		   SPROF_WAIT_OPEN);
}

static void begin_with_waits(const struct sink_kind *kind)
{
	static const char *const names[] = { NULL,
					     "do_poll",
					     "tcp_data_ready",
					     "hrtimer_wakeup",
					     "call_timer_fn",
					     "do_exit",
					     "futex_wait" };

	memcpy(replay.names, names, sizeof(names));
	begin(kind);
	capture.has_waits = true;
	capture.ticks.period = NS_PER_MS;
	replay.list_waits = list_stuck;
}

/* These two happen in the middle of the coming tick. */
static void block(void)
{
	stuck.began = replay.elapsed + TICK / 2;
	stuck.listed = false;
}

static void unblock(void)
{
	uint64_t now = replay.elapsed + TICK / 2;

	wake_from(add_record(stuck.began, now, now,
			     stuck.listed ? SPROF_WAIT_WAS_OPEN : 0),
		  SPROF_WAKER_THREAD, TCP);
	stuck.began = 0;
}

static uint64_t blocked_in(const char *pattern)
{
	struct model *model = load(pattern);
	uint64_t weight = weight_in(model, PROF_STATE_BLOCKED);

	model_destroy(model);
	return weight;
}

static uint64_t blocked_in_file(size_t number)
{
	uint64_t weight;
	glob_t found;

	g_assert(!glob("p-*", 0, NULL, &found) && number < found.gl_pathc);
	weight = blocked_in(found.gl_pathv[number]);
	globfree(&found);
	return weight;
}

/* The @n-th blocked wait, or NULL. */
static const struct model_sample *wait_in(const struct model *model, size_t n)
{
	for_each_item(struct model_sample, sample, model->samples)
		if (sample->state == PROF_STATE_BLOCKED && !n--)
			return sample;
	return NULL;
}

TEST_F(sinks, each_rotated_file_has_its_part_of_a_wait_and_the_series_has_one)
{
	const uint64_t length = 3 * WINDOW + TICK;
	const struct model_sample *wait;

	begin_with_waits(&sink_series);
	run(WINDOW_TICKS - 1);
	block();
	run(length / TICK);
	unblock();
	run(WINDOW_TICKS + 1);
	finish();
	EXPECT_EQ(TICK / 2, blocked_in_file(0));
	for (size_t i = 1; i <= 3; i++)
		EXPECT_EQ(WINDOW, blocked_in_file(i));
	EXPECT_EQ(TICK / 2, blocked_in_file(4));
	EXPECT_EQ(0, blocked_in_file(5));

	self->model = load("p-*");
	series_join(self->model);
	wait = wait_in(self->model, 0);
	EXPECT_EQ(NULL, wait_in(self->model, 1));
	EXPECT_EQ(length, wait->weight);
	EXPECT_EQ(WINDOW - TICK / 2, model_since(wait));
	EXPECT_EQ(PROF_CAUSE_NETWORK, (int)wait->cause);
	EXPECT_EQ(WAKER, model_thread(self->model, wait->attr->waker)->tid);
	EXPECT_EQ(0, wait->flags &
			     (PROF_SAMPLE_UNFINISHED | PROF_SAMPLE_CONTINUED));
}

/* The wait ends, and a sample is taken, between the cut and the listing. */
static void end_just_after(uint64_t before)
{
	if (before != WINDOW)
		return;
	add_record(WINDOW - 300, WINDOW + 100, WINDOW + 150, 0);
	add_sample(1);
}

TEST_F(sinks, what_comes_while_a_file_is_being_ended_goes_where_it_belongs)
{
	begin_with_waits(&sink_series);
	replay.list_waits = end_just_after;
	run(WINDOW_TICKS + 2);
	finish();
	EXPECT_EQ(300, blocked_in_file(0));
	EXPECT_EQ(100, blocked_in_file(1));
	self->model = load("p-*");
	EXPECT_EQ(50, weight_in(self->model, PROF_STATE_RUNNABLE));
	EXPECT_EQ(WINDOW_TICKS + 3, weight_in(self->model, PROF_STATE_RUNNING));
	for_each_item(struct model_sample, sample, self->model->samples)
		EXPECT_LE(sample->time,
			  model_recording(self->model, sample->attr->recording)
				  ->duration);
}

TEST_F(sinks, an_end_that_overtakes_its_listing_leaves_no_wait_open)
{
	begin_with_waits(&sink_series);
	run(2);
	add_record(10, 1000, 1500, SPROF_WAIT_WAS_OPEN);
	add_record(10, 500, 500, SPROF_WAIT_OPEN);
	add_record(10, 1000, 1200, SPROF_WAIT_OPEN);
	run(2 * WINDOW_TICKS);
	finish();
	self->model = load("p-*");
	EXPECT_EQ(990, weight_in(self->model, PROF_STATE_BLOCKED));
	EXPECT_EQ(500, weight_in(self->model, PROF_STATE_RUNNABLE));
}

TEST_F(sinks, a_listed_wait_that_ends_with_no_weight_is_over)
{
	struct sprof_wait *end;

	begin_with_waits(&sink_series);
	add_record(10, 20, 20, SPROF_WAIT_OPEN);
	end = add_record(10, 30, 40, SPROF_WAIT_WAS_OPEN);
	end->sample.weight = end->blocked_weight = 0;
	run(2);
	finish();
	self->model = load("p-*");
	EXPECT_EQ(NULL, wait_in(self->model, 0));
}

TEST_F(sinks, a_thread_that_is_woken_and_gets_no_cpu_is_runnable_in_later_files)
{
	begin_with_waits(&sink_series);
	add_record(10, 20, 20, SPROF_WAIT_OPEN);
	add_record(10, 50, 60, SPROF_WAIT_OPEN);
	run(2 * WINDOW_TICKS + 1);
	finish();
	self->model = load("p-*");
	EXPECT_EQ(40, weight_in(self->model, PROF_STATE_BLOCKED));
	EXPECT_EQ(replay.elapsed - 50,
		  weight_in(self->model, PROF_STATE_RUNNABLE));
}

TEST_F(sinks, every_snapshot_of_a_hang_has_it_once)
{
	begin_with_waits(&sink_flight);
	run(WINDOW_TICKS);
	block();
	run(3 * WINDOW_TICKS);
	EXPECT_FALSE(stuck.listed);
	for (int i = 0; i < 3; i++) {
		self->model = take_snapshot();
		EXPECT_EQ(model_recording(self->model, 0)->duration,
			  weight_in(self->model, PROF_STATE_BLOCKED));
		EXPECT_TRUE(wait_in(self->model, 0)->flags &
			    PROF_SAMPLE_UNFINISHED);
		g_clear_pointer(&self->model, model_destroy);
		run(1);
	}
	unblock();
	run(WINDOW_TICKS / 4 + 1);
	self->model = take_snapshot();
	EXPECT_EQ(model_recording(self->model, 0)->duration - WINDOW / 4 -
			  TICK / 2,
		  weight_in(self->model, PROF_STATE_BLOCKED));
	EXPECT_EQ(NULL, wait_in(self->model, 1));
}

TEST_F(sinks, a_file_that_was_never_finished_has_the_wait_up_to_its_end)
{
	begin_with_waits(&sink_file);
	block();
	run(3 * TICKS_PER_S);
	EXPECT_EQ(3 * NS_PER_S - TICK / 2, blocked_in("p"));
}

struct watch {
	uint64_t blocked;
	uint64_t while_stuck;
};

static bool watch_a_tick(void *context, struct model *model)
{
	struct watch *watch = context;

	if (model) {
		watch->blocked += weight_in(model, PROF_STATE_BLOCKED);
		g_array_set_size(model->samples, 0);
	}
	if (replay.elapsed == 4 * NS_PER_S) {
		watch->while_stuck = watch->blocked;
		unblock();
	}
	run(1);
	return replay.elapsed < 6 * NS_PER_S;
}

TEST_F(sinks, a_live_view_has_a_wait_while_it_lasts_and_counts_it_once)
{
	struct watch watch = {};

	begin_with_waits(&sink_file);
	block();
	ASSERT_TRUE(model_follow(open("p", O_RDONLY), "p", watch_a_tick, &watch,
				 NULL));
	EXPECT_EQ(4 * NS_PER_S - TICK / 2, watch.while_stuck);
	EXPECT_EQ(4 * NS_PER_S, watch.blocked);
}

TEST_F(sinks, a_wait_says_how_it_ended)
{
	static const struct {
		uint32_t how, inner, outer, op, value, want;
	} cases[] = {
		{ SPROF_WAKER_IRQ, HRTIMER,
		  .want = PROF_SAMPLE_WOKEN_BY_IRQ | PROF_SAMPLE_TIMEOUT },
		{ SPROF_WAKER_SOFTIRQ, POLL, TIMER_WHEEL,
		  .want = PROF_SAMPLE_WOKEN_BY_IRQ | PROF_SAMPLE_TIMEOUT },
		{ SPROF_WAKER_SOFTIRQ, TCP, TIMER_WHEEL,
		  .want = PROF_SAMPLE_WOKEN_BY_IRQ },
		{ SPROF_WAKER_THREAD, FUTEX, 0, FUTEX_WAIT_PRIVATE, 2,
		  PROF_SAMPLE_FUTEX_MUTEX },
		{ SPROF_WAKER_THREAD, FUTEX, 0, FUTEX_WAIT_BITSET_PRIVATE, 2,
		  0 },
		{ SPROF_WAKER_THREAD, FUTEX, 0, FUTEX_WAIT_BITSET, WAKER, 0 },
		{ SPROF_WAKER_THREAD, FUTEX, EXIT, FUTEX_WAIT_BITSET, WAKER,
		  PROF_SAMPLE_WAKER_EXITED | PROF_SAMPLE_FUTEX_JOIN },
	};

	begin_with_waits(&sink_file);
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct sprof_wait *wait =
			add_record(10 * i + 1, 10 * i + 5, 10 * i + 5,
				   cases[i].op ? SPROF_WAIT_FUTEX : 0);

		wake_from(wait, cases[i].how, cases[i].inner);
		wake_from(wait, cases[i].how, cases[i].outer);
		wait->futex_op = cases[i].op;
		wait->futex_value = cases[i].value;
	}
	run(1);
	self->model = load("p");
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		EXPECT_EQ(cases[i].want, wait_in(self->model, i)->flags);
}

static struct sprof_task task_of(uint32_t pid, const char *name)
{
	struct sprof_task task = { .pid = pid, .tid = pid };

	strcpy(task.comm, name);
	strcpy(task.process, name);
	return task;
}

static void add_fork(uint32_t creator, uint32_t child)
{
	struct sprof_fork_record *fork =
		replay_record(SPROF_RECORD_FORK, sizeof(*fork), 0);

	fork->time = replay.stats.started + child;
	fork->creator = task_of(creator, "make");
	fork->child = task_of(child, "make");
}

/* @line has a '|' for each NUL. */
static void add_args(uint32_t pid, const char *name, const char *line)
{
	struct sprof_args_record *args = replay_record(
		SPROF_RECORD_ARGS, sizeof(*args), strlen(line) / 8 * 8 + 8);

	args->task = task_of(pid, name);
	args->length = strlen(line);
	g_strdelimit(strcpy((char *)(args + 1), line), "|", 0);
}

static void sample_process(uint32_t pid, const char *name)
{
	struct sprof_sample *sample = add_sample(1);

	sample->pid = sample->tid = pid;
	g_strlcpy(sample->comm, name, sizeof(sample->comm));
	g_strlcpy(sample->process, name, sizeof(sample->process));
}

static const char *args_of(const struct model *model, size_t sample)
{
	return model_thread(model, model_sample(model, sample)->attr->thread)
		->args;
}

TEST_F(sinks, a_sampled_thread_has_its_creators_and_no_other_is_named)
{
	const struct prof_birth *births;

	begin_with_waits(&sink_file);
	add_fork(10, 11);
	add_fork(11, 12);
	add_fork(11, 13);
	sample_process(12, "perl");
	tick();
	self->model = load("p");
	ASSERT_EQ(2, model_recording(self->model, 0)->births->len);
	births = (void *)model_recording(self->model, 0)->births->data;
	for (uint32_t i = 0; i < 2; i++) {
		EXPECT_EQ(12 - i, births[i].time);
		EXPECT_EQ(12 - i,
			  model_thread(self->model, births[i].thread)->tid);
		EXPECT_EQ(11 - i,
			  model_thread(self->model, births[i].creator)->tid);
	}
}

TEST_F(sinks, arguments_belong_to_their_program_whenever_they_come)
{
	begin_with_waits(&sink_file);
	sample_process(10, "perl");
	add_args(10, "perl", "perl|-w|tools/gen.pl|");
	add_args(11, "cc1", "cc1|parse.c|");
	sample_process(11, "sh");
	sample_process(11, "cc1");
	tick();
	self->model = load("p");
	EXPECT_STREQ("gen.pl", args_of(self->model, 0));
	EXPECT_STREQ("", args_of(self->model, 1));
	EXPECT_STREQ("parse.c", args_of(self->model, 2));
}

TEST(only_a_plain_file_name_is_stored_unless_all_is_asked_for)
{
	static const char *const cases[][3] = {
		{ "cc1|-quiet|-include|config.h|-o|a.c|src/parse.c|", "parse.c",
		  "-quiet -include config.h -o a.c src/parse.c" },
		{ "psql|--password|hunter2.db|-f|q.sql|", "q.sql",
		  "--password hunter2.db -f q.sql" },
		{ "curl|https://me:secret@host/a.json|", "",
		  "https://me:secret@host/a.json" },
		{ "mysql|-psecret.txt|TOKEN=x.py|eyJh.eyJz.c2ln|", "",
		  "-psecret.txt TOKEN=x.py eyJh.eyJz.c2ln" },
		{ "sh|-c|login secret a.sh|", "", "-c login secret a.sh" },
		{ "perl|./self.pl|in.txt|", "in.txt", "./self.pl in.txt" },
		{ "cat|cut.c", "", "cut.c..." },
		{ "alone.py|", "", "" },
		{ "", "", "" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autofree char *line =
			g_strdelimit(g_strdup(cases[i][0]), "|", 0);

		for (int whole = 0; whole < 2; whole++) {
			g_autofree char *stored = arguments_to_store(
				line, strlen(cases[i][0]), "self.pl", whole);

			EXPECT_STREQ(cases[i][1 + whole], stored);
		}
	}
}

TEST_HARNESS_MAIN
