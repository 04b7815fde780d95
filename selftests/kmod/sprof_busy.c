// SPDX-License-Identifier: GPL-2.0
/* Computes for as many milliseconds as are written to one of its parameters. */
#include <linux/interrupt.h>
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/sched.h>

#define MAX_MS 1000

static unsigned int duration;

static noinline void sprof_busy_spin(void)
{
	u64 end = ktime_get_ns() + duration * NSEC_PER_MSEC;
	unsigned int i;

	/* The loop is three instructions: an emulator can favour one of two. */
	while (ktime_get_ns() < end)
#pragma GCC unroll 1
		for (i = 0; i < 100000; i++)
			asm volatile("nop");
}

static void spin_masked(void)
{
	local_irq_disable();
	sprof_busy_spin();
	local_irq_enable();
}

/* KVM marks a task so while it runs a guest. */
static void spin_as_guest(void)
{
	current->flags |= PF_VCPU;
	sprof_busy_spin();
	current->flags &= ~PF_VCPU;
}

static void run_tasklet(struct tasklet_struct *tasklet)
{
	sprof_busy_spin();
}

static DECLARE_TASKLET(tasklet, run_tasklet);

static void spin_in_softirq(void)
{
	tasklet_schedule(&tasklet);
	tasklet_kill(&tasklet);
}

/* The module's parameter lock lets one writer in at a time. */
static int set(const char *text, const struct kernel_param *parameter)
{
	void (*run)(void) = parameter->arg;

	if (kstrtouint(text, 10, &duration) || duration > MAX_MS)
		return -EINVAL;
	run();
	return 0;
}

static const struct kernel_param_ops ops = { .set = set };

module_param_cb(task, &ops, sprof_busy_spin, 0200);
module_param_cb(masked, &ops, spin_masked, 0200);
module_param_cb(guest, &ops, spin_as_guest, 0200);
module_param_cb(softirq, &ops, spin_in_softirq, 0200);

MODULE_DESCRIPTION("Kernel code for sprof's tests to sample");
MODULE_LICENSE("GPL");
