// SPDX-License-Identifier: GPL-2.0
#include <linux/hrtimer.h>

const void *const sprof_probe = hrtimer_setup;
