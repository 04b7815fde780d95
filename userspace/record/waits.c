// SPDX-License-Identifier: GPL-2.0
#include "record/waits.h"

#include "record/cause.h"

/* A cause shows within the innermost frames. */
#define MAX_CLUES 64

static uint32_t clue_at(struct waits *waits, uint64_t address, uint64_t time)
{
	uint32_t clue = GPOINTER_TO_UINT(
		g_hash_table_lookup(waits->clues, (void *)address));
	struct kernel_function function;

	if (clue)
		return clue;
	clue = cause_clue(
		kernel_find(waits->kernel, address - 1, time, &function) ?
			function.name :
			"");
	g_hash_table_insert(waits->clues, (void *)address,
			    GUINT_TO_POINTER(clue));
	return clue;
}

static struct clues read_clues(struct waits *waits, const __u64 *frames,
			       unsigned int count, uint64_t time,
			       uint32_t buffer[MAX_CLUES])
{
	count = MIN(count, MAX_CLUES);
	for (unsigned int i = 0; i < count; i++)
		buffer[i] = clue_at(waits, frames[i], time);
	return (struct clues){ buffer, count };
}

static uint32_t waker_row(struct waits *waits, const struct sprof_waker *waker)
{
	struct sprof_sample who = { .born = waker->born,
				    .pid = waker->pid,
				    .tid = waker->tid };

	memcpy(who.comm, waker->comm, sizeof(who.comm));
	memcpy(who.process, waker->process, sizeof(who.process));
	return dictionary_thread(waits->dictionary, &who);
}

static void write_blocked(struct waits *waits, const struct sprof_wait *wait,
			  struct prof_sample row)
{
	const struct sprof_sample *sample = &wait->sample;
	uint32_t own[MAX_CLUES], other[MAX_CLUES];
	struct clues waiter = read_clues(waits, sample_frames(sample),
					 sample->nr_kernel, wait->began, own);
	struct clues waker = read_clues(waits, wait->waker.kernel,
					wait->waker.nr_kernel, wait->woken,
					other);

	row.time -= MIN(row.time, sample->time - wait->woken);
	row.span = wait->woken - wait->began;
	row.weight = wait->blocked_weight;
	row.state = PROF_STATE_BLOCKED;
	row.cause = cause_of_wait(waiter, waker, wait->flags & SPROF_WAIT_IO);
	if (cause_is_thread(wait->waker.flags, waker))
		row.waker = waker_row(waits, &wait->waker);
	else if (wait->waker.flags)
		row.flags |= PROF_SAMPLE_WOKEN_BY_IRQ;
	prof_add_sample(waits->writer, &row);
}

static void write_runnable(struct waits *waits, const struct sprof_wait *wait,
			   struct prof_sample row)
{
	row.span = wait->sample.time - wait->woken;
	row.weight = wait->sample.weight - wait->blocked_weight;
	row.state = PROF_STATE_RUNNABLE;
	row.cause = PROF_CAUSE_RUNQUEUE;
	prof_add_sample(waits->writer, &row);
}

void waits_write(struct waits *waits, const struct sprof_wait *wait,
		 const struct prof_sample *row)
{
	if (wait->blocked_weight)
		write_blocked(waits, wait, *row);
	if (wait->sample.weight > wait->blocked_weight)
		write_runnable(waits, wait, *row);
}

void waits_forget_kernel(struct waits *waits)
{
	g_hash_table_remove_all(waits->clues);
}

void waits_init(struct waits *waits, struct prof_writer *writer,
		struct dictionary *dictionary, struct kernel *kernel)
{
	*waits = (struct waits){ writer, dictionary, kernel,
				 g_hash_table_new(NULL, NULL) };
}

void waits_deinit(struct waits *waits)
{
	g_hash_table_destroy(waits->clues);
}
