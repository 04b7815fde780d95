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
#include "base/sort.h"
#include "base/units.h"
#include "record/perf/schedule.h"
#include "record/perf/switches.h"

/* More ticks than this at once, as after the recorder was stopped, share samples. */
#define MAX_TICKS 4096

#define INFERRED_STEP (250 * NS_PER_MS)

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
void timer_debt_charge(struct decoder *d, struct thread *thread, uint64_t time)
{
	struct switches *s = d->switches;
	struct schedule *schedule = thread->schedule;
	struct cpu *cpu = &s->cpus[schedule->cpu];
	uint64_t from = MAX(schedule->since, cpu->full_from);
	uint64_t until = MIN(time, cpu->full_until);
	uint64_t missed = until > from ? until - from : 0;
	struct debt *debt;

	if (time <= schedule->since)
		return;
	if (s->config.timer_period && !s->config.timer_per_cpu &&
	    is_sampled(s, schedule->cpu)) {
		debt = debt_on(schedule, schedule->cpu);
		debt->owed += time - schedule->since - missed;
		cpu->missed += missed;
		pay(d, thread, debt, s->config.timer_period / 2, time);
	}
	schedule->since = time;
}

void timer_debt_credit(struct decoder *d, struct thread *thread, uint32_t cpu,
		       uint64_t time, uint64_t ticks)
{
	struct cpu *state = &d->switches->cpus[cpu];
	int64_t paid = ticks * d->switches->config.timer_period;

	/* A ring that is read too slowly counts as full, yet takes a sample now and then. */
	if (time > state->full_from && time <= state->full_until)
		state->missed -= paid;
	else
		debt_on(thread->schedule, cpu)->owed -= paid;
}

void timer_debt_settle(struct decoder *d, struct thread *thread)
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

/*
 * A timer that is held up, as by a virtual machine's host, fires once for all its ticks.
 * It keeps its beat, so the next sample is measured from when this one was last due.
 */
uint64_t timer_count_late(const struct switches *s, struct cpu *cpu,
			  uint64_t time)
{
	uint64_t since = MAX(cpu->quiet_since, cpu->full_until);
	uint64_t period = s->config.timer_period, ticks = 0;

	if (cpu->quiet_since && !s->config.timer_skips_kernel && time > since)
		ticks = (time - since) / period;
	cpu->quiet_since = ticks ? since + ticks * period : time;
	return ticks ? ticks - 1 : 0;
}

uint64_t switches_count_loss(struct decoder *d, uint32_t cpu, uint64_t time,
			     uint64_t count)
{
	struct switches *s = d->switches;
	struct cpu *state = &s->cpus[cpu];
	int64_t period = s->config.timer_period, ticks;

	if (state->current)
		timer_debt_charge(d, state->current, time);
	/* If switches were lost too, the running time is not known. */
	if (s->blind_until > state->full_from) {
		state->missed = 0;
		return count;
	}
	ticks = MAX((state->missed + period / 2) / period, 1);
	state->missed -= ticks * period;
	return ticks;
}

void switches_settle_losses(struct decoder *d)
{
	struct switches *s = d->switches;

	for (uint32_t cpu = 0; cpu < d->config.nr_cpus; cpu++)
		if (s->cpus[cpu].missed > 0)
			decoder_tally(d, cpu, s->config.timer_source)
				->unsampled += s->cpus[cpu].missed;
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
