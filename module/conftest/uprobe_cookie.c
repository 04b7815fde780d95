// SPDX-License-Identifier: GPL-2.0
#include <linux/ptrace.h>
#include <linux/uprobes.h>

const int sprof_probe =
	sizeof(((struct uprobe_consumer *)NULL)->handler(NULL, NULL, NULL));
