// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_NMI. The sampled CPUs form a circle, in which each one's timer sends
 * an NMI to the next. So every CPU has one sender, and the full rate. A CPU that is
 * sampled alone is joined by a helper, which only sends.
 *
 * An NMI does not say who sent it. A sender leaves a request, and whichever NMI
 * comes first takes that. If it was another's, ours follows and finds none. Left
 * unclaimed, it would go to the handlers of unknown NMIs, which are all called
 * whatever the first one answers, and a watchdog's panics. So a CPU that has had a
 * request claims every NMI.
 */
#include <linux/delay.h>
#include <linux/sched/isolation.h>

#include "arch/nmi.h"
#include "sample.h"
#include "source/ticker.h"

#define DELIVERY_JIFFIES HZ

struct station {
	/* As a sender. */
	struct hrtimer timer;
	/* As a target. */
	atomic_t senders; /* that are about to interrupt it */
	atomic64_t request; /* the weight asked for; 0 if no NMI is on its way */
	bool targeted; /* it has had a request */
};

/* The kernel's list of handlers is the machine's, and so there is one source. */
static DEFINE_PER_CPU(struct station, stations);
static struct sprof_trigger *owner;
static struct cpumask circle;

static void sample(struct pt_regs *regs, u64 weight)
{
	struct sprof_pace *pace = this_cpu_ptr(owner->pace);
	struct sprof_sampler *sampler = owner->sampler;
	struct sprof_hit hit = {
		.regs = regs,
		.time = ktime_get_mono_fast_ns(),
		.weight = weight,
		.flags = sprof_interrupt_flags(regs),
	};
	u64 period = owner->period << pace->shift;

	if (!sprof_sampler_is_on(sampler, hit.time))
		return;
	if (weight > period)
		pace->tally.late += div64_u64(weight, period) - 1;
	pace->tally.slowed += !!pace->shift;
	if (sprof_sample_wanted(sampler, &pace->tally, weight))
		sprof_sample_take(sampler, &pace->tally, &hit);
	sprof_pace_charge(owner, hit.time);
}

/* In every NMI. */
static bool claim(struct pt_regs *regs)
{
	struct station *station = this_cpu_ptr(&stations);
	u64 weight = atomic64_xchg(&station->request, 0);

	if (weight) {
		WRITE_ONCE(station->targeted, true);
		sample(regs, weight);
	}
	return READ_ONCE(station->targeted);
}

static void interrupt(unsigned int cpu, u64 weight)
{
	struct station *station = per_cpu_ptr(&stations, cpu);

	atomic_inc(&station->senders);
	/* Pairs with nmi_cpu_stop(): it waits for us, or we see it gone. */
	smp_mb__after_atomic();
	/* With an NMI on its way, the weight joins that one's. */
	if (cpumask_test_cpu(cpu, &circle) &&
	    !atomic64_fetch_add(weight, &station->request))
		sprof_arch_nmi()->send(cpu);
	atomic_dec_return_release(&station->senders);
}

/* In the timer interrupt. */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct sprof_pace *pace = this_cpu_ptr(owner->pace);
	unsigned int self = smp_processor_id(), cpu;
	u64 now = ktime_get_mono_fast_ns(), period, weight;

	cpu = cpumask_next(self, &circle);
	if (cpu >= nr_cpu_ids)
		cpu = min(cpumask_first(&circle), self);
	period = owner->period
		 << READ_ONCE(per_cpu_ptr(owner->pace, cpu)->shift);
	weight = period + period * sprof_ticker_advance(timer, &pace->random,
							period, now);

	if (!cpumask_test_cpu(cpu, owner->sampler->wanted) ||
	    !sprof_sampler_is_on(owner->sampler, now))
		return HRTIMER_RESTART;
	if (cpu != self)
		interrupt(cpu, weight);
	else
		pace->tally.unsampled += weight;
	return HRTIMER_RESTART;
}

static void nmi_cpu_start(struct sprof_trigger *trigger)
{
	struct station *station = this_cpu_ptr(&stations);

	atomic64_set(&station->request, 0);
	smp_mb__before_atomic(); /* or a sender could find an old request */
	cpumask_set_cpu(smp_processor_id(), &circle);
	sprof_ticker_start(&station->timer, trigger, tick);
}

/* Leaves no NMI on its way to @cpu, where there may soon be no handler for it. */
static void nmi_cpu_stop(struct sprof_trigger *trigger, unsigned int cpu)
{
	struct station *station = per_cpu_ptr(&stations, cpu);
	unsigned long limit;

	hrtimer_cancel(&station->timer);
	cpumask_clear_cpu(cpu, &circle);
	/* Pairs with interrupt(). */
	smp_mb__after_atomic();
	while (atomic_read_acquire(&station->senders))
		cond_resched();
	limit = jiffies + DELIVERY_JIFFIES;
	while (atomic64_read(&station->request) && time_before(jiffies, limit))
		cond_resched();
}

static void nmi_stop(struct sprof_trigger *trigger)
{
	unsigned int cpu;

	/* An NMI whose request another took has been sent, and takes microseconds. */
	usleep_range(1000, 2000);
	/* A handler that has taken its request may still be writing the sample. */
	synchronize_rcu();
	for_each_possible_cpu(cpu)
		WRITE_ONCE(per_cpu(stations, cpu).targeted, false);
}

/* False if no second CPU can be had. An isolated one is never borrowed. */
static bool find_sender(struct sprof_trigger *trigger)
{
	unsigned int cpu, sampled = 0;
	int helper = -1;

	rcu_read_lock();
	for_each_online_cpu(cpu) {
		if (cpumask_test_cpu(cpu, trigger->sampler->wanted))
			sampled++;
		else if (helper < 0 && housekeeping_cpu(cpu, HK_TYPE_DOMAIN) &&
			 housekeeping_cpu(cpu, HK_TYPE_TICK))
			helper = cpu;
	}
	rcu_read_unlock();
	if (sampled < 2)
		trigger->helper_cpu = helper;
	return sampled >= 2 || helper >= 0;
}

static int nmi_init(struct sprof_trigger *trigger,
		    const struct sprof_source *arg)
{
	int err;

	if (!sprof_arch_nmi())
		return -EOPNOTSUPP;
	if (!find_sender(trigger))
		return -ENODEV;
	if (cmpxchg(&owner, NULL, trigger))
		return -EBUSY;
	err = sprof_arch_nmi()->attach(claim);
	if (err)
		xchg(&owner, NULL);
	return err;
}

static void nmi_deinit(struct sprof_trigger *trigger)
{
	sprof_arch_nmi()->detach();
	xchg(&owner, NULL);
}

const struct sprof_source_type sprof_nmi_source = {
	.number = SPROF_SOURCE_NMI,
	.feature = SPROF_FEATURE_NMI,
	.nests = true,
	.init = nmi_init,
	.deinit = nmi_deinit,
	.stop = nmi_stop,
	.cpu_start = nmi_cpu_start,
	.cpu_stop = nmi_cpu_stop,
};
