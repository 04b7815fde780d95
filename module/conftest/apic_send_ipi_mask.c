// SPDX-License-Identifier: GPL-2.0
#include <asm/apic.h>

const void *const sprof_probe = __apic_send_IPI_mask;
