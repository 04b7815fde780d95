/* SPDX-License-Identifier: GPL-2.0 */
/* Capture, which every source shares: a task and its stacks, into a ring. */
#ifndef SPROF_SAMPLE_H
#define SPROF_SAMPLE_H

#include "sampler.h"

/*
 * Samples the code that a timer interrupted at @regs, and counts the outcome in
 * @tally. Runs in that interrupt.
 */
void sprof_sample_interrupt(struct sprof_sampler *sampler,
			    struct sprof_tally *tally, struct pt_regs *regs,
			    u64 time, u64 weight);

#endif
