/* SPDX-License-Identifier: GPL-2.0 */
/* What each architecture provides for samples that can land anywhere. */
#ifndef SPROF_ARCH_NMI_H
#define SPROF_ARCH_NMI_H

#include <linux/ptrace.h>

/* Does the overflow of a hardware counter raise an NMI? */
bool sprof_arch_counters_raise_nmi(void);

/* These two describe the code that was interrupted at @regs. Any context. */
bool sprof_arch_irqs_were_off(struct pt_regs *regs);
/*
 * For kernel code: are the current task's user registers all saved, and is its
 * address space safe to read? A call to firmware swaps that with interrupts on.
 */
bool sprof_arch_user_is_steady(struct pt_regs *regs);

/* In an NMI. Returns whether it claims the NMI. */
typedef bool sprof_nmi_fn(struct pt_regs *regs);

struct sprof_nmi_ops {
	/* For one user at a time, who sees every NMI. Detaching waits for it. */
	int (*attach)(sprof_nmi_fn *handler);
	void (*detach)(void);
	/* To another CPU. With interrupts off, and never from an NMI. */
	void (*send)(unsigned int cpu);
};

/* NULL if CPUs cannot send each other NMIs. */
const struct sprof_nmi_ops *sprof_arch_nmi(void);

#endif
