// SPDX-License-Identifier: GPL-2.0
/* brief [SECONDS]: computes in main > NAME, for 2 ms unless told otherwise. */
#include "stalls.h"

#ifndef NAME
#define NAME brief
#endif

static struct stalls stalls;

static FRAME double NAME(double seconds)
{
	return burn_watched(seconds, &stalls);
}

int main(int argc, char **argv)
{
	/* The first call binds a symbol, which no clock of ours would see. */
	cpu_seconds();
	report_watched("brief", NAME(argument(argc, argv, 1, 0.002)), &stalls);
	return 0;
}
