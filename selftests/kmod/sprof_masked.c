// SPDX-License-Identifier: GPL-2.0
/*
 * For each round written to "rounds", computes for 3 ms with interrupts off and
 * 7 ms with them on. "off_ns" and "on_ns" then say what that really took.
 */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>

#define MAX_ROUNDS 1000

static unsigned long off_ns, on_ns;

static __always_inline u64 spin(unsigned int ms)
{
	u64 start = ktime_get_ns(), took;
	unsigned int i;

	do {
		for (i = 0; i < 10000; i++)
			asm volatile("nop");
		took = ktime_get_ns() - start;
	} while (took < ms * NSEC_PER_MSEC);
	return took;
}

static noinline void with_irqs_off(void)
{
	off_ns += spin(3);
}

static noinline void with_irqs_on(void)
{
	on_ns += spin(7);
}

static int run_rounds(const char *text, const struct kernel_param *parameter)
{
	unsigned int rounds;

	if (kstrtouint(text, 10, &rounds) || rounds > MAX_ROUNDS)
		return -EINVAL;
	off_ns = 0;
	on_ns = 0;
	while (rounds--) {
		local_irq_disable();
		with_irqs_off();
		local_irq_enable();
		/* Or the time of another task would count as this one's. */
		preempt_disable();
		with_irqs_on();
		preempt_enable();
		cond_resched();
	}
	return 0;
}

static const struct kernel_param_ops ops = { .set = run_rounds };

module_param_cb(rounds, &ops, NULL, 0200);
module_param(off_ns, ulong, 0444);
module_param(on_ns, ulong, 0444);

MODULE_DESCRIPTION("Kernel code that spends a known share with interrupts off");
MODULE_LICENSE("GPL");
