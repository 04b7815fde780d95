// SPDX-License-Identifier: GPL-2.0
#include <linux/mm_types.h>

const int sprof_probe = offsetof(struct mm_struct, mm_lock_seq.sequence);
