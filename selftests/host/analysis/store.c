// SPDX-License-Identifier: GPL-2.0
/*
 * Never run: tests place samples at its labels, and find its lines by their
 * comments. The labels named after_* are return addresses.
 */
#include "system.h"

#define LABEL(name) asm volatile(#name ": nop")
#define CALL(name) asm volatile("call getpid@PLT; after_" #name ":")

static inline __attribute__((always_inline)) void mix(void)
{
	LABEL(in_mix); /* mix */
}

static inline __attribute__((always_inline)) void hash(void)
{
	mix(); /* call mix */
	LABEL(in_hash); /* hash */
}

__attribute__((noinline)) void lookup(void)
{
	hash(); /* call hash */
	CALL(lookup); /* recurse */
	LABEL(in_lookup); /* lookup */
}

__attribute__((noinline)) void save(void)
{
	system_lock(); /* take lock */
	CALL(write); /* write */
	LABEL(in_save); /* save */
}

int main(void)
{
	CALL(first); /* first call */
	CALL(second); /* second call */
	return 0;
}
