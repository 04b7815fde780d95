// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>

const void *const sprof_probe = inode_get_ctime;
