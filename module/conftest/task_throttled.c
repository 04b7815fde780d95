// SPDX-License-Identifier: GPL-2.0
#include <linux/sched.h>

const int sprof_probe = offsetof(struct task_struct, throttled);
