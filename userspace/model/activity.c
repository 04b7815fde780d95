// SPDX-License-Identifier: GPL-2.0
#include "model/activity.h"

/* An idle thread spends less than these shares of its time... */
#define IDLE_BUSY_PERCENT 1 /* ...on a CPU, or wanting one */
#define IDLE_WORK_PERCENT 10 /* ...in waits that are part of some work */

/* A wait is short if a thread's time has room for this many. */
#define SHORT_WAITS 10

unsigned int activity_cause_of(const struct model_sample *sample)
{
	if (sample->cause)
		return ACTIVITY_WAIT(sample->cause);
	return sample->flags & PROF_SAMPLE_KERNEL ? ACTIVITY_KERNEL :
						    ACTIVITY_USER;
}

const char *activity_cause_name(unsigned int cause)
{
	if (cause > ACTIVITY_KERNEL)
		return model_cause_name(cause - ACTIVITY_KERNEL);
	return cause == ACTIVITY_USER ? "user" : "kernel";
}

void activity_add_time(struct activity_time *sum,
		       const struct activity_time *time)
{
	for (int cause = 0; cause < ACTIVITY_CAUSES; cause++)
		sum->by_cause[cause] += time->by_cause[cause];
	sum->total += time->total;
}

static uint64_t running(const struct activity_time *time)
{
	return time->by_cause[ACTIVITY_USER] + time->by_cause[ACTIVITY_KERNEL];
}

static void join_rows(struct activity *activity, const struct model *model)
{
	g_autoptr(GHashTable) known =
		g_hash_table_new(model_hash_thread, model_same_thread);

	activity->threads = g_new0(struct activity_thread, model->threads->len);
	activity->by_row =
		g_new0(struct activity_thread *, model->threads->len);
	for (size_t i = 1; i < model->threads->len; i++) {
		struct model_thread *row = model_thread(model, i);
		struct activity_thread *thread =
			g_hash_table_lookup(known, row) ?:
							  &activity->threads[i];

		g_hash_table_insert(known, row, thread);
		activity->by_row[i] = thread;
		thread->id = *row;
	}
}

/* Rows come in order of first sight, but a name may return, so time decides. */
static void name_threads(struct activity *activity, const struct model *model)
{
	g_autoptr(GHashTable) last =
		g_hash_table_new(model_hash_process, model_same_process);
	g_autofree uint64_t *times = g_new0(uint64_t, model->threads->len);
	struct activity_thread *threads = activity->threads;

	for (size_t i = 0; i < model->samples->len; i++) {
		const struct model_sample *sample = model_sample(model, i);
		struct activity_thread *thread =
			activity->by_row[sample->thread];

		if (sample->time >= times[thread - threads]) {
			times[thread - threads] = sample->time;
			thread->id = *model_thread(model, sample->thread);
		}
	}
	for (size_t i = 1; i < model->threads->len; i++) {
		struct activity_thread *thread = activity->by_row[i];
		struct activity_thread *other =
			g_hash_table_lookup(last, &thread->id);

		if (!other || times[thread - threads] > times[other - threads])
			g_hash_table_insert(last, &thread->id, thread);
	}
	for (size_t i = 1; i < model->threads->len; i++) {
		struct model_thread *id = &activity->by_row[i]->id;
		struct activity_thread *latest = g_hash_table_lookup(last, id);

		id->process = latest->id.process;
	}
}

/* Returns the threads that have picks. */
static GPtrArray *add_picks(struct activity *activity)
{
	const struct selection *selection = activity->selection;
	GPtrArray *threads = g_ptr_array_new();

	for (size_t i = 0; i < selection->count; i++) {
		struct pick *pick = &selection->picks[i];
		struct activity_thread *thread =
			activity->by_row[pick->sample->thread];

		if (!thread->picks) {
			thread->picks = g_ptr_array_new();
			g_ptr_array_add(threads, thread);
		}
		g_ptr_array_add(thread->picks, pick);
		thread->time.by_cause[activity_cause_of(pick->sample)] +=
			pick->weight;
		thread->time.total += pick->weight;
	}
	return threads;
}

/* A thread that a disk, a peer or a lock holds up hardly runs, but is not idle. */
static bool is_work(const struct model_sample *wait, uint64_t total)
{
	if (wait->cause == PROF_CAUSE_FILE || wait->cause == PROF_CAUSE_PAGING)
		return true;
	return wait->span < total / SHORT_WAITS &&
	       (wait->waker || wait->cause == PROF_CAUSE_NETWORK);
}

static bool is_idle(const struct activity_thread *thread)
{
	const struct activity_time *time = &thread->time;
	uint64_t busy = running(time) +
			time->by_cause[ACTIVITY_WAIT(PROF_CAUSE_RUNQUEUE)];
	uint64_t work = 0;

	if (percent_of(busy, time->total) >= IDLE_BUSY_PERCENT)
		return false;

	for (size_t i = 0; i < thread->picks->len; i++) {
		const struct pick *pick = thread->picks->pdata[i];

		work += is_work(pick->sample, time->total) ? pick->weight : 0;
	}
	return percent_of(work, time->total) < IDLE_WORK_PERCENT;
}

static bool is_parked_helper(const struct activity_thread *thread)
{
	if (!thread->idle || thread->id.tid == thread->id.pid)
		return false;

	for (size_t i = 0; i < thread->picks->len; i++)
		if (((struct pick *)thread->picks->pdata[i])->weight >
		    thread->time.total / 2)
			return true;
	return false;
}

static bool never(const struct activity_thread *thread)
{
	return false;
}

/* If the others leave most of the time unexplained, waiting was the story. */
static void find_idle(GPtrArray *threads)
{
	static bool (*const tests[])(const struct activity_thread *) = {
		is_idle, is_parked_helper, never
	};

	for (size_t test = 0; test < G_N_ELEMENTS(tests); test++) {
		uint64_t active = 0, longest = 0;

		for (size_t i = 0; i < threads->len; i++) {
			struct activity_thread *thread = threads->pdata[i];

			thread->idle = tests[test](thread);
			active += thread->idle ? 0 : thread->time.total;
			longest = MAX(longest, thread->time.total);
		}
		if (active >= longest / 2)
			return;
	}
}

static void free_process(void *data)
{
	struct activity_process *process = data;

	g_ptr_array_unref(process->members);
	g_ptr_array_unref(process->active);
	g_ptr_array_unref(process->idle);
	g_free(process);
}

static struct activity_process *add_process(struct activity *activity,
					    const char *name)
{
	struct activity_process *process = g_new(struct activity_process, 1);

	*process = (struct activity_process){
		.name = name,
		.members = g_ptr_array_new(),
		.active = g_ptr_array_new(),
		.idle = g_ptr_array_new(),
	};
	g_ptr_array_add(activity->processes, process);
	return process;
}

static void group_threads(struct activity *activity, GPtrArray *threads)
{
	g_autoptr(GHashTable) seen =
		g_hash_table_new(model_hash_process, model_same_process);
	g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);

	activity->processes = g_ptr_array_new_with_free_func(free_process);
	for (size_t i = 0; i < threads->len; i++) {
		struct activity_thread *thread = threads->pdata[i];
		const char *name = thread->id.process;
		struct activity_process *process =
			g_hash_table_lookup(by_name, name) ?:
				add_process(activity, name);

		g_hash_table_insert(by_name, (char *)name, process);
		if (g_hash_table_add(seen, &thread->id))
			g_ptr_array_add(process->members, &thread->id);
		g_ptr_array_add(thread->idle ? process->idle : process->active,
				thread);
		activity_add_time(thread->idle ? &process->idle_time :
						 &process->time,
				  &thread->time);
		if (!thread->idle)
			activity_add_time(&activity->time, &thread->time);
	}
}

static int longer_thread(const void *a, const void *b)
{
	const struct activity_thread *x = *(void **)a, *y = *(void **)b;

	return heavier_first(x->time.total, y->time.total);
}

static int longer_process(const void *a, const void *b)
{
	const struct activity_process *x = *(void **)a, *y = *(void **)b;

	return heavier_first(x->time.total, y->time.total);
}

struct activity *activity_create(const struct selection *selection)
{
	struct activity *activity = g_new0(struct activity, 1);
	g_autoptr(GPtrArray) threads = NULL;

	activity->selection = selection;
	join_rows(activity, selection->model);
	name_threads(activity, selection->model);
	threads = add_picks(activity);
	find_idle(threads);
	g_ptr_array_sort(threads, longer_thread);
	group_threads(activity, threads);
	g_ptr_array_sort(activity->processes, longer_process);
	return activity;
}

void activity_destroy(struct activity *activity)
{
	for (size_t i = 0; i < activity->selection->model->threads->len; i++)
		g_clear_pointer(&activity->threads[i].picks, g_ptr_array_unref);
	g_ptr_array_unref(activity->processes);
	g_free(activity->threads);
	g_free(activity->by_row);
	g_free(activity);
}

double activity_hidden_percent(const struct selection *selection)
{
	struct filter filter = *selection->filter;
	struct activity_time time;
	struct activity *activity;
	struct selection *wall;
	uint64_t waited;

	/* Some part of a whole machine is always waiting. */
	if (!selection->waits_left_out || selection->knows_idle)
		return 0;

	filter.wall = true;
	wall = selection_create(selection->model, &filter, NULL);
	if (!wall)
		return 0;
	activity = activity_create(wall);
	time = activity->time;
	activity_destroy(activity);
	selection_destroy(wall);

	/* To wait for a child that computes hides nothing. */
	waited = time.total - running(&time);
	if (running(&time) >= selection->duration / 2)
		waited -= time.by_cause[ACTIVITY_WAIT(PROF_CAUSE_CHILD)];
	return waited > running(&time) ?
		       percent_of(waited, waited + running(&time)) :
		       0;
}
