// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_NMI. The online CPUs form a circle, in which each one's timer
 * sends an NMI to the next. So every CPU has one sender, and the full rate.
 *
 * An NMI does not say who sent it. A sender leaves a request, and whichever NMI
 * comes first claims that. If it was another's, ours follows with nothing to
 * claim, and has to be kept from the kernel, which would log it or panic.
 */
#include <linux/delay.h>

#include "arch/nmi.h"
#include "sample.h"
#include "source/ticker.h"

/* A CPU holds one NMI back while it serves another, and no more. */
#define MAX_STRAYS 2

#define DELIVERY_JIFFIES HZ

struct station {
	/* As a sender. */
	struct hrtimer timer;
	/* As a target. */
	atomic_t senders; /* that are about to interrupt it */
	atomic64_t request; /* the weight asked for; 0 if no NMI is on its way */
	unsigned int strays; /* NMIs of ours that may yet come unclaimed */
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

	if (!weight)
		return false;
	if (station->strays < MAX_STRAYS)
		station->strays++;
	sample(regs, weight);
	return true;
}

/* In an NMI that nobody has claimed. */
static bool forgive(struct pt_regs *regs)
{
	struct station *station = this_cpu_ptr(&stations);

	if (!station->strays)
		return false;
	station->strays--;
	return true;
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
	else if (num_online_cpus() == 1)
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

/* Leaves no NMI on its way here, where there may soon be no handler for it. */
static void nmi_cpu_stop(struct sprof_trigger *trigger)
{
	struct station *station = this_cpu_ptr(&stations);
	unsigned long limit;

	hrtimer_cancel(&station->timer);
	cpumask_clear_cpu(smp_processor_id(), &circle);
	/* Pairs with interrupt(). */
	smp_mb__after_atomic();
	while (atomic_read_acquire(&station->senders))
		cond_resched();
	limit = jiffies + DELIVERY_JIFFIES;
	while (atomic64_read(&station->request) && time_before(jiffies, limit))
		cond_resched();
}

static int nmi_init(struct sprof_trigger *trigger,
		    const struct sprof_source *arg)
{
	unsigned int cpu;
	int err;

	if (!sprof_arch_nmi())
		return -EOPNOTSUPP;
	if (num_online_cpus() < 2)
		return -ENODEV;
	if (cmpxchg(&owner, NULL, trigger))
		return -EBUSY;
	for_each_possible_cpu(cpu)
		per_cpu(stations, cpu).strays = 0;
	err = sprof_arch_nmi()->attach(claim, forgive);
	if (err)
		xchg(&owner, NULL);
	return err;
}

static void nmi_deinit(struct sprof_trigger *trigger)
{
	/* A stray has been sent by now, and takes microseconds to arrive. */
	usleep_range(1000, 2000);
	sprof_arch_nmi()->detach();
	xchg(&owner, NULL);
}

const struct sprof_source_type sprof_nmi_source = {
	.number = SPROF_SOURCE_NMI,
	.feature = SPROF_FEATURE_NMI,
	.nests = true,
	.everywhere = true,
	.init = nmi_init,
	.deinit = nmi_deinit,
	.cpu_start = nmi_cpu_start,
	.cpu_stop = nmi_cpu_stop,
};
