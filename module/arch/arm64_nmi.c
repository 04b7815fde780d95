// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/preempt.h>
#include <asm/cpufeature.h>

#include "arch/nmi.h"

/* Only in a kernel booted with irqchip.gicv3_pseudo_nmi=1. */
bool sprof_arch_counters_raise_nmi(void)
{
	return system_uses_irq_prio_masking();
}

bool sprof_arch_irqs_were_off(struct pt_regs *regs)
{
	return !interrupts_enabled(regs);
}

static bool space_is_loaded(const struct mm_struct *mm)
{
	u64 table = read_sysreg(ttbr0_el1) &
		    ~(TTBRx_EL1_ASID_MASK | TTBRx_EL1_CnP);

	/* With PAN emulated, each access loads the current task's own. */
	return system_uses_ttbr0_pan() ||
	       table == phys_to_ttbr(virt_to_phys(mm->pgd));
}

/* Entry code masks even NMIs, and takes no probes. */
bool sprof_arch_user_is_steady(struct pt_regs *regs)
{
	return (!in_nmi() || interrupts_enabled(regs)) &&
	       space_is_loaded(current->mm);
}

const struct sprof_nmi_ops *sprof_arch_nmi(void)
{
	return NULL;
}
