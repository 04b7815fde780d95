// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/waits.h"

/* A cause shows within the innermost frames. */
#define MAX_FRAMES 64

static uint32_t class_at(struct waits *waits, uint64_t address, uint64_t time)
{
	struct kernel_address *known =
		kernel_look_up(waits->kernel, address - 1, time);

	if (!known->frame_class)
		known->frame_class =
			cause_frame_class(known->function.name ?: "");
	return known->frame_class;
}

static struct frame_classes classify(struct waits *waits, const __u64 *frames,
				     unsigned int count, uint64_t time,
				     uint32_t buffer[MAX_FRAMES])
{
	count = MIN(count, MAX_FRAMES);
	for (unsigned int i = 0; i < count; i++)
		buffer[i] = class_at(waits, frames[i], time);
	return (struct frame_classes){ buffer, count };
}

static uint32_t task_row(struct waits *waits, const struct sprof_task *task)
{
	struct sprof_sample who = { .born = task->born,
				    .pid = task->pid,
				    .tid = task->tid };

	memcpy(who.comm, task->comm, sizeof(who.comm));
	memcpy(who.process, task->process, sizeof(who.process));
	return dictionary_thread(waits->dictionary, &who);
}

static uint32_t waker_row(struct waits *waits, const struct sprof_waker *waker)
{
	struct sprof_task task;

	G_STATIC_ASSERT(offsetof(struct sprof_waker, flags) == sizeof(task));
	memcpy(&task, waker, sizeof(task));
	return task_row(waits, &task);
}

static void add_row(struct waits *waits, struct prof_sample row, bool continued)
{
	if (continued)
		row.flags |= PROF_SAMPLE_CONTINUED;
	if (row.flags & PROF_SAMPLE_OPEN) {
		row.time -= MIN(row.time, row.span);
		row.span = 0;
	}
	prof_add_sample(waits->writer, &row);
}

static void write_blocked(struct waits *waits, const struct sprof_wait *wait,
			  struct prof_sample row, uint64_t origin)
{
	const struct sprof_sample *sample = &wait->sample;
	uint32_t own[MAX_FRAMES], other[MAX_FRAMES];
	struct frame_classes waiter = classify(waits, sample_frames(sample),
					       sample->nr_kernel, wait->began,
					       own);
	struct frame_classes waker = classify(waits, wait->waker.kernel,
					      wait->waker.nr_kernel,
					      wait->woken, other);
	bool by_thread = cause_is_thread(wait->waker.flags, waker);

	row.time -= MIN(row.time, sample->time - wait->woken);
	row.span = wait->woken - wait->began;
	row.weight = wait->blocked_weight;
	row.state = PROF_STATE_BLOCKED;
	row.cause = cause_of_wait(waiter, waker, wait->flags & SPROF_WAIT_IO);
	if (!sample->nr_kernel && sample->end == SPROF_END_ABSENT)
		row.cause = PROF_CAUSE_UNKNOWN;
	if (wait->flags & SPROF_WAIT_GIL)
		row.flags |= PROF_SAMPLE_GIL;
	/* Nobody released the lock: most deadlocks end like this. */
	if (row.cause == PROF_CAUSE_LOCK && cause_is_signal(waker)) {
		row.flags |= PROF_SAMPLE_UNFINISHED;
	} else if (wait->waker.flags) {
		row.waker = by_thread ? waker_row(waits, &wait->waker) : 0;
		row.flags |= cause_ending(by_thread, waker);
	}
	if (wait->flags & SPROF_WAIT_UNFINISHED && wait->woken == sample->time)
		row.flags |= PROF_SAMPLE_UNFINISHED;
	row.flags |= cause_futex_hint(wait, row.flags);
	add_row(waits, row, wait->began == origin);
}

static void write_runnable(struct waits *waits, const struct sprof_wait *wait,
			   struct prof_sample row, uint64_t origin)
{
	row.span = wait->sample.time - wait->woken;
	row.weight = wait->sample.weight - wait->blocked_weight;
	row.state = PROF_STATE_RUNNABLE;
	row.cause = wait->flags & SPROF_WAIT_THROTTLED ? PROF_CAUSE_THROTTLED :
							 PROF_CAUSE_RUNQUEUE;
	if (wait->flags & SPROF_WAIT_UNFINISHED)
		row.flags |= PROF_SAMPLE_UNFINISHED;
	add_row(waits, row, wait->woken == origin);
}

/*
 * A wait for the GIL times out every few milliseconds, only to ask for it again. If another
 * thread still holds it when this one runs, a CPU would have been of no use in the meantime.
 */
static void write_held_up(struct waits *waits, const struct sprof_wait *wait,
			  struct prof_sample row, uint64_t origin)
{
	row.span = wait->sample.time - wait->began;
	row.state = PROF_STATE_BLOCKED;
	row.cause = PROF_CAUSE_LOCK;
	row.waker = task_row(waits, &wait->holder);
	row.flags |= PROF_SAMPLE_GIL;
	if (wait->flags & SPROF_WAIT_UNFINISHED)
		row.flags |= PROF_SAMPLE_UNFINISHED;
	add_row(waits, row, wait->began == origin);
}

void waits_write(struct waits *waits, const struct sprof_wait *wait,
		 const struct prof_sample *shared, uint64_t origin)
{
	bool open = wait->flags & SPROF_WAIT_OPEN;
	struct prof_sample row = *shared;

	if (open)
		row.flags |= PROF_SAMPLE_OPEN;
	if (wait->holder.tid) {
		write_held_up(waits, wait, row, origin);
		return;
	}
	if (open ? wait->woken > wait->began :
		   wait->blocked_weight || wait->flags & WAIT_HAS_OPEN_ROW)
		write_blocked(waits, wait, row, origin);
	if (open ? wait->sample.time > wait->woken :
		   wait->sample.weight > wait->blocked_weight)
		write_runnable(waits, wait, row, origin);
}
