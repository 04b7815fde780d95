// SPDX-License-Identifier: GPL-2.0
/*
 * A thread that waits with a timeout, in a loop, waits for whatever finally wakes it.
 * A heartbeat and an idle event loop have the same shape, but their timeouts are
 * what they wait for. Where in doubt, a timeout stays a timeout.
 *
 * Likewise, a thread that collects one child or thread after another waits for the last.
 */
#include "load/passes.h"
#include "model/series.h"
#include "model/waits.h"

/* A thread that runs for over one part in this many of a timeout has work to do. */
#define WORK_PARTS 20

#define HOW_IT_ENDED                                      \
	(PROF_SAMPLE_WOKEN_BY_IRQ | PROF_SAMPLE_TIMEOUT | \
	 PROF_SAMPLE_WAKER_EXITED)

/* One thread in one series of recordings. */
struct history {
	struct model *model;
	GPtrArray *steps; /* its samples, and the waits that it ended, by time */
	GArray *created; /* uint64_t: when it made threads or processes */
	uint32_t identity;
	const struct model_sample *last_wait;
};

static uint32_t identity_of(const struct model *model, uint32_t row)
{
	return model_thread(model, row)->identity;
}

static void *key_of(const struct model *model, uint32_t recording, uint32_t row)
{
	return GSIZE_TO_POINTER(
		(size_t)model_recording(model, recording)->leader *
			model->threads->len +
		identity_of(model, row));
}

/* An older recorder did not tell a timer from another interrupt. */
static bool is_timeout(const struct model *model,
		       const struct model_sample *wait)
{
	if (wait->cause == PROF_CAUSE_SLEEP)
		return false;
	if (wait_timed_out(wait))
		return true;
	return !model_recording(model, wait->attr->recording)->ticks.period &&
	       wait->flags & PROF_SAMPLE_WOKEN_BY_IRQ &&
	       (wait->cause == PROF_CAUSE_POLL ||
		wait->cause == PROF_CAUSE_LOCK);
}

/* Stacks of two segments have different numbers. */
static bool same_place(const struct model *model, const struct model_sample *a,
		       const struct model_sample *b)
{
	uint32_t x = wait_user_stack(model, a->stack);
	uint32_t y = wait_user_stack(model, b->stack);

	if (!x || !y || model_leaf(model, x) != model_leaf(model, y))
		return false;
	do {
		x = model_stack(model, x)->parent;
		y = model_stack(model, y)->parent;
	} while (x != y &&
		 model_stack(model, x)->frame == model_stack(model, y)->frame);
	return x == y;
}

static bool is_own(const struct history *history,
		   const struct model_sample *step)
{
	return identity_of(history->model, step->attr->thread) ==
	       history->identity;
}

/*
 * Collects the timeouts that lead up to step @end, but none from before @since. They stop
 * where the thread did something else: it worked, waited elsewhere, or woke another
 * thread. Returns the wait that it ended just before them, if any.
 */
static const struct model_sample *collect(const struct history *history,
					  size_t end, uint64_t since,
					  GPtrArray *tries)
{
	const struct model_sample *last = history->steps->pdata[end];
	const struct model *model = history->model;
	uint64_t ran = 0;

	while (end--) {
		struct model_sample *step = history->steps->pdata[end];

		if (!is_own(history, step))
			return step;
		if (step->state == PROF_STATE_RUNNING)
			ran += step->weight;
		if (step->state != PROF_STATE_BLOCKED)
			continue;
		if (!is_timeout(model, step) || step->time < since ||
		    ran > step->attr->span / WORK_PARTS ||
		    !same_place(model, step, last))
			break;
		g_ptr_array_add(tries, step);
		ran = 0;
	}
	return NULL;
}

/* A heartbeat or an event loop is still at @wait's place when it is stopped. */
static bool is_home(const struct history *history,
		    const struct model_sample *wait)
{
	const struct model_sample *last = history->last_wait;
	const struct model *model = history->model;
	const struct model_thread *self =
		model_thread(model, wait->attr->thread);

	if (last->cause == PROF_CAUSE_NETWORK &&
	    model_waker_of(last) != MODEL_WAKER_NOBODY)
		return false;
	if (self->tid == self->pid &&
	    model_thread(model, last->attr->waker)->process_id ==
		    self->process_id)
		return false;
	return same_place(model, wait, last);
}

/* Whether the thread wanted @wait's wake-up all through the @count timeouts before it. */
static bool was_awaited(const struct history *history,
			const struct model_sample *wait,
			const struct model_sample *request, size_t count)
{
	const struct model *model = history->model;
	const struct model_thread *self =
		model_thread(model, wait->attr->thread);
	const struct model_thread *waker =
		model_thread(model, wait->attr->waker);
	const char *call = wait_system_call(model, wait->stack);

	if (wait_is_lock(wait) || wait_is_join(wait))
		return true;
	if (request && waker->process_id != self->process_id &&
	    waker->process_id ==
		    model_thread(model, request->attr->thread)->process_id)
		return true;
	if (is_home(history, wait))
		return false;
	/* A client is younger than its server. */
	if (wait->cause == PROF_CAUSE_NETWORK && waker->born > self->born)
		return false;
	/* Event loops use epoll. So does PostgreSQL, whose alarm rings once. */
	return count == 1 || !call || !g_str_has_prefix(call, "epoll");
}

static void inherit(struct model *model, struct model_sample *try,
		    const struct model_sample *last)
{
	try->cause = last->cause;
	try->kind = last->kind;
	model_own_attr(model, try)->waker = last->attr->waker;
	try->flags = (try->flags & ~HOW_IT_ENDED) |
		     (last->flags & HOW_IT_ENDED);
	try->retried = true;
	g_hash_table_insert(model->last_tries,
			    GSIZE_TO_POINTER(try - model_sample(model, 0)),
			    GSIZE_TO_POINTER(last - model_sample(model, 0)));
}

static int by_value(const void *a, const void *b)
{
	return smaller_first(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The intervals that are asked about must go back in time. */
static bool created_between(struct history *history, uint64_t from,
			    uint64_t until)
{
	GArray *times = history->created;

	while (times->len &&
	       g_array_index(times, uint64_t, times->len - 1) > until)
		times->len--;
	return times->len &&
	       g_array_index(times, uint64_t, times->len - 1) >= from;
}

static bool is_collecting(const struct model_sample *wait)
{
	return wait->state == PROF_STATE_BLOCKED && wait->attr->waker &&
	       wait_is_join(wait);
}

/*
 * Going back from the end, hands each such wait to the next one, unless the thread did
 * something in between: it worked, or created or woke another.
 */
static void join_collections(struct history *history, GHashTable *births)
{
	const struct model_sample *last = NULL;
	struct model *model = history->model;
	uint64_t ran = 0, next_began = 0;

	for (size_t i = history->steps->len; i--;) {
		struct model_sample *step = history->steps->pdata[i];
		const struct prof_birth *birth;

		if (is_own(history, step) &&
		    step->state != PROF_STATE_BLOCKED) {
			ran += step->state == PROF_STATE_RUNNING ?
				       step->weight :
				       0;
			continue;
		}
		if (!is_own(history, step) || !is_collecting(step) ||
		    step->retried) {
			last = NULL;
			continue;
		}
		birth = last ? g_hash_table_lookup(births,
						   key_of(model,
							  last->attr->recording,
							  last->attr->waker)) :
			       NULL;
		if (birth && birth->time < model_since(step) &&
		    ran <= step->attr->span / WORK_PARTS &&
		    !created_between(history, step->time, next_began))
			inherit(model, step, last);
		else
			last = step;
		next_began = model_since(step);
		ran = 0;
	}
}

static bool is_wake_up(const struct history *history,
		       const struct model_sample *step)
{
	return is_own(history, step) && step->state == PROF_STATE_BLOCKED &&
	       step->cause != PROF_CAUSE_SLEEP && model_knows_waker(step) &&
	       !is_timeout(history->model, step);
}

static void join_history(struct history *history, GHashTable *births)
{
	g_autoptr(GPtrArray) tries = g_ptr_array_new();
	struct model *model = history->model;

	g_ptr_array_sort(history->steps, series_earlier_first);
	for_each_pointer(const struct model_sample, step, history->steps)
		if (is_own(history, step) && step->state == PROF_STATE_BLOCKED)
			history->last_wait = step;

	for (size_t i = 0; i < history->steps->len; i++) {
		const struct model_sample *wait = history->steps->pdata[i];
		const struct model_sample *request;
		const struct prof_birth *birth;

		if (!is_wake_up(history, wait))
			continue;
		birth = g_hash_table_lookup(births,
					    key_of(model, wait->attr->recording,
						   wait->attr->waker));
		g_ptr_array_set_size(tries, 0);
		request = collect(history, i, birth ? birth->time : 0, tries);
		if (tries->len &&
		    was_awaited(history, wait, request, tries->len))
			for_each_pointer(struct model_sample, try, tries)
				inherit(model, try, wait);
	}
	g_array_sort(history->created, by_value);
	join_collections(history, births);
}

static void free_history(void *data)
{
	g_ptr_array_unref(((struct history *)data)->steps);
	g_array_unref(((struct history *)data)->created);
	g_free(data);
}

/* Only the threads that had a timeout, or collected another, get a history. */
static GHashTable *begin_histories(struct model *model)
{
	GHashTable *histories =
		g_hash_table_new_full(NULL, NULL, NULL, free_history);

	for_each_sample(wait, model) {
		struct history *history;
		void *key;

		if (!is_timeout(model, wait) && !is_collecting(wait))
			continue;
		key = key_of(model, wait->attr->recording, wait->attr->thread);
		if (g_hash_table_contains(histories, key))
			continue;
		history = g_new(struct history, 1);
		*history = (struct history){
			.model = model,
			.steps = g_ptr_array_new(),
			.created = array_of(uint64_t),
			.identity = identity_of(model, wait->attr->thread),
		};
		g_hash_table_insert(histories, key, history);
	}
	return histories;
}

static void add_step(GHashTable *histories, const struct model *model,
		     struct model_sample *step, uint32_t row)
{
	struct history *history = g_hash_table_lookup(
		histories, key_of(model, step->attr->recording, row));

	if (history)
		g_ptr_array_add(history->steps, step);
}

static void add_birth(GHashTable *histories, GHashTable *births,
		      const struct model *model, uint32_t recording,
		      struct prof_birth *birth)
{
	struct history *creator = g_hash_table_lookup(
		histories, key_of(model, recording, birth->creator));

	g_hash_table_insert(births, key_of(model, recording, birth->thread),
			    birth);
	if (creator)
		g_array_append_val(creator->created, birth->time);
}

void join_retries(struct model *model)
{
	g_autoptr(GHashTable) histories = begin_histories(model);
	g_autoptr(GHashTable) births = g_hash_table_new(NULL, NULL);
	g_autoptr(GList) all = g_hash_table_get_values(histories);

	if (!all)
		return;
	for (uint32_t i = 0; i < model->recordings->len; i++)
		for_each_item(struct prof_birth, birth,
			      model_recording(model, i)->births)
			add_birth(histories, births, model, i, birth);
	for_each_sample(sample, model) {
		if (!model_event(model, sample->attr->event)->timed)
			continue;
		add_step(histories, model, sample, sample->attr->thread);
		/* A kernel thread is woken for as little as a progress meter. */
		if (sample->attr->waker && sample->end != PROF_END_NONE &&
		    identity_of(model, sample->attr->waker) !=
			    identity_of(model, sample->attr->thread))
			add_step(histories, model, sample, sample->attr->waker);
	}
	for (GList *at = all; at; at = at->next)
		join_history(at->data, births);
}
