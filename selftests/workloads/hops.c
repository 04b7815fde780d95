// SPDX-License-Identifier: GPL-2.0
/* hops SECONDS: spends its time entering and leaving functions, one in libc. */
#include <strings.h>

#include "burn.h"

/* Its prologue saves registers and makes room; it has next to no body. */
static FRAME void tiny(void)
{
	char room[256];

	asm volatile("" : : "r"(room) : "rbx", "r12", "memory");
}

/* One of the loops has an odd length: see treadmill.c. */
static FRAME void mid(void)
{
	for (int i = 0; i < 500; i++) {
		tiny();
		asm volatile("" : : "r"(ffs(i)));
	}
	for (int i = 0; i < 500; i++) {
		tiny();
		asm volatile("nop" : : "r"(ffs(i)));
	}
}

int main(int argc, char **argv)
{
	double end = cpu_seconds() + argument(argc, argv, 1, 1);

	while (cpu_seconds() < end)
		mid();
	return 0;
}
