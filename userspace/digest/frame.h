/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of a function's stack frame at one instruction: which registers
 * point into it, and where the caller's values are.
 */
#ifndef DIGEST_FRAME_H
#define DIGEST_FRAME_H

#include "digest/machine.h"

/* What an address on the stack is measured from. */
enum anchor {
	ANCHOR_NONE, /* the address is unknown, and its offset 0 */
	ANCHOR_CFA,
	/* The stack pointer just after it was aligned, or moved by a variable. */
	ANCHOR_FIRST,
	ANCHOR_SECOND,
};

struct place {
	int32_t offset;
	uint32_t anchor;
};

/* Where one of the caller's registers is saved. */
struct saved {
	struct place slot;
	uint32_t regs; /* bit n: register n has it */
};

enum {
	POINTER_SP,
	POINTER_FP,
	POINTER_COPIES, /* the rest are any registers, and relative to the CFA */
	POINTERS = POINTER_COPIES + 2
};

enum {
	SAVED_RA,
	SAVED_FP,
	SAVED_AUX,
	NR_SAVED
};

/* All zero if nothing is known. It has no padding, so memcmp() compares it. */
struct frame {
	struct place pointers[POINTERS];
	uint8_t regs[POINTERS]; /* which register each pointer is */
	struct saved saved[NR_SAVED];
	/* Code that aligns its stack may save the CFA plus @link_offset here. */
	struct place link;
	int32_t link_offset;
	uint32_t watched; /* bit n: register n is one of the above */
};

/* As a call leaves it. */
void frame_init(struct frame *frame, const struct machine *machine);

/*
 * Works back from the jump or return that ends @count straight-line @effects to
 * the frame before the first. False if they do not take a whole frame down.
 */
bool frame_init_from_epilogue(struct frame *frame,
			      const struct machine *machine,
			      const struct effect *effects, size_t count);

/* Most instructions do not bear on the frame, and need not be applied. */
static inline bool frame_is_touched(const struct frame *frame,
				    const struct effect *effect)
{
	return (effect->clobbers | 1ULL << effect->base) & frame->watched ||
	       effect->control == CONTROL_CALL;
}

void frame_apply(struct frame *frame, const struct machine *machine,
		 const struct effect *effect);

/* Keeps what also holds in @other. False if that changes nothing. */
bool frame_meet(struct frame *frame, const struct frame *other);

/* False if the frame does not say where the CFA and the return address are. */
bool frame_rule(const struct frame *frame, const struct machine *machine,
		struct sprof_rule *rule);

/* Whether the CFA can be found at all. */
bool frame_has_cfa(const struct frame *frame);

/* Bytes from the stack pointer up to the CFA, if it is anchored there. */
static inline bool frame_depth(const struct frame *frame, int32_t *depth)
{
	*depth = -frame->pointers[POINTER_SP].offset;
	return frame->pointers[POINTER_SP].anchor == ANCHOR_CFA;
}

/* Whether the stack and the return address are as a call leaves them. */
bool frame_is_empty(const struct frame *frame, const struct machine *machine);

/* Whether a jump to the address in @reg is a return to the caller. */
bool frame_returns_by(const struct frame *frame, uint8_t reg);

/* Whether the caller's registers that @earlier had track of are all back. */
bool frame_restores(const struct frame *frame, const struct machine *machine,
		    const struct frame *earlier);

/* Whether any of the caller's registers has been saved in it. */
bool frame_saves(const struct frame *frame, const struct machine *machine);

/* Whether the ABI lets a function with this frame make a call. */
bool frame_may_call(const struct frame *frame, const struct machine *machine);

#endif
