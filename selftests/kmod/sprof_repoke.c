// SPDX-License-Identifier: GPL-2.0
/*
 * Makes QEMU's emulated x86 CPUs see changes to the kernel's code, as real ones do.
 *
 * A CPU that translates an instruction while another overwrites it may keep the old
 * one for good, whatever it does to serialise. If that was a breakpoint, the kernel
 * panics. So each change is written again once all CPUs have taken an interrupt.
 * selftests/workloads/stale.c shows the fault and the cure, without a module.
 */
#include <linux/kprobes.h>
#include <linux/module.h>

#if __has_include(<asm/cpuid/api.h>)
#include <asm/cpuid/api.h>
#endif

static struct kprobe probe;
static bool poking; /* under the kernel's text_mutex */

static void *poke_twice(void *how, void *address, const void *bytes,
			size_t size)
{
	typeof(poke_twice) *poke = (void *)probe.addr;

	WRITE_ONCE(poking, true);
	poke(how, address, bytes, size);
	if (!irqs_disabled())
		kick_all_cpus_sync();
	poke(how, address, bytes, size);
	WRITE_ONCE(poking, false);
	return address;
}

static int divert(struct kprobe *unused, struct pt_regs *regs)
{
	if (READ_ONCE(poking))
		return 0;
	instruction_pointer_set(regs, (unsigned long)poke_twice);
	return 1;
}

/* A probe that has none is optimised, and then cannot divert the call. */
static void after_call(struct kprobe *unused, struct pt_regs *regs,
		       unsigned long flags)
{
}

static bool is_emulated_x86(void)
{
#ifdef CONFIG_X86
	/* The hypervisor's name starts with "TCGT". */
	return cpuid_ebx(0x40000000) == 0x54474354;
#else
	return false;
#endif
}

/* There is no exit: taking the probe away would return into this module. */
static int __init sprof_repoke_init(void)
{
	probe.symbol_name = "__text_poke";
	probe.pre_handler = divert;
	probe.post_handler = after_call;
	return is_emulated_x86() ? register_kprobe(&probe) : 0;
}

module_init(sprof_repoke_init);
MODULE_DESCRIPTION("Keeps emulated CPUs from running stale kernel code");
MODULE_LICENSE("GPL");
