// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/sched/task_stack.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "arch/nmi.h"
#include "compat.h"

bool sprof_arch_counters_raise_nmi(void)
{
	return true;
}

bool sprof_arch_irqs_were_off(struct pt_regs *regs)
{
	return !(regs->flags & X86_EFLAGS_IF);
}

/* Entry code runs on other stacks, and then pushes the registers one by one. */
static bool registers_are_saved(struct pt_regs *regs)
{
	unsigned long own = in_nmi() ? HARDIRQ_OFFSET : 0;

	if (hardirq_count() > own || in_serving_softirq())
		return true;
	return regs->sp >= (unsigned long)task_stack_page(current) &&
	       regs->sp <= (unsigned long)task_pt_regs(current);
}

/*
 * A switch leaves the mask before it writes CR3. In between, other CPUs free pages
 * and page tables without flushing this one's TLB. A switch to a kernel thread has
 * a like moment that modules cannot see, and that perf ignores too: no page table
 * is freed in it, so the worst is to read a page that has just been unmapped.
 */
static bool space_is_loaded(struct mm_struct *mm)
{
	return read_cr3_pa() == __pa(mm->pgd) &&
	       cpumask_test_cpu(smp_processor_id(), mm_cpumask(mm));
}

bool sprof_arch_user_is_steady(struct pt_regs *regs)
{
	return registers_are_saved(regs) && space_is_loaded(current->mm);
}

static sprof_nmi_fn *on_nmi;

/* In an NMI. */
static int handle(unsigned int type, struct pt_regs *regs)
{
	return on_nmi(regs) ? NMI_HANDLED : NMI_DONE;
}

static int attach(sprof_nmi_fn *handler)
{
	on_nmi = handler;
	return register_nmi_handler(NMI_LOCAL, handle, 0, KBUILD_MODNAME);
}

static void detach(void)
{
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
}

static void send(unsigned int cpu)
{
	__apic_send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
}

const struct sprof_nmi_ops *sprof_arch_nmi(void)
{
	static const struct sprof_nmi_ops ops = { attach, detach, send };

	return &ops;
}
