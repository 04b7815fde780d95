// SPDX-License-Identifier: GPL-2.0
/* loops: two functions whose instructions are known, and printed. */
#include "burn.h"

#define LOOP_INSTRUCTIONS 3

static INLINE void run(const char *name, unsigned long rounds)
{
	printf("%s %lu\n", name, rounds * LOOP_INSTRUCTIONS);
#ifdef __aarch64__
	asm volatile("1: nop; subs %0, %0, 1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	asm volatile("1: nop; dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

static FRAME void large(void)
{
	run("large", 100000000);
}

static FRAME void small(void)
{
	run("small", 30000000);
}

int main(void)
{
	large();
	small();
	return 0;
}
