// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_NMI. The sampled CPUs form a ring, in which each one's timer
 * sends an NMI to the next. So every CPU has one sender, and the full rate. A
 * CPU that is sampled alone is joined by a helper, which only sends.
 *
 * An NMI does not identify its sender. So the sender stores a request, which
 * the next NMI takes. If that NMI was somebody else's, ours follows and finds
 * no request. Unclaimed, it would go to every NMI_UNKNOWN handler, and a
 * watchdog's handler panics. So a CPU that has had a request claims every NMI.
 */
#include <linux/delay.h>
#include <linux/sched/isolation.h>

#include "arch/nmi.h"
#include "sample.h"
#include "source/ticker.h"

#define DELIVERY_JIFFIES HZ

/* The bounds of the time between the turns in which the senders fire. */
#define MIN_TURN_NS (20 * NSEC_PER_USEC)
#define MAX_TURN_NS (250 * NSEC_PER_USEC)

struct nmi_cpu {
	/* As a sender. */
	struct sprof_ticker ticker;
	/* As a target. */
	atomic_t senders; /* that are about to interrupt it */
	atomic64_t request; /* the weight asked for; 0 if no NMI is on its way */
	bool targeted; /* it has had a request */
};

/* NMI handlers are global, so only one session can have this source. */
static DEFINE_PER_CPU(struct nmi_cpu, nmi_cpus);
static struct sprof_trigger *owner;
static struct cpumask cpu_ring;

/* In an NMI. */
static void sample(struct pt_regs *regs, u64 weight)
{
	struct sprof_throttle *throttle = this_cpu_ptr(owner->throttle);
	struct sprof_sampler *sampler = owner->sampler;
	struct sprof_hit hit = {
		.regs = regs,
		.time = ktime_get_mono_fast_ns(),
		.weight = weight,
		.flags = sprof_interrupt_flags(regs),
	};
	u64 period = owner->period << throttle->shift;

	if (!sprof_sampler_is_on(sampler, hit.time))
		return;
	if (weight > period)
		throttle->tally.late += div64_u64(weight, period) - 1;
	throttle->tally.slowed += !!throttle->shift;
	if (sprof_sample_wanted(sampler, &throttle->tally, weight))
		sprof_sample_take(sampler, &throttle->tally, &hit);
	sprof_throttle_charge(owner, hit.time);
}

/* In every NMI. */
static bool claim(struct pt_regs *regs)
{
	struct nmi_cpu *state = this_cpu_ptr(&nmi_cpus);
	u64 weight = atomic64_xchg(&state->request, 0);

	if (weight) {
		WRITE_ONCE(state->targeted, true);
		sample(regs, weight);
	}
	return READ_ONCE(state->targeted);
}

/* In the sender's timer interrupt. */
static void interrupt(unsigned int cpu, u64 weight)
{
	struct nmi_cpu *state = per_cpu_ptr(&nmi_cpus, cpu);

	atomic_inc(&state->senders);
	/* Pairs with nmi_cpu_stop(): it waits for us, or we see it gone. */
	smp_mb__after_atomic();
	/* With an NMI on its way, the weight joins that one's. */
	if (cpumask_test_cpu(cpu, &cpu_ring) &&
	    !atomic64_fetch_add(weight, &state->request))
		sprof_arch_nmi()->send(cpu);
	atomic_dec_return_release(&state->senders);
}

/*
 * If a sender and its target both fired at the tick, every NMI would sample the
 * target's timer interrupt. So neighbours in the ring take different turns, and all
 * leave the first turn to a timer source.
 */
static u64 delay_of(unsigned int sender, unsigned int target)
{
	unsigned int turn = bitmap_weight(cpumask_bits(&cpu_ring), sender) % 2;

	/* The last of an odd number has a neighbour in each of the two turns. */
	if (target < sender && !turn)
		turn = 2;
	turn += READ_ONCE(owner->sampler->has_timer);
	return turn * clamp_t(u64, owner->period / 8, MIN_TURN_NS, MAX_TURN_NS);
}

/* In the timer interrupt. */
static enum hrtimer_restart tick(struct hrtimer *timer)
{
	struct sprof_ticker *ticker = this_cpu_ptr(&nmi_cpus.ticker);
	struct sprof_throttle *throttle = this_cpu_ptr(owner->throttle);
	unsigned int self = smp_processor_id(), cpu;
	u64 now = ktime_get_mono_fast_ns(), weight;

	cpu = cpumask_next(self, &cpu_ring);
	if (cpu >= nr_cpu_ids)
		cpu = min(cpumask_first(&cpu_ring), self);
	ticker->delay = delay_of(self, cpu);
	if (!sprof_ticker_is_due(ticker, now))
		return HRTIMER_RESTART;
	weight = sprof_ticker_period(ticker);
	sprof_ticker_advance(
		ticker, READ_ONCE(per_cpu_ptr(owner->throttle, cpu)->shift));
	weight += sprof_ticker_catch_up(ticker, now) *
		  sprof_ticker_period(ticker);

	if (!cpumask_test_cpu(cpu, owner->sampler->wanted) ||
	    !sprof_sampler_is_on(owner->sampler, now))
		return HRTIMER_RESTART;
	if (cpu != self)
		interrupt(cpu, weight);
	else
		throttle->tally.unsampled += weight;
	return HRTIMER_RESTART;
}

static void nmi_cpu_start(struct sprof_trigger *trigger)
{
	struct nmi_cpu *state = this_cpu_ptr(&nmi_cpus);

	atomic64_set(&state->request, 0);
	smp_mb__before_atomic(); /* or a sender could find an old request */
	cpumask_set_cpu(smp_processor_id(), &cpu_ring);
	sprof_ticker_start(&state->ticker, trigger, tick);
}

/* Leaves no NMI on its way to @cpu, where there may soon be no handler for it. */
static void nmi_cpu_stop(struct sprof_trigger *trigger, unsigned int cpu)
{
	struct nmi_cpu *state = per_cpu_ptr(&nmi_cpus, cpu);
	unsigned long limit;

	hrtimer_cancel(&state->ticker.timer);
	cpumask_clear_cpu(cpu, &cpu_ring);
	/* Pairs with interrupt(). */
	smp_mb__after_atomic();
	while (atomic_read_acquire(&state->senders))
		cond_resched();
	limit = jiffies + DELIVERY_JIFFIES;
	while (atomic64_read(&state->request) && time_before(jiffies, limit))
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
		WRITE_ONCE(per_cpu(nmi_cpus, cpu).targeted, false);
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
