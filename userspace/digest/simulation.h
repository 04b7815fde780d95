/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A simulation assumes a frame at the start of a block, interprets every path
 * from there, and collects evidence for and against that frame. Settled blocks,
 * whose frames are final, do not change.
 */
#ifndef DIGEST_SIMULATION_H
#define DIGEST_SIMULATION_H

#include "digest/blocks.h"

struct evidence {
	/* A path returns, or meets settled code, with the wrong stack. */
	bool refuted;
	bool confirmed; /* one does so with the right stack */
	bool lost; /* one loses track of the CFA or the return address */
	bool leaves_empty; /* one jumps by pointer, with an empty frame */
	bool good_call; /* one calls with a frame that the ABI allows */
	bool bad_call;
	bool saves; /* the first block saves one of the caller's registers */
	const struct block *met; /* settled code that refuted it, if any did */
};

struct simulation {
	const struct machine *machine;
	const struct cfi_gaps *gaps;
	uint32_t number;
	bool began_empty;
	struct frame start;
	struct evidence evidence;
	GPtrArray *reached;
	size_t visited; /* how many of @reached */
	GQueue again; /* those whose frame has changed since */
	GPtrArray *calls; /* whose return leads to where a jump also does */
};

void simulation_init(struct simulation *sim, const struct machine *machine,
		     const struct cfi_gaps *gaps);
void simulation_deinit(struct simulation *sim);

struct evidence simulation_run(struct simulation *sim, struct block *first,
			       const struct frame *frame);

/* Settles the blocks that the last simulation reached, as part of @function. */
void simulation_accept(struct simulation *sim, const struct block *function);

/* The frame with which control leaves @block. */
struct frame simulation_frame_after(const struct machine *machine,
				    const struct block *block);

#endif
