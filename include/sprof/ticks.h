/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The instants at which a session samples. They are the same on every CPU and for every
 * thread, and a pure function of time, so each is a consistent picture of the machine and
 * the analyser can compute them again. Profiles depend on this function: never change it.
 */
#ifndef SPROF_TICKS_H
#define SPROF_TICKS_H

#include <linux/types.h>

static inline __u32 sprof_tick_hash(__u64 seed, __u64 n)
{
	__u64 x = (seed + n) * 0x9e3779b97f4a7c15ULL;

	return (x ^ x >> 29) * 0xbf58476d1ce4e5b9ULL >> 32;
}

/*
 * Nanoseconds from the session's start to its tick @n, when the period has been doubled
 * @shift times. That tick is anywhere in the @n-th interval of @period << @shift, so no
 * periodic program can hide. It is also a tick at every lower @shift. @period < 2^32.
 */
static inline __u64 sprof_tick_time(__u64 seed, __u64 period,
				    unsigned int shift, __u64 n)
{
	for (; shift; shift--)
		n = 2 * n +
		    (sprof_tick_hash(seed ^ (__u64)shift << 56, n) >> 31);
	return n * period + (sprof_tick_hash(seed, n) * period >> 32);
}

#endif
