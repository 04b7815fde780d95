// SPDX-License-Identifier: GPL-2.0
/*
 * Fails one of sprof's own calls to the kernel, in whatever context. Unlike the
 * kernel's fault injection it reaches per-CPU memory and all of kvmalloc(). It
 * knows sprof only if that is loaded later.
 *
 *   null, enomem  write a function's name: it is watched, and fails in that way
 *   nth           write N: the Nth watched call from now fails; reads 0 if it has
 *   site          where that call was
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>

struct watch {
	struct kprobe probe;
	long (*stand_in)(void);
	char name[64];
};

static struct watch watches[48];
static unsigned int nr_watches;
static struct module *victim;
static atomic_t nth;
static char site[KSYM_SYMBOL_LEN];

static long return_null(void)
{
	return 0;
}

static long return_enomem(void)
{
	return -ENOMEM;
}

static unsigned long caller_of(struct pt_regs *regs)
{
#ifdef CONFIG_ARM64
	return procedure_link_pointer(regs);
#else
	return regs_get_kernel_stack_nth(regs, 0);
#endif
}

static int on_call(struct kprobe *probe, struct pt_regs *regs)
{
	struct watch *watch = container_of(probe, struct watch, probe);
	struct module *module = READ_ONCE(victim);

	if (!module || !within_module(caller_of(regs), module) ||
	    atomic_dec_if_positive(&nth))
		return 0;
	sprint_symbol(site, caller_of(regs));
	instruction_pointer_set(regs, (unsigned long)watch->stand_in);
	return 1;
}

/* A probe that has none is optimised, and then cannot divert the call. */
static void after_call(struct kprobe *probe, struct pt_regs *regs,
		       unsigned long flags)
{
}

static int add_watch(const char *name, const struct kernel_param *parameter)
{
	struct watch *watch = watches + nr_watches;
	int err;

	if (nr_watches == ARRAY_SIZE(watches))
		return -ENOSPC;
	*watch = (struct watch){
		.probe.symbol_name = watch->name,
		.probe.pre_handler = on_call,
		.probe.post_handler = after_call,
		.stand_in = parameter->arg,
	};
	strscpy(watch->name, name, sizeof(watch->name));
	err = register_kprobe(&watch->probe);
	nr_watches += !err;
	return err;
}

static const struct kernel_param_ops watch_ops = { .set = add_watch };
module_param_cb(null, &watch_ops, return_null, 0200);
module_param_cb(enomem, &watch_ops, return_enomem, 0200);
module_param_named(nth, nth.counter, int, 0600);
module_param_string(site, site, sizeof(site), 0400);

static int on_module(struct notifier_block *notifier, unsigned long state,
		     void *data)
{
	struct module *module = data;

	if (!strcmp(module->name, "sprof"))
		WRITE_ONCE(victim, state == MODULE_STATE_GOING ? NULL : module);
	return NOTIFY_DONE;
}

static struct notifier_block notifier = { .notifier_call = on_module };

static int __init sprof_stingy_init(void)
{
	return register_module_notifier(&notifier);
}

static void __exit sprof_stingy_exit(void)
{
	while (nr_watches)
		unregister_kprobe(&watches[--nr_watches].probe);
	unregister_module_notifier(&notifier);
}

module_init(sprof_stingy_init);
module_exit(sprof_stingy_exit);

MODULE_DESCRIPTION("Fails sprof's allocations, for its tests");
MODULE_LICENSE("GPL");
