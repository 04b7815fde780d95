// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/string.h>

#include "lock.h"
#include "source/probe.h"

/*
 * The throttle assumes this period for probes, so a short burst is sampled in
 * full.
 */
#define THROTTLE_PERIOD NSEC_PER_MSEC

/* The throttle is reset after this long without a hit. */
#define QUIET (20 * NSEC_PER_MSEC)

int sprof_probe_init(struct sprof_trigger *trigger,
		     const struct sprof_source *arg)
{
	if (!arg->period || arg->period > U32_MAX)
		return -EINVAL;
	trigger->hits = arg->period;
	trigger->period = THROTTLE_PERIOD;
	return 0;
}

static void count(struct sprof_trigger *trigger, struct sprof_hit *hit)
{
	struct sprof_throttle *throttle = this_cpu_ptr(trigger->throttle);

	if (throttle->shift && (s64)(hit->time - throttle->last_hit) > QUIET) {
		sprof_throttle_reset(throttle, hit->time);
		throttle->due = min(throttle->due, trigger->hits);
	}
	throttle->last_hit = hit->time;
	if (++throttle->tally.owed < throttle->due)
		return;

	hit->weight = throttle->tally.owed;
	throttle->tally.owed = 0;
	if (throttle->shift) {
		throttle->tally.slowed++;
		throttle->tally.late += hit->weight - 1;
	}
	sprof_sample_take(trigger->sampler, &throttle->tally, hit);
	sprof_throttle_charge(trigger, hit->time);
	/*
	 * The interval is random, or sampling could lock onto one of two
	 * alternating callers.
	 */
	throttle->due = 1 + sprof_random_below(
				    &throttle->random,
				    (trigger->hits << throttle->shift) * 2 - 1);
}

/* Any context, with interrupts off. */
static void handle_hit(struct sprof_trigger *trigger, struct sprof_hit *hit,
		       bool nested)
{
	struct sprof_sampler *sampler = trigger->sampler;
	unsigned int cpu = raw_smp_processor_id();

	if (!cpumask_test_cpu(cpu, sampler->wanted))
		return;
	/* Here it is not safe to look the task up, or to read the clock. */
	if (nested || !rcu_is_watching() || !cpu_online(cpu)) {
		if (READ_ONCE(sampler->from) != U64_MAX &&
		    READ_ONCE(sampler->until) == U64_MAX)
			this_cpu_inc(trigger->throttle->tally.unsampled);
		return;
	}
	if (!sprof_sample_selected(sampler))
		return;
	hit->time = ktime_get_mono_fast_ns();
	if (sprof_sampler_is_on(sampler, hit->time))
		count(trigger, hit);
}

void sprof_probe_hit(struct sprof_trigger *trigger, struct sprof_hit *hit)
{
	unsigned long saved;
	bool nested;

	local_irq_save(saved);
	/* An NMI between the test and the claim has ended before we go on. */
	nested = __this_cpu_read(sprof_probing);
	__this_cpu_write(sprof_probing, true);
	barrier();
	handle_hit(trigger, hit, nested);
	barrier();
	__this_cpu_write(sprof_probing, nested);
	local_irq_restore(saved);
}

struct sprof_site *sprof_read_sites(const struct sprof_source *arg,
				    unsigned int max, struct sprof_site allowed)
{
	struct sprof_site *sites, *site;

	if (!arg->nr_sites)
		return ERR_PTR(-EINVAL);
	if (arg->nr_sites > max)
		return ERR_PTR(-E2BIG);
	sites = vmemdup_user(u64_to_user_ptr(arg->sites),
			     array_size(arg->nr_sites, sizeof(*sites)));
	if (IS_ERR(sites))
		return sites;
	for (site = sites; site < sites + arg->nr_sites; site++) {
		if (site->reserved || site->flags & ~allowed.flags ||
		    (site->semaphore && !allowed.semaphore) ||
		    (site > sites && site->place <= site[-1].place)) {
			kvfree(sites);
			return ERR_PTR(-EINVAL);
		}
	}
	return sites;
}
