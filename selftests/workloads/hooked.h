/* SPDX-License-Identifier: GPL-2.0 */
/* For workloads that are built with -finstrument-functions. */
#ifndef WORKLOADS_HOOKED_H
#define WORKLOADS_HOOKED_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UNSEEN static inline __attribute__((no_instrument_function))
#define CALLED static __attribute__((noinline))

/* A function that some variants inline. */
#ifdef INLINED
#define STEP static inline __attribute__((always_inline))
#else
#define STEP CALLED
#endif

#define ROUNDS 1000

/* Keeps a function that does nothing from being optimised away. */
#define KEEP() __asm__ volatile("" : : : "memory")

/* A frame larger than any that a jump leaves behind, so it looks like a callee. */
#define LARGE_FRAME()                                          \
	do {                                                   \
		char room[512];                                \
		__asm__ volatile("" : : "r"(room) : "memory"); \
	} while (0)

struct scene {
	const char *name;
	void (*play)(char **arguments);
};

/* Tells the test where the program is, and waits for a line from it. */
UNSEEN void pause_at(const char *word)
{
	int c;

	puts(word);
	fflush(stdout);
	do
		c = getchar();
	while (c != '\n' && c != EOF);
}

/* @scenes ends with an empty one. */
UNSEEN int play(const struct scene *scenes, char **argv)
{
	for (; scenes->name && argv[1]; scenes++) {
		if (!strcmp(scenes->name, argv[1])) {
			scenes->play(argv + 2);
			return 0;
		}
	}
	fprintf(stderr, "%s: no such scene\n", argv[0]);
	return 2;
}

#endif
