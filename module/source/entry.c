// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_KPROBE: the entries of kernel functions. */
#include <linux/slab.h>

#include "source/kprobes.h"
#include "source/probe.h"

/* Anywhere, with preemption off. */
static int on_entry(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct sprof_kprobe *probe =
		container_of(kprobe, struct sprof_kprobe, kprobe);
	struct sprof_hit hit = { .regs = regs,
				 .flags = sprof_interrupt_flags(regs),
				 .at_entry = true };
	unsigned long pc = instruction_pointer(regs);

	/* On x86 it is one byte on, as after a breakpoint. */
	instruction_pointer_set(regs, (unsigned long)kprobe->addr);
	sprof_probe_hit(probe->trigger, &hit);
	instruction_pointer_set(regs, pc);
	return 0;
}

static void entry_start(struct sprof_trigger *trigger)
{
	sprof_kprobes_start(trigger->data);
}

static void entry_stop(struct sprof_trigger *trigger)
{
	struct sprof_kprobes *set = trigger->data;
	struct sprof_tally *tally = sprof_trigger_any_tally(trigger);
	unsigned int i;

	sprof_kprobes_remove(set);
	for (i = 0; i < set->nr; i++) {
		tally->unsampled += sprof_kprobe_misses(&set->probes[i]);
		tally->hindered += kprobe_gone(&set->probes[i].kprobe);
	}
	tally->hindered += sprof_kprobes_check() == -ENODEV;
}

static void entry_deinit(struct sprof_trigger *trigger)
{
	sprof_kprobes_deinit(trigger->data);
	kfree(trigger->data);
}

/* A function that is excluded from ftrace is not safe for a profiler either. */
static int add(struct sprof_kprobes *set, unsigned int index, u64 address)
{
	struct sprof_ksym symbol = { .address = address };
	int err = sprof_kprobes_validate(&symbol);

	if (err)
		return err;
	err = IS_ENABLED(CONFIG_KPROBES_ON_FTRACE) ?
		      sprof_kprobes_add_traced(set, index, address) :
		      sprof_kprobes_add_trap(set, index, address);
	return err == -ENOENT || err == -EILSEQ ? -EINVAL : err;
}

static int arm(struct sprof_trigger *trigger, const struct sprof_site *sites,
	       unsigned int nr)
{
	struct sprof_kprobes *set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	unsigned int i;
	int err;

	if (!set)
		return -ENOMEM;
	trigger->data = set;
	err = sprof_kprobes_init(set, trigger, SPROF_KPROBES_SAMPLING, nr,
				 on_entry);
	for (i = 0; !err && i < nr; i++)
		err = fatal_signal_pending(current) ?
			      -EINTR :
			      add(set, i, sites[i].place);
	if (err)
		entry_deinit(trigger);
	return err;
}

static int entry_init(struct sprof_trigger *trigger,
		      const struct sprof_source *arg)
{
	struct sprof_site *sites;
	int err = sprof_probe_init(trigger, arg);

	if (err)
		return err;
	sites = sprof_read_sites(arg, SPROF_MAX_PROBE_SITES,
				 (struct sprof_site){});
	if (IS_ERR(sites))
		return PTR_ERR(sites);
	err = arm(trigger, sites, arg->nr_sites);
	kvfree(sites);
	return err;
}

const struct sprof_source_type sprof_entry_source = {
	.number = SPROF_SOURCE_KPROBE,
	.feature = IS_ENABLED(CONFIG_KPROBES) ? SPROF_FEATURE_KPROBE : 0,
	.uses = SPROF_USES_COUNT | SPROF_USES_SITES,
	.nests = true,
	.init = entry_init,
	.deinit = entry_deinit,
	.start = entry_start,
	.stop = entry_stop,
};
