// SPDX-License-Identifier: GPL-2.0
/* A library for reload. Its builds differ only in the name of a function. */
#include "burn.h"

static FRAME double NAME(double seconds)
{
	return burn(seconds);
}

double plugin_run(double seconds)
{
	return NAME(seconds);
}
