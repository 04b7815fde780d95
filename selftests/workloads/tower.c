// SPDX-License-Identifier: GPL-2.0
/*
 * tower MILLIONS [LOOKUPS]: runs about that many million instructions, 35 frames deep:
 * three frames of libc's start-up, main, 30 floors and the top. It takes 256
 * routes in turn, so that no profiler gets by with remembering one stack.
 *
 * It first looks a symbol up so many times. Otherwise chance decides whether a
 * profiler samples the dynamic linker, and so has to read it.
 */
#include <dlfcn.h>

#include "burn.h"

#define ROUTES 256
#define INSTRUCTIONS_PER_ROUND 50

static FRAME void top(unsigned int route)
{
	char locals[32];

	/* An emulator counts no-ops, and spends no time on them. */
	for (int i = 0; i < 1000000 / INSTRUCTIONS_PER_ROUND; i++)
		asm volatile(".rept %c0; nop; .endr"
			     :
			     : "i"(INSTRUCTIONS_PER_ROUND - 2));
	/* Without locals, a leaf gets no frame pointer whatever the flags. */
	asm volatile("" : : "m"(locals));
}

/* The differing comments keep the compiler from merging the two calls. */
#define FLOOR(name, above)                                      \
	static FRAME void name(unsigned int route)              \
	{                                                       \
		char locals[32];                                \
                                                                \
		if (route & 1) {                                \
			above(route >> 1);                      \
			asm volatile("# odd" : : "m"(locals));  \
		} else {                                        \
			above(route >> 1);                      \
			asm volatile("# even" : : "m"(locals)); \
		}                                               \
	}

#define FIVE_FLOORS(name, above) \
	FLOOR(name##5, above)    \
	FLOOR(name##4, name##5)  \
	FLOOR(name##3, name##4)  \
	FLOOR(name##2, name##3)  \
	FLOOR(name##1, name##2)

FIVE_FLOORS(f, top)
FIVE_FLOORS(e, f1)
FIVE_FLOORS(d, e1)
FIVE_FLOORS(c, d1)
FIVE_FLOORS(b, c1)
FIVE_FLOORS(a, b1)

int main(int argc, char **argv)
{
	long visits = argument(argc, argv, 1, 1000);

	for (long left = argument(argc, argv, 2, 0); left > 0; left--)
		if (!dlsym(RTLD_DEFAULT, "exit"))
			return 1;
	while (visits--)
		a1(visits % ROUTES);
	return 0;
}
