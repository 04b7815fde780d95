// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>
#include <linux/string.h>

#include "lock.h"
#include "source/probe.h"

/* Their cost is judged as if this were their period: a burst is taken whole. */
#define PACE_PERIOD NSEC_PER_MSEC

/* After so long without a hit, a flood is over. */
#define QUIET (20 * NSEC_PER_MSEC)

int sprof_probe_init(struct sprof_trigger *trigger,
		     const struct sprof_source *arg)
{
	if (!arg->period || arg->period > U32_MAX)
		return -EINVAL;
	trigger->hits = arg->period;
	trigger->period = PACE_PERIOD;
	return 0;
}

static void count(struct sprof_trigger *trigger, struct sprof_hit *hit)
{
	struct sprof_pace *pace = this_cpu_ptr(trigger->pace);

	if (pace->shift && (s64)(hit->time - pace->last_hit) > QUIET) {
		sprof_pace_reset(pace);
		pace->due = min(pace->due, trigger->hits);
	}
	pace->last_hit = hit->time;
	if (++pace->tally.owed < pace->due)
		return;

	hit->weight = pace->tally.owed;
	pace->tally.owed = 0;
	if (pace->shift) {
		pace->tally.slowed++;
		pace->tally.late += hit->weight - 1;
	}
	sprof_sample_take(trigger->sampler, &pace->tally, hit);
	sprof_pace_charge(trigger, hit->time);
	/* Every second hit of two that take turns would always be the same. */
	pace->due =
		1 + sprof_random_below(&pace->random,
				       (trigger->hits << pace->shift) * 2 - 1);
}

static void note_hit(struct sprof_trigger *trigger, struct sprof_hit *hit,
		     bool nested)
{
	struct sprof_sampler *sampler = trigger->sampler;
	unsigned int cpu = raw_smp_processor_id();

	if (!cpumask_test_cpu(cpu, sampler->wanted))
		return;
	/* Here it cannot even be asked whose hit it is, or the time. */
	if (nested || !rcu_is_watching() || !cpu_online(cpu)) {
		if (READ_ONCE(sampler->from) != U64_MAX &&
		    READ_ONCE(sampler->until) == U64_MAX)
			this_cpu_inc(trigger->pace->tally.unsampled);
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
	note_hit(trigger, hit, nested);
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
