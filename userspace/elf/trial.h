/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trial supposes that a block starts with a certain frame, follows every path
 * from there, and weighs the evidence. It changes no block that is settled.
 */
#ifndef ELF_TRIAL_H
#define ELF_TRIAL_H

#include "elf/blocks.h"
#include "elf/gaps.h"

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

struct trial {
	const struct machine *machine;
	const struct gaps *gaps;
	uint32_t number;
	bool began_empty;
	struct frame start;
	struct evidence evidence;
	GPtrArray *reached;
	size_t visited; /* how many of @reached */
	GQueue again; /* those whose frame has changed since */
	GPtrArray *calls; /* whose return leads to where a jump also does */
};

void trial_init(struct trial *trial, const struct machine *machine,
		const struct gaps *gaps);
void trial_deinit(struct trial *trial);

struct evidence trial_run(struct trial *trial, struct block *first,
			  const struct frame *frame);

/* Settles the blocks that the last trial reached, as part of @function. */
void trial_accept(struct trial *trial, const struct block *function);

/* The frame with which control leaves @block. */
struct frame trial_frame_after(const struct machine *machine,
			       const struct block *block);

#endif
