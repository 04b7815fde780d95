// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <linux/uprobes.h>

const void *const sprof_probe = uprobe_unregister_sync;
