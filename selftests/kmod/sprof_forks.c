// SPDX-License-Identifier: GPL-2.0
/*
 * Branches that are chosen by what is written to the parameter "go". The module
 * keeps its own account of the marked lines that have run, in the parameter "ran".
 */
#include <linux/completion.h>
#include <linux/jump_label.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/workqueue.h>

#define MAX_LINES 200
#define MARK() WRITE_ONCE(ran[__LINE__], true)

static bool ran[MAX_LINES];
static DEFINE_STATIC_KEY_FALSE(key);
static DECLARE_COMPLETION(parked);
static DECLARE_COMPLETION(released);

static noinline int forks_choose(int n)
{
	MARK();
	if (WARN_ON(n < 0))
		MARK();
	if (n == 13) {
		MARK();
		pr_info("sprof_forks: taking the error path\n");
		return -EDOM;
	}
	if (n & 1)
		MARK();
	else
		MARK();
	while (n-- > 20)
		MARK();
	return 0;
}

static noinline int forks_switch(int n)
{
	switch (n) {
	case 0:
		MARK();
		fallthrough;
	case 1:
		MARK();
		fallthrough;
	case 2:
		MARK();
		break;
	case 3:
		MARK();
		break;
	case 4:
		MARK();
		fallthrough;
	case 5:
		MARK();
		break;
	case 6:
		MARK();
		break;
	default:
		MARK();
	}
	return 0;
}

/* With the key on, this jumps into the middle of what looks like straight code. */
static noinline int forks_key(void)
{
	MARK();
	if (static_branch_unlikely(&key))
		goto out;
	MARK();
out:
	MARK();
	return 0;
}

static noinline int forks_fault(const int __user *address)
{
	int value;

	if (!user_access_begin(address, sizeof(value)))
		return -EINVAL;
	unsafe_get_user(value, address, fault);
	MARK();
fault:
	user_access_end();
	MARK();
	return 0;
}

/* Its call does not return before the module goes. */
static void forks_park(struct work_struct *work)
{
	MARK();
	complete(&parked);
	wait_for_completion_interruptible(&released);
	MARK();
}

static DECLARE_WORK(parking, forks_park);

static int go(const char *text, const struct kernel_param *parameter)
{
	int n;

	if (sscanf(text, "choose %d", &n) == 1)
		return forks_choose(n);
	if (sscanf(text, "switch %d", &n) == 1)
		return forks_switch(n);
	if (sysfs_streq(text, "key")) {
		static_branch_enable(&key);
		return forks_key();
	}
	if (sysfs_streq(text, "fault"))
		return forks_fault((const int __user *)sizeof(int));
	if (!sysfs_streq(text, "park"))
		return -EINVAL;
	schedule_work(&parking);
	return wait_for_completion_interruptible(&parked);
}

static int show(char *text, const struct kernel_param *parameter)
{
	int length = 0, line;

	for (line = 0; line < MAX_LINES; line++)
		if (READ_ONCE(ran[line]))
			length += sysfs_emit_at(text, length, "%d\n", line);
	return length;
}

static const struct kernel_param_ops go_ops = { .set = go };
static const struct kernel_param_ops ran_ops = { .get = show };

module_param_cb(go, &go_ops, NULL, 0200);
module_param_cb(ran, &ran_ops, NULL, 0400);

static void __exit release(void)
{
	complete_all(&released);
	flush_work(&parking);
}
module_exit(release);

MODULE_DESCRIPTION("Kernel code for sprof's tests to cover");
MODULE_LICENSE("GPL");
