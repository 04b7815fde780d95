// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>

const int sprof_probe = sizeof(pmd_special(__pmd(0)) || pud_special(__pud(0)));
