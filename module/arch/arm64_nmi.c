// SPDX-License-Identifier: GPL-2.0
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

/* Entry code masks even NMIs, but nothing tells of a switch under way. */
bool sprof_arch_user_is_steady(struct pt_regs *regs)
{
	return !in_nmi() || interrupts_enabled(regs);
}

const struct sprof_nmi_ops *sprof_arch_nmi(void)
{
	return NULL;
}
