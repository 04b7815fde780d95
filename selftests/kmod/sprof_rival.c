// SPDX-License-Identifier: GPL-2.0
/*
 * Another user of NMIs, as a watchdog is. Writing N to "send" sends that many to
 * another CPU, each with a flag for whichever NMI comes first to claim.
 * "unknown" counts the NMIs that reached its other handler, where a watchdog panics.
 */
#include <linux/module.h>

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>

static DEFINE_PER_CPU(int, asked);
static unsigned int unknown;

static int count_unknown(unsigned int type, struct pt_regs *regs)
{
	unknown++;
	return NMI_HANDLED;
}

static int claim(unsigned int type, struct pt_regs *regs)
{
	return this_cpu_xchg(asked, 0) ? NMI_HANDLED : NMI_DONE;
}

static void send_one(void)
{
	unsigned int cpu = cpumask_any_but(cpu_online_mask, get_cpu());

	if (cpu < nr_cpu_ids) {
		WRITE_ONCE(per_cpu(asked, cpu), 1);
		apic->send_IPI_mask(cpumask_of(cpu), NMI_VECTOR);
		while (READ_ONCE(per_cpu(asked, cpu)))
			cpu_relax();
	}
	put_cpu();
}

static int send(const char *text, const struct kernel_param *parameter)
{
	unsigned int count;
	int err = kstrtouint(text, 10, &count) ?:
			  register_nmi_handler(NMI_LOCAL, claim, 0,
					       KBUILD_MODNAME);

	if (err)
		return err;
	err = register_nmi_handler(NMI_UNKNOWN, count_unknown, 0,
				   KBUILD_MODNAME);
	while (!err && count--) {
		send_one();
		cond_resched();
	}
	unregister_nmi_handler(NMI_UNKNOWN, KBUILD_MODNAME);
	unregister_nmi_handler(NMI_LOCAL, KBUILD_MODNAME);
	return err;
}

static const struct kernel_param_ops ops = { .set = send };

module_param_cb(send, &ops, NULL, 0200);
module_param(unknown, uint, 0400);
#endif

MODULE_DESCRIPTION("NMIs that are not sprof's");
MODULE_LICENSE("GPL");
