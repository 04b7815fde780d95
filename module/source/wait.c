// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_WAIT. The scheduler's probes only stamp times, and a wait is
 * captured when it ends, if it weighs anything. So the cost follows the sampling
 * rate and not the rate of switches.
 */
#include <linux/slab.h>
#include <trace/events/sched.h>

#include "compat.h"
#include "source/wait.h"
#include "tracepoint.h"

/*
 * The time to the first tick of a clock that has always been running: a point in
 * an interval, of which a longer one is likelier to be met. Anything simpler is
 * a bias that short-lived threads add up.
 */
static u64 first_tick(u64 *random, u64 period)
{
	u64 interval = sprof_jitter(random, period);

	if (sprof_random_below(random, 2))
		interval = max(interval, sprof_jitter(random, period));
	return sprof_random_below(random, interval);
}

/* The weight of one part of a wait. */
static u64 weigh(struct sprof_waits *waits, struct sprof_thread_wait *wait,
		 u64 from, u64 until)
{
	struct sprof_pace *pace = this_cpu_ptr(waits->pace);
	u64 period = waits->period, weight = 0;

	from = max(from, READ_ONCE(waits->sampler->from));
	until = min(until, READ_ONCE(waits->sampler->until));
	if (until <= from)
		return 0;
	if ((until - from) >> pace->shift >= period)
		return until - from;

	if (!wait->phased)
		wait->credit = first_tick(&pace->random, period);
	wait->phased = true;
	wait->credit -= (until - from) >> pace->shift;
	while (wait->credit < 0) {
		wait->credit += sprof_jitter(&pace->random, period);
		weight += period << pace->shift;
	}
	return weight;
}

/*
 * The usual case of weigh(): the part is short, unclipped and meets no tick. If
 * that is not so, it changes nothing and returns false.
 */
static __always_inline bool passes(struct sprof_waits *waits,
				   struct sprof_thread_wait *wait, u64 from,
				   u64 until)
{
	u64 length = (until - from) >> __this_cpu_read(waits->pace->shift);

	if (from < READ_ONCE(waits->steady_from) || length >= waits->period ||
	    (s64)length >= wait->credit)
		return false;
	wait->credit -= length;
	return true;
}

static void note(struct sprof_waits *waits, struct sprof_waiter *waiter,
		 struct sprof_thread *thread, u64 now, u64 runnable_weight)
{
	const struct sprof_thread_wait *wait = &thread->wait;
	u64 until = READ_ONCE(waits->sampler->until), end = min(now, until);
	u64 began = min(max(wait->began, READ_ONCE(waits->sampler->from)), end);

	waiter->record = (struct sprof_wait){
		.sample.time = end,
		.sample.weight = wait->blocked_weight + runnable_weight,
		.began = began,
		.woken = clamp(wait->woken, began, end),
		.blocked_weight = wait->blocked_weight,
		.flags = (thread->task->in_iowait ? SPROF_WAIT_IO : 0) |
			 (now >= until ? SPROF_WAIT_UNFINISHED : 0),
	};
	if (wait->blocked_weight && wait->woken < until)
		waiter->record.waker = wait->waker;
	sprof_note_waiter(waits->sampler, waiter, thread->task);
}

static void emit(struct sprof_waits *waits, struct sprof_waiter *waiter)
{
	struct sprof_pace *pace = this_cpu_ptr(waits->pace);
	struct sprof_sample *sample = &waiter->record.sample;

	sample->source = pace->tally.source;
	pace->tally.slowed += !!pace->shift;
	sprof_tally_count(&pace->tally, sample->weight,
			  sprof_sample_waiter(waits->sampler, waiter, NULL));
}

/*
 * In an interrupt that arrives as the switch turns interrupts on again: the
 * thread is current, and the runqueue is unlocked. Nothing promises that it is
 * so prompt, hence the check.
 */
static void finish_capture(struct irq_work *work)
{
	struct sprof_wait_cpu *cpu =
		container_of(work, struct sprof_wait_cpu, work);
	u64 start = ktime_get_mono_fast_ns();

	if (cpu->waiter.task != current)
		cpu->waiter.task = NULL;
	emit(cpu->waits, &cpu->waiter);
	cpu->pending = false;
	sprof_pace_charge(cpu->waits->trigger, start);
}

/* A wait belongs to the CPU on which it ends. With preemption off. */
static bool is_wanted(struct sprof_waits *waits, struct task_struct *task,
		      unsigned int cpu)
{
	return cpumask_test_cpu(cpu, waits->sampler->wanted) &&
	       sprof_cgroup_wanted(&waits->sampler->cgroups, task);
}

/* Under the runqueue lock. */
static noinline void begin_capture(struct sprof_waits *waits,
				   struct sprof_thread *thread, u64 now,
				   u64 runnable_weight)
{
	struct sprof_wait_cpu *cpu = this_cpu_ptr(waits->cpus);

	if (!is_wanted(waits, thread->task, smp_processor_id()))
		return;
	if (cpu->pending) {
		sprof_tally_count(&this_cpu_ptr(waits->pace)->tally,
				  thread->wait.blocked_weight + runnable_weight,
				  false);
		return;
	}
	note(waits, &cpu->waiter, thread, now, runnable_weight);
	cpu->pending = true;
	irq_work_queue(&cpu->work);
	sprof_pace_charge(waits->trigger, now);
}

/* A thread that nobody was seen to wake has been runnable all along. */
static u64 runnable_since(const struct sprof_thread_wait *wait)
{
	return max(wait->began, wait->woken);
}

static noinline void end_wait(struct sprof_waits *waits,
			      struct sprof_thread *thread, u64 now)
{
	struct sprof_thread_wait *wait = &thread->wait;
	u64 weight;

	raw_spin_lock(&wait->lock);
	if (wait->began) {
		weight = weigh(waits, wait, runnable_since(wait), now);
		if (weight || wait->blocked_weight)
			begin_capture(waits, thread, now, weight);
		WRITE_ONCE(wait->began, 0);
	}
	raw_spin_unlock(&wait->lock);
}

/* Under the runqueue lock, with @prev still current. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct sprof_waits *waits = data;
	struct sprof_thread *out = sprof_thread_active(waits->threads, prev);
	struct sprof_thread *in = sprof_thread_active(waits->threads, next);
	u64 now;

	if (!out && !in)
		return;
	now = ktime_get_mono_fast_ns();
	if (out) {
		out->wait.woken = 0;
		out->wait.blocked_weight = 0;
		out->wait.preempted = preempt;
		WRITE_ONCE(out->wait.began, now);
	}
	if (!in)
		return;
	if (likely(!in->wait.blocked_weight &&
		   passes(waits, &in->wait, runnable_since(&in->wait), now)))
		WRITE_ONCE(in->wait.began, 0);
	else
		end_wait(waits, in, now);
}

static noinline void end_blocking(struct sprof_waits *waits,
				  struct sprof_thread_wait *wait, u64 now)
{
	raw_spin_lock(&wait->lock);
	if (wait->began) {
		wait->woken = now;
		wait->blocked_weight = weigh(waits, wait, wait->began, now);
		if (wait->blocked_weight) {
			sprof_note_waker(waits->sampler, &wait->waker);
			sprof_pace_charge(waits->trigger, now);
		}
	}
	raw_spin_unlock(&wait->lock);
}

/* In the waker; under the task's pi_lock, unless it is on a CPU. */
static void on_waking(void *data, struct task_struct *task)
{
	struct sprof_waits *waits = data;
	struct sprof_thread *thread = sprof_thread_active(waits->threads, task);
	u64 now;

	/* It may not have got to sleep, and then it was never blocked. */
	if (!thread || sprof_task_on_cpu(task) || thread->wait.preempted)
		return;
	now = ktime_get_mono_fast_ns();
	if (likely(passes(waits, &thread->wait, thread->wait.began, now)))
		thread->wait.woken = now;
	else
		end_blocking(waits, &thread->wait, now);
}

bool sprof_wait_cut_short(struct sprof_waits *waits,
			  struct sprof_thread *thread)
{
	struct sprof_thread_wait *wait = &thread->wait;
	u64 until = waits->sampler->until, weight;

	lockdep_assert_held(&wait->lock);
	if (!is_wanted(waits, thread->task, task_cpu(thread->task)))
		return false;
	/* Only its state tells of a wake-up that came before the switch. */
	if (wait->woken < waits->sampler->from && !wait->preempted &&
	    !task_is_running(thread->task) &&
	    READ_ONCE(thread->task->__state) != TASK_WAKING) {
		wait->woken = until;
		wait->blocked_weight = weigh(waits, wait, wait->began, until);
	}
	weight = weigh(waits, wait, runnable_since(wait), until);
	if (!weight && !wait->blocked_weight)
		return false;
	note(waits, &waits->swept, thread, until, weight);
	return true;
}

/*
 * Both run with preemption off. Waking is first: a switch must never find a wake-up
 * missing.
 */
static const struct sprof_hook hooks[] = { { "sched_waking", on_waking },
					   { "sched_switch", on_switch },
					   {} };

static void detach(struct sprof_waits *waits)
{
	unsigned int cpu;

	if (!waits->attached)
		return;
	waits->attached = false;
	sprof_hooks_detach(hooks, waits);
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(waits->cpus, cpu)->work);
}

/* Once the probes have gone, nothing else writes to a CPU's tally. */
static void count_swept(struct sprof_waits *waits)
{
	struct sprof_tally *tally = sprof_trigger_any_tally(waits->trigger);

	tally->taken += waits->swept_tally.taken;
	tally->lost += waits->swept_tally.lost;
	tally->lost_weight += waits->swept_tally.lost_weight;
}

/* The probes stay until the end: they hold each thread still for the sweep. */
static void sweep(struct work_struct *work)
{
	struct sprof_waits *waits =
		container_of(work, struct sprof_waits, sweep);
	struct sprof_sampler *sampler = waits->sampler;

	/* From here on the probes lock every thread that they wake or run. */
	synchronize_rcu();
	sprof_waits_sweep(waits);
	detach(waits);
	count_swept(waits);
	/* Pairs with finished(). */
	atomic_dec_return_release(&sampler->flushing);
	sprof_notes_wake(&sampler->notes);
}

static void wait_start(struct sprof_trigger *trigger)
{
	struct sprof_waits *waits = trigger->data;

	WRITE_ONCE(waits->steady_from, trigger->sampler->from);
}

static void wait_stop(struct sprof_trigger *trigger)
{
	struct sprof_waits *waits = trigger->data;

	WRITE_ONCE(waits->steady_from, U64_MAX);
	atomic_inc(&trigger->sampler->flushing);
	queue_work(system_dfl_wq, &waits->sweep);
}

static int attach(struct sprof_waits *waits, struct sprof_sampler *sampler)
{
	unsigned int number;
	int err;

	check_trace_callback_type_sched_waking(on_waking);
	check_trace_callback_type_sched_switch(on_switch);

	for_each_possible_cpu(number) {
		struct sprof_wait_cpu *cpu = per_cpu_ptr(waits->cpus, number);

		cpu->work = IRQ_WORK_INIT_HARD(finish_capture);
		cpu->waits = waits;
	}
	err = sprof_sampler_add_sweep_lane(sampler);
	err = err ?: sprof_sampler_track_threads(sampler);
	if (err)
		return err;
	waits->threads = sampler->threads;
	if (!sampler->follows)
		sprof_threads_follow_all(waits->threads);
	return sprof_hooks_attach(hooks, waits);
}

static int wait_init(struct sprof_trigger *trigger,
		     const struct sprof_source *arg)
{
	struct sprof_sampler *sampler = trigger->sampler;
	struct sprof_waits *waits;
	int err;

	if (sampler->waits)
		return -EEXIST;
	waits = kzalloc(sizeof(*waits), GFP_KERNEL_ACCOUNT);
	if (!waits)
		return -ENOMEM;
	waits->trigger = trigger;
	waits->sampler = sampler;
	waits->pace = trigger->pace;
	waits->period = trigger->period;
	waits->steady_from = U64_MAX;
	INIT_WORK(&waits->sweep, sweep);
	waits->cpus =
		alloc_percpu_gfp(struct sprof_wait_cpu, GFP_KERNEL_ACCOUNT);
	err = waits->cpus ? attach(waits, sampler) : -ENOMEM;
	if (err) {
		free_percpu(waits->cpus);
		kfree(waits);
		return err;
	}
	waits->attached = true;
	sampler->waits = true;
	trigger->data = waits;
	return 0;
}

static void wait_deinit(struct sprof_trigger *trigger)
{
	struct sprof_waits *waits = trigger->data;

	WRITE_ONCE(waits->abandoned, true);
	cancel_work_sync(&waits->sweep);
	detach(waits);
	trigger->sampler->waits = false;
	free_percpu(waits->cpus);
	kfree(waits);
}

const struct sprof_source_type sprof_wait_source = {
	.number = SPROF_SOURCE_WAIT,
	.feature = SPROF_FEATURE_WAIT,
	.init = wait_init,
	.deinit = wait_deinit,
	.start = wait_start,
	.stop = wait_stop,
};
