// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "session.h"

#define for_each_trigger(session, trigger)                             \
	for ((trigger) = (session)->triggers;                          \
	     (trigger) < (session)->triggers + (session)->nr_triggers; \
	     (trigger)++)

static enum cpuhp_state hotplug_state;
static atomic_t nr_sessions;

/*
 * The sessions that run. The hotplug lock keeps the callbacks out while this changes,
 * and @running_lock other sessions.
 *
 * A hotplug instance for each would be simpler, but adding or removing one waits for
 * an ordinary thread on every CPU, and a real-time thread may never let that run.
 */
static LIST_HEAD(running);
static DEFINE_SPINLOCK(running_lock);

static bool runs_on(const struct sprof_trigger *trigger, unsigned int cpu)
{
	return cpu == trigger->helper_cpu ||
	       cpumask_test_cpu(cpu, trigger->sampler->wanted);
}

static bool needs_starting(int cpu, void *data)
{
	struct sprof_session *session = data;
	struct sprof_trigger *trigger;

	for_each_trigger(session, trigger)
		if (trigger->type->cpu_start && runs_on(trigger, cpu))
			return true;
	return false;
}

/* On the CPU concerned, with interrupts off. */
static void start_this_cpu(void *data)
{
	struct sprof_session *session = data;
	struct sprof_trigger *trigger;

	for_each_trigger(session, trigger)
		if (trigger->type->cpu_start &&
		    runs_on(trigger, smp_processor_id()))
			trigger->type->cpu_start(trigger);
}

static void stop_cpu(struct sprof_session *session, unsigned int cpu)
{
	struct sprof_trigger *trigger;

	for_each_trigger(session, trigger)
		if (trigger->type->cpu_stop && runs_on(trigger, cpu))
			trigger->type->cpu_stop(trigger, cpu);
}

/* On @cpu. It never fails: a profiler must not keep a CPU down. */
static int on_cpu_up(unsigned int cpu)
{
	struct sprof_session *session;

	list_for_each_entry(session, &running, running) {
		if (cpumask_test_cpu(cpu, session->sampler->wanted))
			sprof_sampler_add_cpu(session->sampler, cpu);
		local_irq_disable();
		start_this_cpu(session);
		local_irq_enable();
	}
	return 0;
}

static int on_cpu_down(unsigned int cpu)
{
	struct sprof_session *session;

	list_for_each_entry(session, &running, running)
		stop_cpu(session, cpu);
	return 0;
}

static void start_cpus(struct sprof_session *session)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_cpu_and(cpu, session->sampler->wanted, cpu_online_mask)
		sprof_sampler_add_cpu(session->sampler, cpu);
	on_each_cpu_cond(needs_starting, start_this_cpu, session, true);
	spin_lock(&running_lock);
	list_add(&session->running, &running);
	spin_unlock(&running_lock);
	cpus_read_unlock();
}

static void stop_cpus(struct sprof_session *session)
{
	unsigned int cpu;

	cpus_read_lock();
	spin_lock(&running_lock);
	list_del(&session->running);
	spin_unlock(&running_lock);
	for_each_online_cpu(cpu)
		stop_cpu(session, cpu);
	cpus_read_unlock();
}

int sprof_sessions_init(void)
{
	int state = cpuhp_setup_state_nocalls(
		CPUHP_AP_ONLINE_DYN, "sprof:online", on_cpu_up, on_cpu_down);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void sprof_sessions_deinit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}

static void enter(struct sprof_session *session, enum sprof_state state)
{
	/* Pairs with sprof_session_state(). */
	smp_store_release(&session->state, state);
}

int sprof_session_setup(struct sprof_session *session,
			const struct sprof_setup *arg)
{
	struct sprof_sampler *sampler;

	if (arg->reserved || arg->ring_bytes < SPROF_MIN_RING_BYTES ||
	    arg->ring_bytes > SPROF_MAX_RING_BYTES || !arg->depth ||
	    arg->depth > SPROF_MAX_DEPTH ||
	    arg->copy_bytes > SPROF_MAX_COPY_BYTES)
		return -EINVAL;
	if (!atomic_add_unless(&nr_sessions, 1, SPROF_MAX_SESSIONS))
		return -EBUSY;
	sampler = sprof_sampler_create(arg, session->pid_ns);
	if (IS_ERR(sampler)) {
		atomic_dec(&nr_sessions);
		return PTR_ERR(sampler);
	}
	session->sampler = sampler;
	enter(session, SPROF_READY);
	return 0;
}

int sprof_session_add_source(struct sprof_session *session,
			     const struct sprof_source *arg)
{
	unsigned int number = session->nr_triggers;
	struct sprof_trigger *trigger = session->triggers + number;
	int err;

	if (number == SPROF_MAX_SOURCES)
		return -ENOSPC;
	err = sprof_trigger_init(trigger, session->sampler, arg, number);
	if (err)
		return err;
	if (arg->flags & SPROF_SOURCE_F_TRY) {
		sprof_trigger_deinit(trigger);
		return 0;
	}
	session->sampler->nests |= trigger->type->nests;
	return session->nr_triggers++;
}

/*
 * Interrupts are off so that no sample falls between reading and storing the
 * time.
 */
static void stamp(u64 *time)
{
	local_irq_disable();
	WRITE_ONCE(*time, ktime_get_ns());
	local_irq_enable();
}

/*
 * Reaching every CPU can take long. All sources count the same stretch of time,
 * during which all of them run.
 */
int sprof_session_start(struct sprof_session *session)
{
	struct sprof_trigger *trigger;

	if (!session->nr_triggers)
		return -EBADFD;
	start_cpus(session);
	stamp(&session->sampler->from);
	for_each_trigger(session, trigger)
		if (trigger->type->start)
			trigger->type->start(trigger);
	enter(session, SPROF_RUNNING);
	return 0;
}

void sprof_session_stop(struct sprof_session *session)
{
	struct sprof_trigger *trigger;

	stamp(&session->sampler->until);
	stop_cpus(session);
	for_each_trigger(session, trigger)
		if (trigger->type->stop)
			trigger->type->stop(trigger);
	enter(session, SPROF_STOPPED);
	wake_up_all(&session->sampler->sideband.readers);
}

static int put_tally(const struct sprof_stats *arg, unsigned int index,
		     const struct sprof_throttle *throttle)
{
	/* Each count is right, though the CPU may be between two of them. */
	struct sprof_tally tally = data_race(throttle->tally);
	size_t size = min_t(size_t, arg->tally_size, sizeof(tally));
	void __user *to =
		u64_to_user_ptr(arg->tallies + (u64)index * arg->tally_size);

	tally.shift = sprof_throttle_recent_shift(throttle, arg->now);
	if (copy_to_user(to, &tally, size) ||
	    clear_user(to + size, arg->tally_size - size))
		return -EFAULT;
	return 0;
}

static int put_tallies(struct sprof_session *session, struct sprof_stats *arg)
{
	struct sprof_trigger *trigger;
	unsigned int cpu, nr = 0;

	if (arg->nr_tallies &&
	    (arg->tally_size < offsetofend(struct sprof_tally, hindered) ||
	     arg->tally_size > PAGE_SIZE))
		return -EINVAL;
	for_each_possible_cpu(cpu) {
		if (!READ_ONCE(per_cpu_ptr(session->sampler->cpus, cpu)->used))
			continue;
		for_each_trigger(session, trigger) {
			if (nr < arg->nr_tallies &&
			    put_tally(arg, nr,
				      per_cpu_ptr(trigger->throttle, cpu)))
				return -EFAULT;
			nr++;
		}
	}
	arg->nr_tallies = nr;
	return 0;
}

int sprof_session_stats(struct sprof_session *session, struct sprof_stats *arg)
{
	struct sprof_sampler *sampler = session->sampler;
	struct sprof_threads *threads = sampler->threads;

	arg->now = ktime_get_ns();
	arg->started = session->state == SPROF_READY ? 0 : sampler->from;
	arg->stopped = session->state == SPROF_STOPPED ? sampler->until : 0;
	arg->table_bytes = sampler->objects.table_bytes;
	arg->threads = threads ? READ_ONCE(threads->count) : 0;
	arg->threads_missed = threads ? atomic64_read(&threads->missed) : 0;
	arg->objects_missed = atomic64_read(&sampler->objects.missed);
	arg->pins_expired = READ_ONCE(sampler->objects.pins_expired);
	arg->notes_lost = atomic64_read(&sampler->sideband.lost);
	arg->seed = sampler->seed;
	/* Pairs with announce_listing(). */
	arg->waits_listed = smp_load_acquire(&sampler->waits_listed);
	return put_tallies(session, arg);
}

struct sprof_session *sprof_session_create(void)
{
	struct sprof_session *session;

	session = kzalloc(sizeof(*session), GFP_KERNEL_ACCOUNT);
	if (!session)
		return NULL;
	mutex_init(&session->lock);
	mutex_init(&session->read_lock);
	session->state = SPROF_NEW;
	session->pid_ns = get_pid_ns(task_active_pid_ns(current));
	return session;
}

/* The descriptor is closed, so no ioctl or read is under way. */
void sprof_session_destroy(struct sprof_session *session)
{
	struct sprof_trigger *trigger;

	if (session->state == SPROF_RUNNING)
		sprof_session_stop(session);
	for_each_trigger(session, trigger)
		sprof_trigger_deinit(trigger);
	if (session->sampler) {
		sprof_sampler_destroy(session->sampler);
		atomic_dec(&nr_sessions);
	}
	put_pid_ns(session->pid_ns);
	mutex_destroy(&session->read_lock);
	mutex_destroy(&session->lock);
	kfree(session);
}
