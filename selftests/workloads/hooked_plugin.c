// SPDX-License-Identifier: GPL-2.0
/* Libraries that differ only in the name of a static function. */
#include "hooked.h"

CALLED void HIDDEN(void)
{
	KEEP();
}

void entry(void)
{
	HIDDEN();
}
