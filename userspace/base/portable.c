// SPDX-License-Identifier: GPL-2.0
#include "base/portable.h"

/* The portable programs are linked with portable/static.c, whose answer comes first. */
bool is_portable(void)
{
	return false;
}
