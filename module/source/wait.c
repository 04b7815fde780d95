// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_WAIT. The scheduler's probes only stamp times, and a wait is
 * captured when it ends, if it weighs anything. So the cost follows the sampling
 * rate and not the rate of switches.
 */
#include <linux/slab.h>
#include <sprof/ticks.h>
#include <trace/events/sched.h>

#include "compat.h"
#include "source/futex.h"
#include "source/tasks.h"
#include "source/wait.h"
#include "tracepoint.h"

/* A wait for the CPU that is this long may have been one for a quota. */
#define SUSPECT_NS (5 * NSEC_PER_MSEC)

/* The next four run with interrupts off, and use this CPU's period. */

static u64 period_here(struct sprof_waits *waits)
{
	return waits->trigger->period
	       << __this_cpu_read(waits->throttle->shift);
}

static u64 tick_time(struct sprof_waits *waits, u64 index)
{
	unsigned int shift =
		waits->shift + __this_cpu_read(waits->throttle->shift);

	return waits->sampler->from + sprof_tick_time(waits->sampler->seed,
						      waits->period, shift,
						      index);
}

/*
 * The weight of the blocked or runnable part of a wait. A part of a period or more
 * counts in full, and a shorter one weighs a period for each tick in it. The choice
 * depends on the length alone, so either way the mean weight is the length.
 */
static u64 weigh(struct sprof_waits *waits, u64 from, u64 until)
{
	u64 start = READ_ONCE(waits->sampler->from);
	u64 period = period_here(waits), weight = 0, index, tick;

	from = max(from, start);
	until = min(until, READ_ONCE(waits->sampler->until));
	if (until <= from)
		return 0;
	if (until - from >= period)
		return until - from;
	for (index = div64_u64(from - start, period);
	     (tick = tick_time(waits, index)) < until; index++)
		if (tick >= from)
			weight += period;
	return weight;
}

static void update_gap(struct sprof_waits *waits, u64 now)
{
	struct sprof_tick_gap *gap = &this_cpu_ptr(waits->cpus)->gap;
	u64 start = READ_ONCE(waits->sampler->from);
	u64 period = period_here(waits), index;

	if (now < start || (now <= gap->until && period == gap->period))
		return;
	index = div64_u64(now - start, period);
	if (tick_time(waits, index) < now)
		index++;
	gap->from = index ? tick_time(waits, index - 1) + 1 : start;
	gap->until = tick_time(waits, index);
	/* Two ticks can be nearly two periods apart. */
	if (gap->until - gap->from >= period) {
		gap->from = max(gap->from, now - min(now, period / 2));
		gap->until = min(gap->until, gap->from + period - 1);
	}
	gap->period = period;
}

/* The fast path: true only if the part weighs nothing, and needs no lock. */
static __always_inline bool is_weightless(struct sprof_waits *waits,
					  const struct sprof_thread_wait *wait,
					  u64 from, u64 until)
{
	const struct sprof_tick_gap *gap = &this_cpu_ptr(waits->cpus)->gap;

	return wait->began >= READ_ONCE(waits->steady_from) &&
	       from >= gap->from && until <= gap->until;
}

/* The budget may change the period, and with it the ticks. */
static void charge(struct sprof_waits *waits, u64 start)
{
	update_gap(waits, sprof_throttle_charge(waits->trigger, start));
}

/* A thread that nobody was seen to wake has been runnable all along. */
static u64 runnable_since(const struct sprof_thread_wait *wait)
{
	return max(wait->began, wait->woken);
}

static struct sprof_stalls *stalls_of(struct sprof_waits *waits,
				      struct task_struct *task)
{
	return &per_cpu_ptr(waits->cpus, task_cpu(task))->stalls;
}

static bool was_throttled(struct sprof_waits *waits,
			  struct sprof_thread *thread, u64 end)
{
	u64 since = runnable_since(&thread->wait);

	return since < end &&
	       sprof_mostly_stalled(stalls_of(waits, thread->task),
				    thread->task, since, end,
				    thread->wait.stalled >= since);
}

/* The wait up to @end, with no weight and no waker. */
static void describe(struct sprof_waits *waits, struct sprof_wait *record,
		     struct sprof_thread *thread, u64 end)
{
	const struct sprof_thread_wait *wait = &thread->wait;
	u64 began = min(max(wait->began, READ_ONCE(waits->sampler->from)), end);

	*record = (struct sprof_wait){
		.sample.time = end,
		.sample.source = this_cpu_ptr(waits->throttle)->tally.source,
		.began = began,
		.woken = clamp(wait->woken, began, end),
		.flags = thread->task->in_iowait ? SPROF_WAIT_IO : 0,
	};
	if (was_throttled(waits, thread, end))
		record->flags |= SPROF_WAIT_THROTTLED;
	sprof_describe_futex(record, thread->task);
	sprof_identify_waiter(waits->sampler, record, thread->task);
}

/* The record of a wait that ends @now, but for its stacks. */
static void conclude(struct sprof_waits *waits, struct sprof_wait *record,
		     struct sprof_thread *thread, u64 now, u64 runnable_weight)
{
	const struct sprof_thread_wait *wait = &thread->wait;
	u64 until = READ_ONCE(waits->sampler->until);

	describe(waits, record, thread, min(now, until));
	record->sample.weight = wait->blocked_weight + runnable_weight;
	record->blocked_weight = wait->blocked_weight;
	if (now >= until)
		record->flags |= SPROF_WAIT_UNFINISHED;
	if (wait->blocked_weight && wait->woken < until)
		record->waker = wait->waker;
	if (!wait->open)
		return;
	record->flags |= SPROF_WAIT_WAS_OPEN;
	/* Another thread's exec, or the reaping, may have changed these since. */
	record->sample.pid = wait->open->record.sample.pid;
	record->sample.tid = wait->open->record.sample.tid;
	record->sample.born = wait->open->record.sample.born;
}

/* Leaves @record to the worker, which counts it. Any context. */
static void owe(struct sprof_waits *waits, struct sprof_open_wait *open,
		const struct sprof_wait *record)
{
	open->record = *record;
	llist_add(&open->link, &waits->owed);
}

/*
 * In hard IRQ context, as the context switch enables interrupts again: the
 * thread is current, and the runqueue is unlocked. The irq_work may also come
 * later, hence the check.
 */
static void finish_capture(struct irq_work *work)
{
	struct sprof_wait_cpu *cpu =
		container_of(work, struct sprof_wait_cpu, work);
	struct sprof_waits *waits = cpu->waits;
	struct sprof_throttle *throttle = this_cpu_ptr(waits->throttle);
	u64 start = ktime_get_mono_fast_ns();
	bool kept;

	if (cpu->waiter.task != current)
		cpu->waiter.task = NULL;
	kept = sprof_sample_waiter(waits->sampler, &cpu->waiter, NULL);
	if (cpu->open && !kept) {
		owe(waits, cpu->open, &cpu->waiter.record);
	} else {
		throttle->tally.slowed += !!throttle->shift;
		sprof_tally_count(&throttle->tally,
				  cpu->waiter.record.sample.weight, kept);
		/* A hard irq_work may take only raw locks, which rules out kfree(). */
		if (cpu->open)
			llist_add(&cpu->open->link, &waits->spent);
	}
	cpu->pending = false;
	charge(waits, start);
}

/* Under the runqueue lock, while this CPU's previous capture is unfinished. */
static noinline void miss_capture(struct sprof_waits *waits,
				  struct sprof_thread *thread, u64 now,
				  u64 runnable_weight)
{
	struct sprof_wait record;

	conclude(waits, &record, thread, now, runnable_weight);
	if (thread->wait.open)
		owe(waits, thread->wait.open, &record);
	else
		sprof_tally_count(&this_cpu_ptr(waits->throttle)->tally,
				  record.sample.weight, false);
}

/* Under the runqueue lock. It takes over the thread's open wait. */
static noinline void begin_capture(struct sprof_waits *waits,
				   struct sprof_thread *thread, u64 now,
				   u64 runnable_weight)
{
	struct sprof_wait_cpu *cpu = this_cpu_ptr(waits->cpus);

	if (!sprof_wait_is_wanted(waits, thread))
		return;
	if (cpu->pending) {
		miss_capture(waits, thread, now, runnable_weight);
	} else {
		conclude(waits, &cpu->waiter.record, thread, now,
			 runnable_weight);
		sprof_save_waiter(&cpu->waiter, thread->task);
		cpu->open = thread->wait.open;
		cpu->pending = true;
		irq_work_queue(&cpu->work);
		charge(waits, now);
	}
	WRITE_ONCE(thread->wait.open, NULL);
}

/* Any context. Most sessions meet no quota, and so never pay for these probes. */
static void want_wakeups(struct sprof_waits *waits)
{
	if (!SPROF_THROTTLES_GROUPS || READ_ONCE(waits->wakeups.wanted))
		return;
	if (!xchg(&waits->wakeups.wanted, true))
		irq_work_queue(&waits->wakeups.kick);
}

static noinline void end_wait(struct sprof_waits *waits,
			      struct sprof_thread *thread, u64 now)
{
	struct sprof_thread_wait *wait = &thread->wait;
	u64 weight;

	update_gap(waits, now);
	raw_spin_lock(&wait->lock);
	if (wait->began) {
		weight = weigh(waits, runnable_since(wait), now);
		if (sprof_group_of(&thread->task->se) && wait->woken &&
		    now >= wait->woken + SUSPECT_NS)
			want_wakeups(waits);
		if (weight || wait->blocked_weight || wait->open)
			begin_capture(waits, thread, now, weight);
		WRITE_ONCE(wait->began, 0);
	}
	raw_spin_unlock(&wait->lock);
}

static __always_inline void switch_waits(struct sprof_waits *waits,
					 bool preempt, struct task_struct *prev,
					 struct task_struct *next)
{
	struct sprof_thread *out = sprof_thread_active(waits->threads, prev);
	struct sprof_thread *in = sprof_thread_active(waits->threads, next);
	u64 now;

	if (!out && !in)
		return;
	if (out) {
		out->wait.woken = 0;
		out->wait.blocked_weight = 0;
		out->wait.preempted = preempt;
	}
	now = ktime_get_mono_fast_ns();
	if (out)
		WRITE_ONCE(out->wait.began, now);
	if (!in)
		return;
	if (likely(!in->wait.blocked_weight &&
		   is_weightless(waits, &in->wait, runnable_since(&in->wait),
				 now)))
		WRITE_ONCE(in->wait.began, 0);
	else
		end_wait(waits, in, now);
}

/* A task that is not followed can use up a quota too, while others wait behind it. */
static noinline void switch_with_stalls(struct sprof_waits *waits, bool preempt,
					struct task_struct *prev,
					struct task_struct *next)
{
	struct sprof_stalls *stalls = &this_cpu_ptr(waits->cpus)->stalls;
	const struct sched_entity *group = sprof_stalled_group(prev);

	switch_waits(waits, preempt, prev, next);
	if (group) {
		struct sprof_thread *out =
			sprof_thread_active(waits->threads, prev);
		u64 now = ktime_get_mono_fast_ns();

		sprof_stall_begin(stalls, group, now);
		if (out && (preempt || task_is_running(prev)))
			out->wait.stalled = now;
		want_wakeups(waits);
	}
	sprof_stalls_end(stalls, next);
}

/* Under the runqueue lock, with @prev still current. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next, unsigned int prev_state)
{
	struct sprof_waits *waits = data;

	if (unlikely(sprof_stalled_group(prev) ||
		     __this_cpu_read(waits->cpus->stalls.lasting)))
		switch_with_stalls(waits, preempt, prev, next);
	else
		switch_waits(waits, preempt, prev, next);
}

static noinline void end_blocking(struct sprof_waits *waits,
				  struct sprof_thread_wait *wait, u64 now)
{
	update_gap(waits, now);
	raw_spin_lock(&wait->lock);
	if (wait->began) {
		wait->woken = now;
		wait->blocked_weight = weigh(waits, wait->began, now);
		if (wait->blocked_weight) {
			sprof_save_waker(waits->sampler, &wait->waker);
			charge(waits, now);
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
	if (likely(is_weightless(waits, &thread->wait, thread->wait.began,
				 now)))
		thread->wait.woken = now;
	else
		end_blocking(waits, &thread->wait, now);
}

/*
 * Under the lock of the runqueue that @task has just joined. Before that, a group that
 * is out of quota looks like one that is empty.
 */
static void on_wakeup(void *data, struct task_struct *task)
{
	const struct sched_entity *group = sprof_dequeued_group(task);
	struct sprof_waits *waits = data;
	struct sprof_thread *thread;
	u64 now;

	if (likely(!group) || !task->se.on_rq || sprof_task_on_cpu(task))
		return;
	now = ktime_get_mono_fast_ns();
	sprof_stall_begin(stalls_of(waits, task), group, now);
	thread = sprof_thread_active(waits->threads, task);
	if (thread)
		thread->wait.stalled = now;
}

static bool is_blocked(struct sprof_waits *waits, struct sprof_thread *thread)
{
	/* Only its state tells of a wake-up that came before the switch. */
	return thread->wait.woken < waits->sampler->from &&
	       !thread->wait.preempted && !task_is_running(thread->task) &&
	       READ_ONCE(thread->task->__state) != TASK_WAKING;
}

bool sprof_wait_cut_short(struct sprof_waits *waits,
			  struct sprof_thread *thread)
{
	struct sprof_thread_wait *wait = &thread->wait;
	u64 until = waits->sampler->until, weight;

	lockdep_assert_held(&wait->lock);
	if (is_blocked(waits, thread)) {
		wait->woken = until;
		wait->blocked_weight = weigh(waits, wait->began, until);
	}
	weight = weigh(waits, runnable_since(wait), until);
	if (!weight && !wait->blocked_weight && !wait->open)
		return false;
	conclude(waits, &waits->flushed.record, thread, until, weight);
	sprof_save_waiter(&waits->flushed, thread->task);
	/* The probes are still attached, and must not end it again at the next wait. */
	waits->spare = wait->open;
	WRITE_ONCE(wait->open, NULL);
	return true;
}

bool sprof_wait_open(struct sprof_waits *waits, struct sprof_thread *thread)
{
	struct sprof_wait *record = &waits->flushed.record;
	struct sprof_thread_wait *wait = &thread->wait;
	/* A runnable thread's @woken must be before the record's time. */
	u64 now = max(ktime_get_mono_fast_ns(), runnable_since(wait) + 1);

	lockdep_assert_held(&wait->lock);
	if (!sprof_sampler_is_on(waits->sampler, now) ||
	    (!wait->open && !waits->spare))
		return false;
	describe(waits, record, thread, now);
	record->flags |= SPROF_WAIT_OPEN;
	wait->listed_blocked = is_blocked(waits, thread);
	if (wait->listed_blocked) {
		record->woken = now;
		record->flags &= ~SPROF_WAIT_THROTTLED;
	}
	if (!wait->open) {
		waits->spare->record = *record;
		WRITE_ONCE(wait->open, waits->spare);
		waits->spare = NULL;
	}
	sprof_save_waiter(&waits->flushed, thread->task);
	return true;
}

/*
 * All run with preemption off. Waking is first: a switch must never find a wake-up
 * missing.
 */
static const struct sprof_hook hooks[] = { { "sched_waking", on_waking },
					   { "sched_switch", on_switch },
					   {} };
static const struct sprof_hook wakeup_hooks[] = { { "sched_wakeup", on_wakeup },
						  { "sched_wakeup_new",
						    on_wakeup },
						  {} };

/* Should this fail, only some marks of throttling are missing. */
static void attach_wakeups(struct work_struct *work)
{
	struct sprof_waits *waits =
		container_of(work, struct sprof_waits, wakeups.work);

	waits->wakeups.attached = !sprof_hooks_attach(wakeup_hooks, waits);
}

/* In hard IRQ context (irq_work), since a probe cannot queue work. */
static void kick_wakeups(struct irq_work *kick)
{
	queue_work(system_dfl_wq,
		   &container_of(kick, struct sprof_waits, wakeups.kick)
			    ->wakeups.work);
}

/* Returns once every wait that the caller has seen to end is in a ring, or owed. */
static void await_captures(struct sprof_waits *waits)
{
	unsigned int cpu;

	/* Pairs with irq_work_queue(), which comes before a wait's @began changes. */
	smp_rmb();
	for_each_possible_cpu(cpu)
		irq_work_sync(&per_cpu_ptr(waits->cpus, cpu)->work);
	/* Pairs with the end of the irq_work: what it wrote is seen from here on. */
	smp_rmb();
}

static void detach(struct sprof_waits *waits)
{
	if (!waits->attached)
		return;
	waits->attached = false;
	sprof_hooks_detach(hooks, waits);
	await_captures(waits);
	irq_work_sync(&waits->wakeups.kick);
	cancel_work_sync(&waits->wakeups.work);
	if (waits->wakeups.attached)
		sprof_hooks_detach(wakeup_hooks, waits);
}

/* Once the probes have gone, nothing else writes to a CPU's tally. */
static void count_flushed(struct sprof_waits *waits)
{
	struct sprof_tally *tally = sprof_trigger_any_tally(waits->trigger);

	tally->taken += waits->flushed_tally.taken;
	tally->lost += waits->flushed_tally.lost;
	tally->lost_weight += waits->flushed_tally.lost_weight;
}

static void announce_listing(struct sprof_sampler *sampler, u64 before)
{
	/* Pairs with sprof_session_stats(): the records can be read. */
	smp_store_release(&sampler->waits_listed, before);
	sprof_sampler_urge_reader(sampler);
}

/* One work item does the listings and the stop's flush, so they never overlap. */
static void serve(struct work_struct *work)
{
	struct sprof_waits *waits =
		container_of(work, struct sprof_waits, work);
	struct sprof_sampler *sampler = waits->sampler;
	struct sprof_wait_request request;

	if (!waits->attached)
		return;
	spin_lock(&waits->lock);
	request = waits->request;
	waits->request.limit = 0;
	waits->request.again = false;
	spin_unlock(&waits->lock);

	/* The probes are attached, so a wait's lock keeps its thread off the CPU. */
	sprof_waits_flush(waits, &request);
	if (request.stop)
		detach(waits);
	else
		await_captures(waits);
	sprof_waits_settle(waits);
	/* A stop cuts a listing short, and then its flush completes it. */
	if (request.stop || READ_ONCE(sampler->until) == U64_MAX)
		announce_listing(sampler, request.before);
	if (request.stop) {
		count_flushed(waits);
		/* Pairs with finished(). */
		atomic_dec_return_release(&sampler->flushing);
	}
	sprof_sideband_wake(&sampler->sideband);
}

void sprof_waits_list(struct sprof_waits *waits, u64 before, bool again)
{
	u64 limit = min(before, ktime_get_ns());

	/* For the reader, no wait began before the start. */
	if (limit <= waits->sampler->from)
		limit = 0;
	WRITE_ONCE(waits->steady_from, max(waits->steady_from, limit));
	spin_lock(&waits->lock);
	waits->request.before = before;
	waits->request.again |= again;
	waits->request.limit = max(waits->request.limit, limit);
	spin_unlock(&waits->lock);
	queue_work(system_dfl_wq, &waits->work);
}

static void wait_start(struct sprof_trigger *trigger)
{
	struct sprof_waits *waits = trigger->data;

	WRITE_ONCE(waits->steady_from, trigger->sampler->from);
	sprof_tasks_start(trigger->sampler);
}

static void wait_stop(struct sprof_trigger *trigger)
{
	struct sprof_waits *waits = trigger->data;

	WRITE_ONCE(waits->steady_from, U64_MAX);
	sprof_tasks_stop(trigger->sampler);
	atomic_inc(&trigger->sampler->flushing);
	spin_lock(&waits->lock);
	waits->request.limit = trigger->sampler->until;
	waits->request.stop = true;
	spin_unlock(&waits->lock);
	queue_work(system_dfl_wq, &waits->work);
}

/* A source that was only tried has left each wait as its probes last saw it. */
static void forget_waits(struct sprof_threads *threads)
{
	struct sprof_thread *thread;
	u64 now = ktime_get_ns();
	unsigned int bucket;

	rcu_read_lock();
	hash_for_each_rcu(threads->table, bucket, thread, link) {
		thread->wait.preempted = false;
		WRITE_ONCE(thread->wait.began, now);
	}
	rcu_read_unlock();
}

static int attach(struct sprof_waits *waits, struct sprof_sampler *sampler)
{
	unsigned int number;
	int err;

	check_trace_callback_type_sched_waking(on_waking);
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_wakeup(on_wakeup);
	check_trace_callback_type_sched_wakeup_new(on_wakeup);

	for_each_possible_cpu(number) {
		struct sprof_wait_cpu *cpu = per_cpu_ptr(waits->cpus, number);

		cpu->work = IRQ_WORK_INIT_HARD(finish_capture);
		cpu->waits = waits;
	}
	err = sprof_sampler_add_flush_context(sampler);
	err = err ?: sprof_sampler_track_threads(sampler);
	if (err)
		return err;
	waits->threads = sampler->threads;
	forget_waits(waits->threads);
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
	waits->throttle = trigger->throttle;
	waits->period = arg->period;
	waits->shift = arg->shift;
	trigger->period <<= arg->shift;
	waits->steady_from = U64_MAX;
	spin_lock_init(&waits->lock);
	INIT_WORK(&waits->work, serve);
	INIT_WORK(&waits->wakeups.work, attach_wakeups);
	init_irq_work(&waits->wakeups.kick, kick_wakeups);
	waits->cpus =
		alloc_percpu_gfp(struct sprof_wait_cpu, GFP_KERNEL_ACCOUNT);
	err = waits->cpus ? attach(waits, sampler) : -ENOMEM;
	if (err) {
		free_percpu(waits->cpus);
		kfree(waits);
		return err;
	}
	waits->attached = true;
	sampler->waits = waits;
	trigger->data = waits;
	return 0;
}

static void wait_deinit(struct sprof_trigger *trigger)
{
	struct sprof_waits *waits = trigger->data;

	WRITE_ONCE(waits->abandoned, true);
	cancel_work_sync(&waits->work);
	detach(waits);
	sprof_waits_settle(waits);
	kfree(waits->spare);
	trigger->sampler->waits = NULL;
	free_percpu(waits->cpus);
	kfree(waits);
}

const struct sprof_source_type sprof_wait_source = {
	.number = SPROF_SOURCE_WAIT,
	.feature = SPROF_FEATURE_WAIT,
	.uses = SPROF_USES_SHIFT,
	.init = wait_init,
	.deinit = wait_deinit,
	.start = wait_start,
	.stop = wait_stop,
};
