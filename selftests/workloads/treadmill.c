// SPDX-License-Identifier: GPL-2.0
/*
 * treadmill [SECONDS]: computes in one loop without branches, so that each of
 * its instructions runs equally often.
 */
#include "burn.h"

static volatile unsigned long a, b, c;

static FRAME void tread(unsigned long rounds)
{
	do {
		a = rounds; /* light */
		b = a * c + (b ^ a) - (c >> 3); /* heavy */
		/*
		 * Makes the loop's length odd. An emulator's timer has a coarse
		 * grain, and can favour every other instruction of an even one.
		 */
		asm volatile("nop");
	} while (--rounds);
}

int main(int argc, char **argv)
{
	double end = cpu_seconds() + argument(argc, argv, 1, 1);

	while (cpu_seconds() < end)
		tread(100000);
	return 0;
}
