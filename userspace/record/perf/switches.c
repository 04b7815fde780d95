// SPDX-License-Identifier: GPL-2.0
/*
 * A thread's timer on one CPU fires once in each period that the thread runs there. So the
 * time that it has run, less a period for each sample, is what it is owed. Where the kernel
 * drops the ticks that land in its own code, each whole period of that becomes a sample.
 * What is left when the thread ends is counted as unsampled.
 *
 * Between two related threads, the kernel may hand a running timer over. One is then owed
 * what the other has had too much of, and both debts are carried until they cancel.
 */
#include "record/perf/switches.h"

#include <sprof/ticks.h>

#include "base/sort.h"
#include "base/units.h"
#include "record/perf/state.h"

/* Of the stack copies of threads that are waiting. Past it, waits have no stacks. */
#define KEPT_BYTES (256 * MIB)

/* More ticks than this at once, as after the recorder was stopped, share samples. */
#define MAX_TICKS 4096

#define INFERRED_STEP (250 * NS_PER_MS)

enum state {
	UNKNOWN,
	RUNNING,
	RUNNABLE,
	BLOCKED
};

struct debt {
	uint64_t cpu;
	int64_t owed;
};

struct kept_stacks {
	struct stacks stacks; /* whose cursors lead to @bytes */
	uint64_t time; /* they hold if the thread has not run again by then */
	uint32_t flags; /* SPROF_WAIT_* */
	uint32_t futex_op;
	uint32_t futex_value;
	size_t size;
	uint8_t bytes[];
};

struct schedule {
	enum state state;
	uint64_t since;
	uint32_t cpu;
	GArray *debts; /* by CPU */
	uint64_t inferred; /* all that has been paid as kernel time */

	/* Of the wait. */
	uint64_t blind; /* the total, when it began */
	bool listed;
	bool from_start;
	struct kept_stacks *kept;
	GList link; /* its data is set while it is in the queue of the blocked */
};

struct cpu {
	struct thread *current;
	uint64_t quiet_since; /* its timer has run since then with no sample; or 0 */
	uint64_t full_from, full_until; /* the latest loss of samples */
};

struct switches {
	struct switches_config config;
	uint64_t now;
	uint64_t blind; /* the total time in which switches were lost */
	uint64_t blind_until;
	uint64_t last_blocked;
	uint64_t draws;
	int64_t surplus; /* of samples, in threads that have ended */
	size_t kept_bytes;
	GQueue blocked; /* threads whose waits have no stacks, oldest first */
	struct cpu cpus[];
};

void switches_enable(struct decoder *d, const struct switches_config *config)
{
	d->switches = g_malloc0(sizeof(*d->switches) +
				d->config.nr_cpus * sizeof(struct cpu));
	d->switches->config = *config;
	d->switches->now = config->start;
}

void switches_destroy(struct decoder *d)
{
	g_clear_pointer(&d->switches, g_free);
}

static struct schedule *schedule_of(struct thread *thread)
{
	if (!thread->schedule) {
		thread->schedule = g_new0(struct schedule, 1);
		thread->schedule->debts =
			g_array_new(false, false, sizeof(struct debt));
	}
	return thread->schedule;
}

static bool is_sampled(const struct switches *s, uint32_t cpu)
{
	return !s->config.cpus || s->config.cpus[cpu / 8] >> cpu % 8 & 1;
}

static bool is_waiting(const struct schedule *schedule)
{
	return schedule && schedule->state >= RUNNABLE;
}

static struct debt *debt_on(struct schedule *schedule, uint32_t cpu)
{
	struct debt *found = array_find(schedule->debts, cpu), new = { cpu, 0 };

	if (found)
		return found;
	g_array_insert_val(schedule->debts, array_rank(schedule->debts, cpu),
			   new);
	return array_find(schedule->debts, cpu);
}

static void note_inferred(struct decoder *d, struct thread *thread,
			  uint64_t time)
{
	const struct switches_config *config = &d->switches->config;
	uint64_t before = thread->schedule->inferred;
	struct sprof_task task;

	thread->schedule->inferred += time;
	if (!config->inferred ||
	    (before + time) / INFERRED_STEP == before / INFERRED_STEP)
		return;
	task = thread_task(thread);
	config->inferred(d->config.context, &task, before + time);
}

/* Turns all but @margin of the debt into samples, the last of them at @time. */
static void pay(struct decoder *d, struct thread *thread, struct debt *debt,
		int64_t margin, uint64_t time)
{
	const struct switches_config *config = &d->switches->config;
	int64_t period = config->timer_period;
	int64_t ticks = (debt->owed - margin) / period;
	struct stacks stacks = { .flags = SPROF_SAMPLE_KERNEL,
				 .end = SPROF_END_NONE };
	uint64_t frame, since = MIN(thread->schedule->since, time);
	int64_t count = MIN(ticks, MAX_TICKS);

	if (ticks <= 0 || !config->timer_skips_kernel)
		return;
	frame = emit_label(d, SWITCHES_KERNEL_FRAME);
	stacks.kernel = cursor_over(&frame, sizeof(frame));
	debt->owed -= ticks * period;
	for (int64_t i = 0; i < count; i++) {
		struct sprof_sample *sample =
			emit_sample(d, thread, SPROF_RECORD_SAMPLE, &stacks);

		sample->time = since + (time - since) / count * i +
			       (time - since) / count / 2;
		sample->weight = (ticks / count + (i < ticks % count)) * period;
		sample->cpu = debt->cpu;
		sample->source = config->timer_source;
	}
	decoder_tally(d, debt->cpu, config->timer_source)->taken += count;
	note_inferred(d, thread, ticks * period);
}

/* The thread has run up to @time. A tick may be late, so half a period stays owed. */
static void charge(struct decoder *d, struct thread *thread, uint64_t time)
{
	struct switches *s = d->switches;
	struct schedule *schedule = thread->schedule;
	const struct cpu *cpu = &s->cpus[schedule->cpu];
	uint64_t from = MAX(schedule->since, cpu->full_from);
	uint64_t until = MIN(time, cpu->full_until);
	struct debt *debt;

	if (time <= schedule->since)
		return;
	if (s->config.timer_period && !s->config.timer_per_cpu &&
	    is_sampled(s, schedule->cpu)) {
		debt = debt_on(schedule, schedule->cpu);
		debt->owed += time - schedule->since;
		debt->owed -= until > from ? until - from : 0;
		pay(d, thread, debt, s->config.timer_period / 2, time);
	}
	schedule->since = time;
}

static void settle_debts(struct decoder *d, struct thread *thread)
{
	struct schedule *schedule = thread->schedule;
	struct switches *s = d->switches;

	for_each_item(struct debt, debt, schedule->debts) {
		pay(d, thread, debt, 0, schedule->since);
		/* The tally can only grow, so a surplus is kept for the next debt. */
		s->surplus -= debt->owed;
		if (s->surplus >= 0)
			continue;
		decoder_tally(d, debt->cpu, s->config.timer_source)->unsampled -=
			s->surplus;
		s->surplus = 0;
	}
	g_array_set_size(schedule->debts, 0);
}

static void drop_stacks(struct switches *s, struct schedule *schedule)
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

static void keep_stacks(struct switches *s, struct schedule *schedule,
			const struct stacks *stacks, uint64_t time)
{
	size_t size = sizeof(struct kept_stacks) +
		      cursor_left(&stacks->kernel) +
		      cursor_left(&stacks->chain) + cursor_left(&stacks->stack);
	struct kept_stacks *kept;
	uint8_t *at;

	drop_stacks(s, schedule);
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

/* The choice depends only on the length, so totals are unbiased. */
static uint64_t weigh(struct switches *s, uint64_t length)
{
	uint64_t period = s->config.wait_period;
	uint64_t draw = sprof_tick_hash(s->config.start, s->draws++);

	if (length >= period)
		return length;
	return draw * period >> 32 < length ? period : 0;
}

/* The thread may have run while switches were lost, so that time is not the wait's. */
static void end_wait(struct decoder *d, struct thread *thread, uint64_t time,
		     uint32_t flags)
{
	struct switches *s = d->switches;
	struct schedule *schedule = thread->schedule;
	struct sprof_tally *tally =
		decoder_tally(d, schedule->cpu, s->config.wait_source);
	uint64_t length = time - MIN(time, schedule->since);
	uint64_t blind = MIN(length, s->blind - schedule->blind);
	/* A wait that outlasts the recording may be all that there is of its thread. */
	uint64_t weight = flags & SPROF_WAIT_UNFINISHED ?
				  length - blind :
				  weigh(s, length - blind);

	if (!s->config.wait_period ||
	    !(schedule->listed || is_sampled(s, schedule->cpu)))
		return;
	tally->lost_weight += blind;
	if (!weight && !schedule->listed)
		return;
	emit_wait(d, thread, schedule->since + length, weight,
		  flags | (schedule->listed ? SPROF_WAIT_WAS_OPEN : 0));
	tally->taken++;
}

/* Ends whatever the thread was doing. @flags are for a wait. */
static void leave_state(struct decoder *d, struct thread *thread, uint64_t time,
			uint32_t flags)
{
	struct switches *s = d->switches;
	struct schedule *schedule = schedule_of(thread);

	if (schedule->state == RUNNING) {
		charge(d, thread, time);
		s->cpus[schedule->cpu].current = NULL;
	} else if (is_waiting(schedule)) {
		end_wait(d, thread, time, flags);
		leave_queue(s, schedule);
		drop_stacks(s, schedule);
	}
	schedule->state = UNKNOWN;
	schedule->since = MAX(time, s->config.start);
	schedule->listed = false;
	schedule->from_start = false;
}

static void begin_wait(struct decoder *d, struct thread *thread,
		       enum state state, uint64_t time)
{
	struct switches *s = d->switches;
	struct schedule *schedule = schedule_of(thread);

	leave_state(d, thread, time, 0);
	schedule->state = state;
	schedule->blind = s->blind;
	if (state == BLOCKED && !schedule->kept && s->config.wait_period) {
		s->last_blocked = schedule->since;
		schedule->link.data = thread;
		g_queue_push_tail_link(&s->blocked, &schedule->link);
	}
}

/* For a thread whose switch was lost: when it changed its state is not known. */
static void lose_track(struct decoder *d, struct thread *thread)
{
	if (thread)
		leave_state(d, thread, thread->schedule->since, 0);
}

static void begin_running(struct decoder *d, struct thread *thread,
			  uint32_t cpu, uint64_t time)
{
	struct switches *s = d->switches;
	struct schedule *schedule;

	if (thread->ended || s->cpus[cpu].current == thread)
		return;
	schedule = schedule_of(thread);
	lose_track(d, s->cpus[cpu].current);
	if (schedule->state == RUNNING)
		lose_track(d, thread);
	schedule->cpu = cpu;
	leave_state(d, thread, time, 0);
	drop_stacks(s, schedule);
	schedule->state = RUNNING;
	s->cpus[cpu].current = thread;
	if (!s->config.timer_per_cpu)
		s->cpus[cpu].quiet_since = time < s->config.start ? 0 : time;
}

void switches_add(struct decoder *d, const struct perf_fields *fields,
		  uint16_t misc)
{
	struct thread *thread;

	/* The idle task, or one that has been reaped or is outside the namespace. */
	if (!fields->tid || fields->tid == UINT32_MAX)
		return;
	thread = thread_look_up(d, fields->pid, fields->tid);
	if (thread->ended)
		return;
	if (!(misc & PERF_RECORD_MISC_SWITCH_OUT)) {
		begin_running(d, thread, fields->cpu, fields->time);
		return;
	}
	/* It was running at the start, and asleep by the time that /proc was read. */
	if (schedule_of(thread)->from_start)
		lose_track(d, thread);
	if (thread->schedule->state != RUNNING)
		thread->schedule->cpu = fields->cpu;
	begin_wait(d, thread,
		   misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RUNNABLE :
								BLOCKED,
		   fields->time);
}

/*
 * A timer that is held up, as by a virtual machine's host, fires once for all its ticks.
 * It keeps its beat, so the next sample is measured from when this one was last due.
 */
static uint64_t count_late(const struct switches *s, struct cpu *cpu,
			   uint64_t time)
{
	uint64_t since = MAX(cpu->quiet_since, cpu->full_until);
	uint64_t period = s->config.timer_period, ticks = 0;

	if (cpu->quiet_since && !s->config.timer_skips_kernel && time > since)
		ticks = (time - since) / period;
	cpu->quiet_since = ticks ? since + ticks * period : time;
	return ticks ? ticks - 1 : 0;
}

uint64_t switches_add_sample(struct decoder *d, struct thread *thread,
			     uint8_t source, const struct perf_fields *fields)
{
	struct switches *s = d->switches;
	struct cpu *cpu = s ? &s->cpus[fields->cpu] : NULL;
	uint64_t late = 0;

	if (!s || !s->config.timer_period || source != s->config.timer_source)
		return 0;
	if (s->config.timer_per_cpu)
		return count_late(s, cpu, fields->time);
	if (!thread || thread->ended)
		return 0;
	if (cpu->current == thread) {
		late = count_late(s, cpu, fields->time);
		charge(d, thread, fields->time);
	} else if (!is_waiting(thread->schedule) ||
		   thread->schedule->blind != s->blind) {
		/* Its switch was lost. Otherwise the timer runs a moment longer than it does. */
		if (fields->time >= s->blind_until)
			begin_running(d, thread, fields->cpu, fields->time);
		return 0;
	}
	debt_on(thread->schedule, fields->cpu)->owed -=
		(1 + late) * s->config.timer_period;
	return late;
}

/* The sample comes just before the record of its switch. */
void switches_add_stacks(struct decoder *d, struct thread *thread,
			 const struct stacks *stacks, uint64_t time)
{
	if (!d->switches || thread->ended || !thread->tid)
		return;
	if (is_waiting(thread->schedule))
		lose_track(d, thread);
	keep_stacks(d->switches, schedule_of(thread), stacks, time);
}

void switches_add_child(struct decoder *d, const struct sprof_task *creator,
			struct thread *child, uint64_t time)
{
	struct sprof_fork_record *record;

	if (!d->switches || !d->switches->config.wait_period)
		return;
	record = emit_record(d, SPROF_RECORD_FORK, sizeof(*record), 0);
	record->time = time;
	record->creator = *creator;
	record->child = thread_task(child);
	if (!d->switches->config.of_some && time >= d->switches->config.start)
		begin_wait(d, child, RUNNABLE, time);
}

/* A command's events begin in its exec, with no record of a switch. */
void switches_add_exec(struct decoder *d, struct thread *thread,
		       const struct perf_fields *fields)
{
	if (d->switches && !d->switches->config.of_some)
		begin_running(d, thread, fields->cpu, fields->time);
}

/*
 * One that stays in the kernel on a CPU of its own would give no record at all. If it was
 * only waiting for that CPU, this one wait passes for running.
 */
void switches_add_runner(struct decoder *d, uint32_t tid, uint32_t cpu)
{
	struct thread *thread = thread_find(d, tid);

	if (d->switches && thread && cpu < d->config.nr_cpus &&
	    !d->switches->cpus[cpu].current)
		begin_running(d, thread, cpu, 0);
}

void switches_add_sleeper(struct decoder *d, uint32_t tid)
{
	struct thread *thread = thread_find(d, tid);

	if (!d->switches || !d->switches->config.wait_period || !thread ||
	    thread->schedule)
		return;
	begin_wait(d, thread, BLOCKED, 0);
	thread->schedule->from_start = true;
}

void switches_start(struct decoder *d, uint64_t time)
{
	struct switches *s = d->switches;
	struct thread *thread;
	GHashTableIter iter;

	s->config.start = time;
	s->now = time;
	g_hash_table_iter_init(&iter, d->threads);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&thread))
		if (thread->schedule)
			thread->schedule->since = time;
}

/* Until the timer is let go again, its missing ticks are not the kernel's. */
void switches_throttled(struct decoder *d, uint8_t source,
			const struct perf_fields *fields)
{
	if (!d->switches || source != d->switches->config.timer_source)
		return;
	lose_track(d, d->switches->cpus[fields->cpu].current);
	d->switches->cpus[fields->cpu].quiet_since = 0;
}

void switches_end_thread(struct decoder *d, struct thread *thread,
			 uint64_t time)
{
	if (!thread->schedule)
		return;
	leave_state(d, thread, time, 0);
	settle_debts(d, thread);
	drop_stacks(d->switches, thread->schedule);
}

/* A wait that was listed must be seen to end. */
void switches_drop_thread(struct decoder *d, struct thread *thread)
{
	if (!thread->schedule)
		return;
	switches_end_thread(d, thread, thread->schedule->since);
	g_array_unref(thread->schedule->debts);
	g_clear_pointer(&thread->schedule, g_free);
}

void switches_miss_samples(struct decoder *d, uint32_t cpu, uint64_t from,
			   uint64_t until)
{
	struct cpu *state = d->switches ? &d->switches->cpus[cpu] : NULL;

	if (!state)
		return;
	if (state->current)
		charge(d, state->current, from);
	state->full_from = from;
	state->full_until = until;
}

void switches_miss_switches(struct decoder *d, uint32_t cpu, uint64_t from,
			    uint64_t until)
{
	struct switches *s = d->switches;

	if (!s)
		return;
	if (s->cpus[cpu].current)
		leave_state(d, s->cpus[cpu].current, from, 0);
	from = MAX(from, s->blind_until);
	s->blind += until - MIN(from, until);
	s->blind_until = MAX(from, until);
}

void switches_lose(struct decoder *d, uint32_t cpu, uint64_t count)
{
	struct sprof_tally *tally =
		decoder_tally(d, cpu, d->switches->config.wait_source);

	tally->taken += count;
	tally->lost += count;
}

void switches_count_time(struct decoder *d, uint64_t *taken,
			 uint64_t *unsampled)
{
	const struct switches *s = d->switches;

	for (uint32_t cpu = 0; s && cpu < d->config.nr_cpus; cpu++) {
		const struct sprof_tally *tally =
			decoder_tally(d, cpu, s->config.timer_source);

		*taken += (tally->taken + tally->late) * s->config.timer_period;
		*unsampled += tally->unsampled;
	}
}

void switches_advance(struct decoder *d, uint64_t time)
{
	struct switches *s = d->switches;

	if (!s)
		return;
	s->now = MAX(s->now, time);
	held_waits_expire(d, s->now);
	for (uint32_t cpu = 0; cpu < d->config.nr_cpus; cpu++)
		if (s->cpus[cpu].current)
			charge(d, s->cpus[cpu].current, time);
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
		    schedule->since >= MIN(before, s->now) ||
		    !is_sampled(s, schedule->cpu))
			continue;
		schedule->listed = true;
		emit_wait(d, thread, s->now, 0, SPROF_WAIT_OPEN);
	}
}

void switches_stop(struct decoder *d, bool killed)
{
	struct thread *thread;
	GHashTableIter iter;

	g_hash_table_iter_init(&iter, d->threads);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&thread)) {
		if (!thread->schedule)
			continue;
		leave_state(d, thread, d->switches->now, SPROF_WAIT_UNFINISHED);
		settle_debts(d, thread);
	}
	held_waits_stop(d, killed);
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
	keep_stacks(d->switches, schedule, &stacks, glimpse->time);
	if (schedule->kept && glimpse->in_futex) {
		schedule->kept->flags = SPROF_WAIT_FUTEX;
		schedule->kept->futex_op = glimpse->futex_op;
		schedule->kept->futex_value = glimpse->futex_value;
	}
}
