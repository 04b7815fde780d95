// SPDX-License-Identifier: GPL-2.0
/*
 * The record of a wait, from the switches at its two ends. Its stacks come from a sample
 * taken as the thread left the CPU or, failing that, from a glimpse of it while it slept.
 */
#include <sprof/ticks.h>

#include "base/units.h"
#include "record/perf/schedule.h"
#include "record/perf/switches.h"

/* Of the stack copies of threads that are waiting. Past it, waits have no stacks. */
#define KEPT_BYTES (256 * MIB)

struct kept_stacks {
	struct stacks stacks; /* whose cursors lead to @bytes */
	uint64_t time; /* they hold if the thread has not run again by then */
	uint32_t flags; /* SPROF_WAIT_* */
	uint32_t futex_op;
	uint32_t futex_value;
	size_t size;
	uint8_t bytes[];
};

void wait_drop_stacks(struct switches *s, struct schedule *schedule)
{
	if (schedule->kept)
		s->kept_bytes -= schedule->kept->size;
	g_clear_pointer(&schedule->kept, g_free);
}

static void leave_queue(struct switches *s, struct schedule *schedule)
{
	if (schedule->link.data)
		g_queue_unlink(&s->blocked, &schedule->link);
	schedule->link.data = NULL;
}

static struct cursor keep_bytes(uint8_t **at, struct cursor from)
{
	size_t size = cursor_left(&from);
	struct cursor kept = cursor_over(*at, size);

	if (size)
		*at = mempcpy(*at, from.at, size);
	return kept;
}

void wait_keep_stacks(struct switches *s, struct schedule *schedule,
		      const struct stacks *stacks, uint64_t time)
{
	size_t size = sizeof(struct kept_stacks) +
		      cursor_left(&stacks->kernel) +
		      cursor_left(&stacks->chain) + cursor_left(&stacks->stack);
	struct kept_stacks *kept;
	uint8_t *at;

	wait_drop_stacks(s, schedule);
	if (s->kept_bytes + size > KEPT_BYTES)
		return;
	kept = g_malloc(size);
	*kept = (struct kept_stacks){ *stacks, time, .size = size };
	at = kept->bytes;
	kept->stacks.kernel = keep_bytes(&at, stacks->kernel);
	kept->stacks.chain = keep_bytes(&at, stacks->chain);
	kept->stacks.stack = keep_bytes(&at, stacks->stack);
	s->kept_bytes += size;
	schedule->kept = kept;
}

/* perf does not tell when a thread was woken, so a wait has only one of its two parts. */
static void emit_wait(struct decoder *d, struct thread *thread, uint64_t time,
		      uint64_t weight, uint32_t flags)
{
	static const struct kept_stacks none = { .stacks.end =
							 SPROF_END_ABSENT };
	const struct schedule *schedule = thread->schedule;
	const struct kept_stacks *kept = schedule->kept;
	bool blocked = schedule->state == BLOCKED;
	struct sprof_wait *wait;

	if (!kept || kept->time > time)
		kept = &none;
	wait = (void *)emit_sample(d, thread, SPROF_RECORD_WAIT, &kept->stacks);
	wait->sample.time = time;
	wait->sample.weight = weight;
	wait->sample.cpu = schedule->cpu;
	wait->sample.source = d->switches->config.wait_source;
	wait->began = schedule->since;
	wait->woken = blocked ? time : schedule->since;
	wait->blocked_weight = blocked ? weight : 0;
	wait->flags = flags | kept->flags;
	wait->futex_op = kept->futex_op;
	wait->futex_value = kept->futex_value;
	if (d->switches->config.of_command && !(flags & SPROF_WAIT_OPEN))
		held_waits_add(d, wait);
}

/*
 * As in the module, a short wait weighs a period for each tick in it. Each period has one
 * tick, so a thread's waits add up far more exactly than if each had a draw of its own.
 */
static uint64_t weigh(const struct switches *s, uint64_t since, uint64_t length)
{
	uint64_t period = s->config.wait_period, seed = s->config.start;
	uint64_t from = since - s->config.start, weight = 0;

	if (length >= period)
		return length;
	for (int i = 0; i < 2; i++) {
		uint64_t tick =
			sprof_tick_time(seed, period, 0, from / period + i);

		if (tick >= from && tick - from < length)
			weight += period;
	}
	return weight;
}

static void record_wait(struct decoder *d, struct thread *thread, uint64_t time,
			uint32_t flags)
{
	struct switches *s = d->switches;
	struct schedule *schedule = thread->schedule;
	struct sprof_tally *tally =
		decoder_tally(d, schedule->cpu, s->config.wait_source);
	uint64_t blind_from = schedule->since - schedule->blind;
	uint64_t length = is_unconfirmed(schedule) ?
				  0 :
				  time - MIN(time, schedule->since);
	/* A wait that outlasts the recording may be all that there is of its thread. */
	uint64_t weight = flags & SPROF_WAIT_UNFINISHED ?
				  length :
				  weigh(s, schedule->since, length);

	if (!s->config.wait_period ||
	    !(schedule->listed || is_sampled(s, schedule->cpu)))
		return;
	tally->lost_weight += time - MIN(time, blind_from) - length;
	if (!weight && !schedule->listed)
		return;
	emit_wait(d, thread, schedule->since + length, weight,
		  flags | (schedule->listed ? SPROF_WAIT_WAS_OPEN : 0));
	tally->taken++;
}

void wait_begin(struct switches *s, struct thread *thread)
{
	struct schedule *schedule = thread->schedule;

	if (schedule->state != BLOCKED || schedule->kept ||
	    !s->config.wait_period)
		return;
	s->last_blocked = schedule->since;
	schedule->link.data = thread;
	g_queue_push_tail_link(&s->blocked, &schedule->link);
}

void wait_end(struct decoder *d, struct thread *thread, uint64_t time,
	      uint32_t flags)
{
	record_wait(d, thread, time, flags);
	leave_queue(d->switches, thread->schedule);
	wait_drop_stacks(d->switches, thread->schedule);
}

void switches_list(struct decoder *d, uint64_t before)
{
	struct switches *s = d->switches;
	struct thread *thread;
	GHashTableIter iter;

	if (!s || !s->config.wait_period)
		return;
	held_waits_list(d, before);
	g_hash_table_iter_init(&iter, d->threads);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&thread)) {
		struct schedule *schedule = thread->schedule;

		if (!is_waiting(schedule) || schedule->listed ||
		    is_unconfirmed(schedule) ||
		    schedule->since >= MIN(before, s->now) ||
		    !is_sampled(s, schedule->cpu))
			continue;
		schedule->listed = true;
		emit_wait(d, thread, s->now, 0, SPROF_WAIT_OPEN);
	}
}

bool switches_next_blocked(struct decoder *d, uint64_t age,
			   struct glimpse *glimpse)
{
	struct switches *s = d->switches;
	struct thread *thread = s ? g_queue_peek_head(&s->blocked) : NULL;

	if (!thread || thread->schedule->since + age > s->now)
		return false;
	leave_queue(s, thread->schedule);
	*glimpse = (struct glimpse){
		.task = thread_task(thread),
		.began = thread->schedule->since,
		.wants_args = thread->schedule->from_start &&
			      thread->tid == thread->process->pid,
	};
	return true;
}

uint64_t switches_calm(const struct decoder *d)
{
	const struct switches *s = d->switches;
	uint64_t since = MAX(s->last_blocked, s->config.start);

	return s->now - MIN(s->now, since);
}

void switches_add_glimpse(struct decoder *d, const struct glimpse *glimpse)
{
	struct thread *thread = thread_find(d, glimpse->task.tid);
	struct schedule *schedule = thread ? thread->schedule : NULL;
	struct stacks stacks = { .end = SPROF_END_ABSENT };
	uint64_t frames[GLIMPSE_NAMES + 1];
	size_t count = 0;

	if (!is_waiting(schedule) ||
	    (schedule->since != glimpse->began && !schedule->from_start))
		return;
	/* /proc has neither for a thread that is running or gone. */
	if (schedule->presumed && !glimpse->regs.pc && !glimpse->names[0])
		return;
	for (int i = 0; i < GLIMPSE_NAMES; i++)
		if (glimpse->names[i])
			frames[count++] = emit_label(d, glimpse->names[i]);
	if (count)
		frames[count++] = emit_label(d, SWITCHES_GLIMPSE_FRAME);
	stacks.kernel = cursor_over(frames, count * sizeof(*frames));
	stacks.flags = SPROF_SAMPLE_KERNEL;
	stacks.regs.pc = glimpse->regs.pc;
	if (glimpse->stack) {
		stacks.regs = glimpse->regs;
		stacks.stack =
			cursor_over(g_bytes_get_data(glimpse->stack, NULL),
				    g_bytes_get_size(glimpse->stack));
		stacks.end = SPROF_END_COPY;
	}
	wait_keep_stacks(d->switches, schedule, &stacks, glimpse->time);
	if (schedule->kept && glimpse->in_futex) {
		schedule->kept->flags = SPROF_WAIT_FUTEX;
		schedule->kept->futex_op = glimpse->futex_op;
		schedule->kept->futex_value = glimpse->futex_value;
	}
}
