/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Steal time: a virtual machine's host has run something else on its CPU. The guest's
 * threads go on counting as running, so a profile alone would blame their code.
 */
#ifndef RECORD_RESOLVE_STEAL_H
#define RECORD_RESOLVE_STEAL_H

#include <stdbool.h>
#include <stdint.h>

/* Until steal_start(), nothing is read or counted. */
struct steal {
	bool watching;
	uint64_t since; /* into the recording, in nanoseconds */
	uint64_t busy, stolen; /* by then, in the ticks of /proc/stat */
	uint64_t spells;
};

void steal_start(struct steal *steal);

/* In how many stretches of the recording, up to @elapsed, much was stolen. */
uint64_t steal_count_spells(struct steal *steal, uint64_t elapsed, bool ended);

#endif
