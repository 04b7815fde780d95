// SPDX-License-Identifier: GPL-2.0
#include <linux/workqueue.h>

const void *const sprof_probe = &system_dfl_wq;
