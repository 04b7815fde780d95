// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the threads whose waits would only dilute the shares of the others. The web
 * page applies these rules to each selection, so change html/assets/idle.js with them.
 */
#include "analysis/activity.h"

/* An idle thread spends less than these shares of its time... */
#define IDLE_BUSY_PERCENT 1 /* ...on a CPU, or wanting one */
#define IDLE_WORK_PERCENT 10 /* ...in waits that are part of some work */

/* A spare worker may be busier, if another thread runs this many times as long... */
#define SPARE_RATIO 10
#define SPARE_WAIT_PERCENT \
	80 /* ...and it waits for work for this share of its time */

/* A wait is short if it takes under one part in this many of its thread's time. */
#define SHORT_WAITS 10

/* A waker holds a thread up if it ends waits that are this share of its time. */
#define CHAIN_PERCENT 10

/* A whole wait for a peer, where one for a connection is not. */
bool activity_is_exchange(const struct model *model,
			  const struct model_sample *wait)
{
	const char *call;

	if (model_waker_of(wait) == MODEL_WAKER_NOBODY ||
	    wait->flags & PROF_SAMPLE_CONTINUED || !model_since(wait))
		return false;
	call = wait_system_call(model, wait->stack);
	return !call || !g_str_has_prefix(call, "accept");
}

/* A thread that a disk, a peer or a lock holds up hardly runs, but is not idle. */
static bool is_work(const struct model *model, const struct model_sample *wait,
		    uint64_t total)
{
	bool brief = wait->attr->span < total / SHORT_WAITS;

	if (activity_is_held_up(wait))
		return true;
	if (wait->cause == PROF_CAUSE_NETWORK)
		return brief || activity_is_exchange(model, wait);
	return brief && wait->attr->waker && !wait_is_join(wait);
}

bool activity_leads_command(const struct model *model,
			    const struct activity_thread *thread)
{
	const struct pick *pick = thread->picks->pdata[0];
	const struct model_recording *recording =
		model_recording(model, pick->sample->attr->recording);

	return recording->of_command &&
	       thread->id.tid == recording->command_pid;
}

static uint64_t waited(const struct activity_time *time, enum prof_cause cause)
{
	return time->by_cause[ACTIVITY_WAIT(cause)];
}

static uint64_t joined(const struct activity_time *time)
{
	return waited(time, PROF_CAUSE_CHILD) +
	       time->by_cause[ACTIVITY_KIND(WAIT_JOIN)];
}

/* @busiest is the longest time that any thread of its process ran. */
static bool is_spare(const struct activity_time *time, uint64_t busiest)
{
	uint64_t parked = time->by_cause[ACTIVITY_KIND(WAIT_CONDITION)] +
			  time->by_cause[ACTIVITY_KIND(WAIT_FUTEX)] +
			  joined(time) + waited(time, PROF_CAUSE_POLL);

	if (percent_of(joined(time), time->total) >= SPARE_WAIT_PERCENT)
		return true;
	return activity_running(time) < busiest / SPARE_RATIO &&
	       percent_of(parked, time->total) >= SPARE_WAIT_PERCENT;
}

static bool is_idle(const struct activity *activity,
		    const struct activity_thread *thread, uint64_t busiest)
{
	const struct model *model = activity->selection->model;
	const struct activity_time *time = &thread->time;
	uint64_t busy = activity_running(time) +
			waited(time, PROF_CAUSE_RUNQUEUE) +
			waited(time, PROF_CAUSE_THROTTLED);
	uint64_t work = 0;

	if (thread->stuck ||
	    (percent_of(busy, time->total) >= IDLE_BUSY_PERCENT &&
	     !is_spare(time, busiest)))
		return false;
	if (activity_leads_command(model, thread) &&
	    waited(time, PROF_CAUSE_NETWORK) > time->total / 2)
		return false;

	for_each_pointer(const struct pick, pick, thread->picks) {
		if (activity_is_stall(activity, pick))
			return false;
		if (is_work(model, pick->sample, time->total))
			work += pick->weight;
	}
	return percent_of(work, time->total) < IDLE_WORK_PERCENT;
}

static void mark_idle(const struct activity *activity, GPtrArray *threads)
{
	g_autofree uint64_t *busiest =
		g_new0(uint64_t, activity->selection->model->nr_processes + 1);

	for_each_pointer(const struct activity_thread, thread, threads)
		busiest[thread->id.process_id] =
			MAX(busiest[thread->id.process_id],
			    activity_running(&thread->time));
	for_each_pointer(struct activity_thread, thread, threads)
		thread->idle = is_idle(activity, thread,
				       busiest[thread->id.process_id]);
}

/* Adds the threads that held @thread up to @queue, unless they were @seen. */
static void follow_wakers(const struct activity *activity,
			  const struct activity_thread *thread, uint64_t *sums,
			  GHashTable *seen, GPtrArray *queue)
{
	uint64_t least = thread->time.total * CHAIN_PERCENT / 100;

	for_each_pointer(const struct pick, pick, thread->picks) {
		struct activity_thread *waker =
			activity_thread(activity, pick->sample->attr->waker);
		uint64_t *sum = &sums[waker - activity->threads];

		*sum += pick->weight;
		if (!waker->picks || waker->role || *sum < least)
			continue;
		/* A shell between a command and its steps explains nothing. */
		if (waker->idle &&
		    (!thread->idle ||
		     joined(&waker->time) < waker->time.total / 2)) {
			waker->idle = false;
			g_hash_table_remove(seen, waker);
		}
		if (g_hash_table_add(seen, waker))
			g_ptr_array_add(queue, waker);
	}
	for_each_pointer(const struct pick, pick, thread->picks)
		sums[activity_thread(activity, pick->sample->attr->waker) -
		     activity->threads] = 0;
}

/* Whoever holds up an active thread, or the command, is active too. */
static void keep_chains(const struct activity *activity, GPtrArray *threads)
{
	const struct model *model = activity->selection->model;
	g_autofree uint64_t *sums = g_new0(uint64_t, model->threads->len);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	for_each_pointer(struct activity_thread, thread, threads) {
		if (thread->role ||
		    (thread->idle && !activity_leads_command(model, thread)))
			continue;
		g_hash_table_add(seen, thread);
		g_ptr_array_add(queue, thread);
	}
	for (size_t i = 0; i < queue->len; i++)
		follow_wakers(activity, queue->pdata[i], sums, seen, queue);
}

static bool is_parked_helper(const struct activity_thread *thread)
{
	if (thread->id.tid == thread->id.pid)
		return false;

	for_each_pointer(const struct pick, pick, thread->picks)
		if (pick->weight > thread->time.total / 2)
			return true;
	return false;
}

/* Whether the active threads have at least half of the longest thread's time. */
static bool explains_enough(GPtrArray *threads)
{
	uint64_t active = 0, longest = 0;

	for_each_pointer(const struct activity_thread, thread, threads) {
		active += thread->idle ? 0 : thread->time.total;
		longest = MAX(longest, thread->time.total);
	}
	return active >= longest / 2;
}

void activity_find_idle(const struct activity *activity)
{
	GPtrArray *threads = activity->all;

	mark_idle(activity, threads);
	keep_chains(activity, threads);

	/* A machine may well be idle, but a program that only waits needs explaining. */
	if (activity->whole_system || explains_enough(threads))
		return;
	for_each_pointer(struct activity_thread, thread, threads)
		thread->idle &= is_parked_helper(thread);
	if (explains_enough(threads))
		return;
	for_each_pointer(struct activity_thread, thread, threads)
		thread->idle = false;
}
