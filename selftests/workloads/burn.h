/* SPDX-License-Identifier: GPL-2.0 */
/* Workloads time themselves, so that tests have a truth to compare with. */
#ifndef WORKLOADS_BURN_H
#define WORKLOADS_BURN_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* A function that keeps its name and its frame. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

#define INLINE inline __attribute__((always_inline))

static INLINE double seconds_on(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static INLINE double cpu_seconds(void)
{
	return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

static INLINE void spin(unsigned long rounds)
{
	while (rounds--)
		asm volatile("");
}

/* Computes in the caller's frame for @seconds of CPU; returns what it took. */
static INLINE double burn(double seconds)
{
	double start = cpu_seconds(), took;

	do {
		spin(100000);
		took = cpu_seconds() - start;
	} while (took < seconds);
	return took;
}

/* One line of the truth. */
static inline void report(const char *what, double seconds)
{
	printf("%s %.6f\n", what, seconds);
}

static inline double argument(int argc, char **argv, int index, double fallback)
{
	return index < argc ? atof(argv[index]) : fallback;
}

#endif
