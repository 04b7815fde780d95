// SPDX-License-Identifier: GPL-2.0
#include "load/open_rows.h"

#include "base/units.h"

#define NO_END UINT64_MAX

/* A probe or an NMI can sample a thread in the switch with which its wait begins. */
#define SWITCH_NS NS_PER_S

struct open_row {
	struct model_sample row;
	struct sample_attr
		attr; /* the row's, as a live view clears the model's */
	uint64_t end; /* the earliest sign that the thread has moved on */
};

struct thread_rows {
	GArray *rows; /* struct open_row */
	uint64_t given; /* the time up to which the model has had the thread's wait */
};

static void free_thread(void *thread)
{
	g_array_unref(((struct thread_rows *)thread)->rows);
	g_free(thread);
}

void open_rows_init(struct open_rows *open)
{
	open->threads = g_hash_table_new_full(NULL, NULL, NULL, free_thread);
	open->ends = array_of(struct model_sample);
}

void open_rows_deinit(struct open_rows *open)
{
	g_hash_table_destroy(open->threads);
	g_array_unref(open->ends);
}

static void *key_of(const struct model *model,
		    const struct model_sample *sample)
{
	return GUINT_TO_POINTER(
		model_thread(model, sample->attr->thread)->identity);
}

bool open_rows_take(struct open_rows *open, const struct model *model,
		    const struct model_sample *sample)
{
	struct open_row row = { *sample, *sample->attr, NO_END };
	struct thread_rows *thread;

	if (sample->state == PROF_STATE_RUNNING)
		return false;
	if (!(sample->flags & PROF_SAMPLE_OPEN)) {
		if (!sample->weight)
			g_array_append_vals(open->ends, sample, 1);
		return !sample->weight;
	}
	thread = g_hash_table_lookup(open->threads, key_of(model, sample));
	if (!thread) {
		thread = g_new0(struct thread_rows, 1);
		thread->rows = array_of(struct open_row);
		g_hash_table_insert(open->threads, key_of(model, sample),
				    thread);
	}
	g_array_append_val(thread->rows, row);
	return true;
}

static struct open_row *row_at(const struct thread_rows *thread, size_t i)
{
	return &g_array_index(thread->rows, struct open_row, i);
}

/* A thread is blocked before it is runnable. */
static int by_time(const void *a, const void *b)
{
	const struct model_sample *x = a, *y = b;

	return smaller_first(x->time, y->time) ?:
		       smaller_first(y->state, x->state);
}

static void end_at_next_row(void *key, void *value, void *context)
{
	struct thread_rows *thread = value;

	g_array_sort(thread->rows, by_time);
	for (size_t i = 1; i < thread->rows->len; i++)
		row_at(thread, i - 1)->end = row_at(thread, i)->row.time;
}

/* How many of the rows are from @time or before. */
static size_t rows_up_to(const struct thread_rows *thread, uint64_t time)
{
	size_t low = 0, high = thread->rows->len;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (row_at(thread, middle)->row.time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void end_rows_at(struct thread_rows *thread,
			const struct model_sample *sample)
{
	uint64_t since = model_since(sample);
	size_t i = rows_up_to(thread, sample->time);

	if (i && sample->state == PROF_STATE_RUNNING &&
	    sample->time - row_at(thread, i - 1)->row.time < SWITCH_NS)
		return;
	while (i--) {
		struct open_row *open = row_at(thread, i);

		open->end = MIN(open->end, MAX(since, open->row.time));
		if (open->row.time < since)
			break;
	}
}

/* A live view has been given the start of this wait while it went on. */
static void drop_given(const struct model *model, struct model_sample *wait,
		       uint64_t given)
{
	uint64_t rest = wait->time - MIN(wait->time, given);

	if (!given || rest >= wait->attr->span)
		return;
	wait->weight =
		(unsigned __int128)wait->weight * rest / wait->attr->span;
	model_own_attr(model, wait)->span = rest;
	wait->flags |= PROF_SAMPLE_CONTINUED;
}

static void apply(struct open_rows *open, const struct model *model,
		  GArray *samples, size_t first)
{
	for (size_t i = first; i < samples->len; i++) {
		struct model_sample *sample =
			&g_array_index(samples, struct model_sample, i);
		struct thread_rows *thread = g_hash_table_lookup(
			open->threads, key_of(model, sample));

		if (!thread)
			continue;
		end_rows_at(thread, sample);
		drop_given(model, sample, thread->given);
	}
}

struct settling {
	struct model *model;
	uint64_t until;
};

static void add_wait(const struct settling *settling,
		     const struct open_row *open, uint64_t given)
{
	uint64_t from = MAX(open->row.time, given);
	struct model_sample wait = open->row;
	struct sample_attr attr = open->attr;

	wait.time = MIN(open->end, settling->until);
	if (wait.time <= from)
		return;
	wait.weight = attr.span = wait.time - from;
	wait.attr = attrs_add(settling->model->attrs, &attr);
	wait.flags &= ~PROF_SAMPLE_OPEN;
	if (from > open->row.time)
		wait.flags |= PROF_SAMPLE_CONTINUED;
	if (open->end >= settling->until)
		wait.flags |= PROF_SAMPLE_UNFINISHED;
	g_array_append_val(settling->model->samples, wait);
}

/* Keeps only a row that has no end yet. True if there is none. */
static gboolean add_waits(void *key, void *value, void *context)
{
	const struct settling *settling = context;
	struct thread_rows *thread = value;

	for_each_item(struct open_row, open, thread->rows)
		add_wait(settling, open, thread->given);
	thread->given = MAX(thread->given, settling->until);
	g_array_remove_range(thread->rows, 0, thread->rows->len - 1);
	return row_at(thread, 0)->end != NO_END;
}

void open_rows_settle(struct open_rows *open, struct model *model, size_t first,
		      uint64_t until)
{
	struct settling settling = { model, until };

	if (g_hash_table_size(open->threads)) {
		g_hash_table_foreach(open->threads, end_at_next_row, NULL);
		apply(open, model, model->samples, first);
		apply(open, model, open->ends, 0);
		g_hash_table_foreach_remove(open->threads, add_waits,
					    &settling);
	}
	g_array_set_size(open->ends, 0);
}
