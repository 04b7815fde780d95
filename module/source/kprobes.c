// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "arch/arch.h"
#include "source/kprobes.h"

/*
 * Positive while sampling kprobes exist, negative while coverage kprobes do.
 * Kprobes re-enter only one level deep, and a third, hit in an NMI, is fatal.
 * Sampling handlers call much kernel code and coverage traps may be anywhere,
 * so the two cannot run together.
 */
static atomic_t kinds;

struct canary {
	struct kprobe kprobe;
	bool fired;
};

static noinline void canary_target(void)
{
	barrier();
}

/* In the kprobe's handler, with interrupts off. */
static int on_canary(struct kprobe *kprobe, struct pt_regs *regs)
{
	WRITE_ONCE(container_of(kprobe, struct canary, kprobe)->fired, true);
	return 0;
}

int sprof_kprobes_check(void)
{
	struct canary canary = {
		.kprobe = { .addr = (void *)canary_target,
			    .pre_handler = on_canary },
	};
	int err = register_kprobe(&canary.kprobe);
	unsigned long flags;

	if (err)
		return err;
	/* An interrupt inside this probe could reach a second, an NMI a third. */
	local_irq_save(flags);
	canary_target();
	local_irq_restore(flags);
	unregister_kprobe(&canary.kprobe);
	return canary.fired ? 0 : -ENODEV;
}

int sprof_kprobes_init(struct sprof_kprobes *set, struct sprof_trigger *trigger,
		       enum sprof_kprobes_kind kind, unsigned int nr,
		       kprobe_pre_handler_t handler)
{
	if (kind > 0 ? !atomic_inc_unless_negative(&kinds) :
		       !atomic_dec_unless_positive(&kinds))
		return -EBUSY;
	set->kind = kind;
	set->probes = kvcalloc(nr, sizeof(*set->probes), GFP_KERNEL_ACCOUNT);
	set->registered =
		kvcalloc(nr, sizeof(*set->registered), GFP_KERNEL_ACCOUNT);
	if (!set->probes || !set->registered)
		return -ENOMEM;
	for (set->nr = 0; set->nr < nr; set->nr++) {
		set->probes[set->nr].kprobe.pre_handler = handler;
		set->probes[set->nr].trigger = trigger;
	}
	return sprof_kprobes_check();
}

void sprof_kprobes_deinit(struct sprof_kprobes *set)
{
	sprof_kprobes_remove(set);
	kvfree(set->registered);
	kvfree(set->probes);
}

int sprof_kprobes_validate(struct sprof_ksym *where)
{
	int err = sprof_ksym_lookup(where);

	if (err == -ENOMEM)
		return err;
	return !err && sprof_arch_kprobe_is_safe(where) ? 0 : -EINVAL;
}

static int register_at(struct kprobe *kprobe, unsigned long address, u32 flags,
		       kprobe_post_handler_t after)
{
	*kprobe = (struct kprobe){
		.addr = (void *)address,
		.pre_handler = kprobe->pre_handler,
		.post_handler = after,
		.flags = flags,
	};
	return register_kprobe(kprobe);
}

int sprof_kprobes_reject_traced(unsigned long address)
{
	struct kprobe kprobe = {};
	int err = register_at(&kprobe, address, KPROBE_FLAG_DISABLED, NULL);

	if (err)
		return err;
	err = kprobe_ftrace(&kprobe) ? -EPERM : 0;
	unregister_kprobe(&kprobe);
	return err;
}

int sprof_kprobes_add_traced(struct sprof_kprobes *set, unsigned int index,
			     unsigned long address)
{
	struct kprobe *kprobe = &set->probes[index].kprobe;
	int err = register_at(kprobe, address, KPROBE_FLAG_DISABLED, NULL);

	if (err)
		return err;
	err = kprobe_ftrace(kprobe) ? enable_kprobe(kprobe) : -EPERM;
	if (err)
		unregister_kprobe(kprobe);
	else
		set->registered[set->nr_registered++] = kprobe;
	return err;
}

/*
 * A post_handler keeps a kprobe from being optimised into a jump. A jump would
 * overwrite the following instructions too, and the kernel's check for branches
 * into them misses static keys and a function's cold part.
 */
static void prevent_optimization(struct kprobe *kprobe, struct pt_regs *regs,
				 unsigned long flags)
{
}

int sprof_kprobes_add_trap(struct sprof_kprobes *set, unsigned int index,
			   unsigned long address)
{
	struct kprobe *kprobe = &set->probes[index].kprobe;
	int err = register_at(kprobe, address, 0, prevent_optimization);

	if (!err)
		set->registered[set->nr_registered++] = kprobe;
	return err;
}

void sprof_kprobes_start(struct sprof_kprobes *set)
{
	struct sprof_kprobe *probe;

	for (probe = set->probes; probe < set->probes + set->nr; probe++)
		probe->missed_before = READ_ONCE(probe->kprobe.nmissed);
}

void sprof_kprobes_remove(struct sprof_kprobes *set)
{
	unregister_kprobes(set->registered, set->nr_registered);
	set->nr_registered = 0;
	atomic_sub(set->kind, &kinds);
	set->kind = SPROF_KPROBES_NONE;
}
