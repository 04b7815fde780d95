// SPDX-License-Identifier: GPL-2.0
/* A library for reload. Its builds differ only in the name of a function. */
#include "stalls.h"

struct stalls plugin_stalls;

static FRAME double NAME(double seconds)
{
	return burn_watched(seconds, &plugin_stalls);
}

double plugin_run(double seconds)
{
	return NAME(seconds);
}
