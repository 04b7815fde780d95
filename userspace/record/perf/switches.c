// SPDX-License-Identifier: GPL-2.0
/* Follows each thread between running, runnable and blocked, even when records are lost. */
#include "record/perf/switches.h"

#include "record/perf/schedule.h"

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

/* Ends whatever the thread was doing. @flags are for a wait. */
static void leave_state(struct decoder *d, struct thread *thread, uint64_t time,
			uint32_t flags)
{
	struct switches *s = d->switches;
	struct schedule *schedule = schedule_of(thread);

	if (schedule->state == RUNNING) {
		timer_debt_charge(d, thread, time);
		s->cpus[schedule->cpu].current = NULL;
	} else if (is_waiting(schedule)) {
		wait_end(d, thread, time, flags);
	}
	schedule->state = UNKNOWN;
	schedule->since = MAX(time, s->config.start);
	schedule->listed = false;
	schedule->presumed = false;
	schedule->from_start = false;
}

/*
 * While switches are lost, the thread may go on to any other wait unseen. It is presumed to
 * block where the loss ends, with no stacks, so that it is looked at then.
 */
static void begin_waiting(struct decoder *d, struct thread *thread,
			  enum state state, uint64_t time)
{
	struct switches *s = d->switches;
	struct schedule *schedule = schedule_of(thread);

	leave_state(d, thread, time, 0);
	schedule->presumed = time < s->blind_until;
	schedule->state = schedule->presumed ? BLOCKED : state;
	schedule->blind = s->blind_until - MIN(s->blind_until, schedule->since);
	schedule->since += schedule->blind;
	if (schedule->presumed)
		wait_drop_stacks(s, schedule);
	wait_begin(s, thread);
}

/* The thread is seen to run at @time, so it got its CPU while switches were lost. */
static void refute_wait(struct decoder *d, struct thread *thread, uint64_t time)
{
	if (thread->schedule && thread->schedule->presumed)
		leave_state(d, thread, MIN(time, thread->schedule->since), 0);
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
	/* A ring that is read too slowly takes a record now and then, but not the next. */
	if (time < s->cpus[cpu].blind_until) {
		begin_waiting(d, thread, BLOCKED, time);
		return;
	}
	/* It is only now getting a CPU, which confirms the wait that ends here. */
	schedule->presumed = false;
	leave_state(d, thread, time, 0);
	wait_drop_stacks(s, schedule);
	if (time < s->cpus[cpu].exits_lost_until)
		return;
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
	refute_wait(d, thread, fields->time);
	if (thread->schedule->state != RUNNING)
		thread->schedule->cpu = fields->cpu;
	begin_waiting(d, thread,
		      misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? RUNNABLE :
								   BLOCKED,
		      fields->time);
}

uint64_t switches_add_sample(struct decoder *d, struct thread *thread,
			     uint8_t source, const struct perf_fields *fields)
{
	struct switches *s = d->switches;
	struct cpu *cpu = s ? &s->cpus[fields->cpu] : NULL;
	uint64_t late = 0;

	if (s && thread && fields->time >= s->blind_until)
		refute_wait(d, thread, fields->time);
	if (!s || !s->config.timer_period || source != s->config.timer_source)
		return 0;
	if (s->config.timer_per_cpu)
		return timer_count_late(s, cpu, fields->time);
	if (!thread || thread->ended)
		return 0;
	if (cpu->current == thread) {
		late = timer_count_late(s, cpu, fields->time);
		timer_debt_charge(d, thread, fields->time);
	} else if (!is_waiting(thread->schedule) ||
		   thread->schedule->presumed) {
		/* Its switch was lost. Otherwise the timer runs a moment longer than it does. */
		if (fields->time >= s->blind_until)
			begin_running(d, thread, fields->cpu, fields->time);
		return 0;
	}
	timer_debt_credit(d, thread, fields->cpu, fields->time, 1 + late);
	return late;
}

/* The sample comes just before the record of its switch. */
void switches_add_stacks(struct decoder *d, struct thread *thread,
			 const struct stacks *stacks, uint64_t time)
{
	if (!d->switches || thread->ended || !thread->tid)
		return;
	if (time < d->switches->blind_until) {
		begin_waiting(d, thread, BLOCKED, time);
		return;
	}
	if (is_waiting(thread->schedule))
		lose_track(d, thread);
	wait_keep_stacks(d->switches, schedule_of(thread), stacks, time);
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
		begin_waiting(d, child, RUNNABLE, time);
}

/* A command's events begin in its exec, with no record of a switch. */
void switches_add_exec(struct decoder *d, struct thread *thread,
		       const struct perf_fields *fields)
{
	if (!d->switches || d->switches->config.of_some)
		return;
	refute_wait(d, thread, fields->time);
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
	begin_waiting(d, thread, BLOCKED, 0);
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
	refute_wait(d, thread, time);
	leave_state(d, thread, time, 0);
	timer_debt_settle(d, thread);
	wait_drop_stacks(d->switches, thread->schedule);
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
		timer_debt_charge(d, state->current, from);
	state->full_from = from;
	state->full_until = until;
}

void switches_miss_switches(struct decoder *d, uint32_t cpu, uint64_t from,
			    uint64_t until)
{
	struct switches *s = d->switches;
	struct thread *thread;
	GHashTableIter iter;

	if (!s)
		return;
	s->blind_until = MAX(s->blind_until, until);
	s->cpus[cpu].blind_until = until;
	g_hash_table_iter_init(&iter, d->threads);
	while (g_hash_table_iter_next(&iter, NULL, (void **)&thread))
		if (is_waiting(thread->schedule) ||
		    thread == s->cpus[cpu].current)
			begin_waiting(d, thread, BLOCKED, from);
}

/* A followed thread has no switch after its exit, so one that runs then may seem to for ever. */
void switches_miss_exits(struct decoder *d, uint32_t cpu, uint64_t from,
			 uint64_t until)
{
	struct cpu *state = d->switches ? &d->switches->cpus[cpu] : NULL;

	if (!state)
		return;
	if (state->current)
		leave_state(d, state->current, from, 0);
	state->exits_lost_until = until;
}

void switches_lose(struct decoder *d, uint32_t cpu, uint64_t count)
{
	struct sprof_tally *tally =
		decoder_tally(d, cpu, d->switches->config.wait_source);

	tally->taken += count;
	tally->lost += count;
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
			timer_debt_charge(d, s->cpus[cpu].current, time);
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
		timer_debt_settle(d, thread);
	}
	held_waits_stop(d, killed);
}
