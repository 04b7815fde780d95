/* SPDX-License-Identifier: GPL-2.0 */
/* The basic blocks of code that has no unwind data, and how control passes. */
#ifndef DIGEST_BLOCKS_H
#define DIGEST_BLOCKS_H

#include "base/sort.h"
#include "digest/cfi_gaps.h"
#include "digest/frame.h"

struct block {
	uint64_t address;
	const struct effect *first;
	const struct effect *last;
	struct block *next; /* that it runs into, or that its call returns to */
	struct block *target; /* of its jump or call */

	bool entry : 1; /* a call or a symbol says that a function starts here */
	bool joined : 1; /* a jump leads here */
	bool padding : 1;
	bool returns : 1; /* a path leads from here back to a caller */
	bool doubtful : 1; /* its call may well never return */
	bool root : 1; /* it has no caller */
	bool fiber_return : 1; /* its address is a return address, with no call before */
	bool cloned : 1; /* both the parent and the child of a clone() run it */

	/* The rest is the solver's. */
	bool settled : 1; /* @frame is final */
	bool queued : 1;
	uint8_t visits;
	uint32_t sim; /* the last simulation to reach it, which set @frame */
	const struct block *function; /* the first block of its function */
	struct frame frame; /* before @first */
};

struct blocks {
	const struct machine *machine;
	GArray *effects; /* struct effect, by address */
	GArray *list; /* struct block, by address */
};

void blocks_init(struct blocks *blocks, const struct machine *machine);
void blocks_deinit(struct blocks *blocks);

/* Makes @list anew from @effects. Functions start at the sorted @symbols. */
void blocks_build(struct blocks *blocks, GArray *symbols);

/* Marks where a process, a thread or a fiber starts. In roots.c. */
void blocks_mark_roots(struct blocks *blocks, const struct image *image,
		       const struct cfi_gaps *gaps);

/*
 * Finds the frame of every block whose code gives enough evidence. Returns false if
 * it stopped at @deadline; the blocks that it settled are still right. In solve.c.
 */
bool blocks_solve(struct blocks *blocks, const struct cfi_gaps *gaps,
		  int64_t deadline);

#define for_each_block(each, blocks) \
	for_each_item(struct block, each, (blocks)->list)

/* The block that starts where @block ends, or NULL. */
struct block *blocks_after(const struct blocks *blocks, struct block *block);

/* Whether @block ends in a call of code here that is known to return. */
static inline bool block_call_returns(const struct block *block)
{
	return block->target && block->target->returns;
}

#endif
