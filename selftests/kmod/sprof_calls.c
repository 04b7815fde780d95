// SPDX-License-Identifier: GPL-2.0
/*
 * Writing N to "rounds" calls outer(), which calls inner(), which calls leaf(), so many
 * times. They are nearly all prologue and epilogue, where a caller is easily lost.
 */
#include <linux/module.h>

static unsigned long calls;

/* With no call to ftrace, it needs no frame. */
static noinline notrace __noclone void sprof_calls_leaf(void)
{
	WRITE_ONCE(calls, calls + 1);
}

static noinline void sprof_calls_inner(void)
{
	sprof_calls_leaf();
	barrier();
}

static noinline void sprof_calls_outer(void)
{
	sprof_calls_inner();
	barrier();
}

static int sprof_calls_loop(const char *text,
			    const struct kernel_param *parameter)
{
	unsigned int rounds;

	if (kstrtouint(text, 10, &rounds))
		return -EINVAL;
	while (rounds--)
		sprof_calls_outer();
	return 0;
}

static const struct kernel_param_ops ops = { .set = sprof_calls_loop };

module_param_cb(rounds, &ops, NULL, 0200);

MODULE_DESCRIPTION("A known chain of short kernel functions");
MODULE_LICENSE("GPL");
