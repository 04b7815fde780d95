// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_COVER. A site may be anywhere, so its handler calls nothing
 * outside this module, and sites in this module are refused. A periodic worker
 * disarms the sites that have been hit.
 */
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "sample.h"
#include "source/kprobes.h"
#include "source/probe.h"

#define DISARM_JIFFIES (HZ / 50)

/* Only a landing pad comes before ftrace's site in a function. */
#define MAX_FTRACE_OFFSET 4

struct cover {
	struct sprof_kprobes set;
	bool on;
	bool fresh; /* some site has been hit and is still armed */
	bool doubtful; /* kprobes were found switched off at the stop */
	pid_t starter;
	const struct task_struct *worker; /* while it disarms; only compared */
	struct delayed_work disarming;
	u8 states[];
};

/* The recorder's helpers are its children, but so is a command that it follows. */
static bool is_helper(const struct cover *cover,
		      const struct sprof_sampler *sampler)
{
	return !sampler->follows && pid_alive(current) &&
	       rcu_dereference_raw(current->real_parent)->tgid ==
		       cover->starter;
}

static bool is_profiler(const struct cover *cover,
			const struct sprof_sampler *sampler)
{
	/* On x86 the breakpoint itself counts as an NMI. */
	unsigned long trap = in_nmi() ? NMI_OFFSET + HARDIRQ_OFFSET : 0;

	if (nmi_count() + hardirq_count() > trap || in_serving_softirq())
		return false;
	return current->tgid == cover->starter ||
	       current == READ_ONCE(cover->worker) || is_helper(cover, sampler);
}

static bool is_wanted(struct sprof_sampler *sampler)
{
	if (!cpumask_test_cpu(raw_smp_processor_id(), sampler->wanted))
		return false;
	/*
	 * The idle task may run with RCU off, and belongs to no process or
	 * cgroup.
	 */
	if (is_idle_task(current))
		return !sampler->follows && !sampler->cgroups.only;
	return sprof_sample_selected(sampler);
}

/* Anywhere, with preemption off. */
static int on_block(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct sprof_kprobe *probe =
		container_of(kprobe, struct sprof_kprobe, kprobe);
	struct sprof_sampler *sampler = probe->trigger->sampler;
	struct cover *cover = probe->trigger->data;

	/* Pairs with cover_start(). */
	if (!smp_load_acquire(&cover->on) || is_profiler(cover, sampler) ||
	    !is_wanted(sampler))
		return 0;
	WRITE_ONCE(cover->states[probe - cover->set.probes], SPROF_COVER_RUN);
	/* Pairs with disarm(). */
	smp_store_release(&cover->fresh, true);
	return 0;
}

static void disarm_hit(struct cover *cover)
{
	unsigned int i;

	WRITE_ONCE(cover->worker, current);
	for (i = 0; i < cover->set.nr && READ_ONCE(cover->on); i++) {
		struct kprobe *kprobe = &cover->set.probes[i].kprobe;

		if (READ_ONCE(cover->states[i]) != SPROF_COVER_RUN ||
		    kprobe_disabled(kprobe))
			continue;
		disable_kprobe(kprobe);
		cond_resched();
	}
	WRITE_ONCE(cover->worker, NULL);
}

static void disarm(struct work_struct *work)
{
	struct cover *cover = container_of(work, struct cover, disarming.work);

	/* Pairs with on_block(). */
	if (xchg(&cover->fresh, false))
		disarm_hit(cover);
	queue_delayed_work(system_dfl_wq, &cover->disarming, DISARM_JIFFIES);
}

static void cover_start(struct sprof_trigger *trigger)
{
	struct cover *cover = trigger->data;

	sprof_kprobes_start(&cover->set);
	cover->starter = current->tgid;
	/* Pairs with on_block(). */
	smp_store_release(&cover->on, true);
	queue_delayed_work(system_dfl_wq, &cover->disarming, DISARM_JIFFIES);
}

static void cover_stop(struct sprof_trigger *trigger)
{
	struct cover *cover = trigger->data;

	WRITE_ONCE(cover->on, false);
	cancel_delayed_work_sync(&cover->disarming);
	sprof_kprobes_remove(&cover->set);
	cover->doubtful = sprof_kprobes_check() == -ENODEV;
}

static void cover_deinit(struct sprof_trigger *trigger)
{
	struct cover *cover = trigger->data;

	sprof_kprobes_deinit(&cover->set);
	kvfree(cover);
}

static u8 state_of(struct cover *cover, unsigned int index)
{
	struct sprof_kprobe *probe = &cover->set.probes[index];
	u8 state = READ_ONCE(cover->states[index]);

	if (state != SPROF_COVER_NOT_RUN || !cover->starter)
		return state;
	if (cover->doubtful || sprof_kprobe_misses(probe))
		return SPROF_COVER_MISSED;
	return kprobe_gone(&probe->kprobe) ? SPROF_COVER_GONE : state;
}

int sprof_cover_report(struct sprof_trigger *trigger,
		       const struct sprof_coverage *arg)
{
	u8 __user *states = u64_to_user_ptr(arg->states);
	struct cover *cover = trigger->data;
	unsigned int i;

	if (trigger->type != &sprof_cover_source)
		return -ENOENT;
	if (arg->nr_sites != cover->set.nr)
		return -EINVAL;
	for (i = 0; i < cover->set.nr; i++)
		if (put_user(state_of(cover, i), states + i))
			return -EFAULT;
	return 0;
}

/*
 * A probe on ftrace's site runs with interrupts on. An interrupt could then pass a
 * second site and an NMI a third, which is fatal; see kprobes.c.
 */
static int add(struct cover *cover, unsigned int index, u64 address)
{
	struct sprof_ksym symbol = { .address = address };
	int err = sprof_kprobes_validate(&symbol);

	if (err)
		return err;
	if (!strcmp(symbol.module, KBUILD_MODNAME))
		return -EINVAL;
	if (IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) &&
	    address - symbol.start <= MAX_FTRACE_OFFSET) {
		err = sprof_kprobes_reject_traced(address);
		if (err)
			return err;
	}
	return sprof_kprobes_add_trap(&cover->set, index, address);
}

static int add_all(struct cover *cover, const struct sprof_site *sites)
{
	bool armed = false;
	unsigned int i;
	int err;

	for (i = 0; i < cover->set.nr; i++) {
		if (armed && sites[i].flags & SPROF_SITE_SPARE) {
			cover->states[i] = SPROF_COVER_UNUSED;
			continue;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
		err = add(cover, i, sites[i].place);
		if (err == -ENOMEM)
			return err;
		armed = !err;
		if (err)
			cover->states[i] = SPROF_COVER_REFUSED;
		cond_resched();
	}
	return 0;
}

static int arm(struct sprof_trigger *trigger, const struct sprof_site *sites,
	       unsigned int nr)
{
	struct cover *cover;
	int err;

	cover = kvzalloc(struct_size(cover, states, nr), GFP_KERNEL_ACCOUNT);
	if (!cover)
		return -ENOMEM;
	INIT_DELAYED_WORK(&cover->disarming, disarm);
	trigger->data = cover;
	err = sprof_kprobes_init(&cover->set, trigger, SPROF_KPROBES_COVERING,
				 nr, on_block);
	err = err ?: add_all(cover, sites);
	if (err)
		cover_deinit(trigger);
	return err;
}

static int cover_init(struct sprof_trigger *trigger,
		      const struct sprof_source *arg)
{
	struct sprof_site *sites;
	int err;

	if (arg->period || arg->budget)
		return -EINVAL;
	sites = sprof_read_sites(
		arg, SPROF_MAX_COVER_SITES,
		(struct sprof_site){ .flags = SPROF_SITE_SPARE });
	if (IS_ERR(sites))
		return PTR_ERR(sites);
	err = arm(trigger, sites, arg->nr_sites);
	kvfree(sites);
	return err;
}

const struct sprof_source_type sprof_cover_source = {
	.number = SPROF_SOURCE_COVER,
	.feature = IS_ENABLED(CONFIG_KPROBES) ? SPROF_FEATURE_COVER : 0,
	.uses = SPROF_USES_COUNT | SPROF_USES_SITES,
	.init = cover_init,
	.deinit = cover_deinit,
	.start = cover_start,
	.stop = cover_stop,
};
