// SPDX-License-Identifier: GPL-2.0
/* Finds code that has no caller, and no unwind data to say so. */
#include "digest/blocks.h"

/* Start-up code is short. */
#define MAX_ROOT_BYTES 128
#define MAX_CLONE_BRANCHES 2

static void mark_range(struct block *first, struct block *last)
{
	while (first <= last)
		first++->root = true;
}

/*
 * The last block of the straight line at @first, if that makes a call and never
 * returns; else NULL.
 */
static struct block *dead_end(struct block *first)
{
	struct block *called = NULL;

	for (struct block *block = first; block; block = block->next) {
		enum control control = block->last->control;

		if (control == CONTROL_RETURN || control == CONTROL_BRANCH ||
		    (called && (block->padding || block->entry)) ||
		    effect_end(block->last) - first->address > MAX_ROOT_BYTES)
			break;
		if (control >= CONTROL_JUMP)
			return called ? block : NULL;
		if (!called && control == CONTROL_CALL)
			called = block;
		/* What follows may be a function that only a pointer leads to. */
		if (control == CONTROL_CALL && block->target &&
		    !block->target->returns)
			break;
	}
	return called;
}

/* A library's entry point means nothing, unless it needs no other, like ld.so. */
static void mark_entry(struct blocks *blocks, const struct image *image)
{
	struct block *first = array_find(blocks->list, image->header.e_entry);
	struct block *last = first ? dead_end(first) : NULL;

	if (last &&
	    (image->has_interpreter || !image_dynamic(image, DT_NEEDED)))
		mark_range(first, last);
}

/* The child of a clone() calls the thread's function by pointer, and then exits. */
static bool mark_child(struct block *first)
{
	struct block *last = first ? dead_end(first) : NULL, *call = first;

	if (!last || last->last->control != CONTROL_STOP)
		return false;
	while (call->last->control != CONTROL_CALL)
		call++;
	if (!call->last->value)
		mark_range(first, last);
	return first->root;
}

/* Parent and child part at one of the first branches after the system call. */
static void mark_clone(struct block *clone)
{
	struct block *block = clone->next;

	for (int i = 0; i < MAX_CLONE_BRANCHES && block &&
			block->last->control == CONTROL_BRANCH;
	     i++, block = block->next) {
		if (mark_child(block->next) || mark_child(block->target)) {
			while (clone <= block)
				clone++->cloned = true;
			return;
		}
	}
}

/* glibc's FDE of clone() ends before the system call, and the child's has one. */
static void mark_clone_between_fdes(struct blocks *blocks,
				    const struct cfi_gap *gap)
{
	struct block *block = array_find(blocks->list, gap->start);

	if (!block || block->first->control != CONTROL_SYSCALL)
		return;
	for (; block && block->address < gap->end;
	     block = blocks_after(blocks, block))
		block->cloned = true;
}

static bool calls_with_no_frame(const struct machine *machine,
				const struct block *block)
{
	for (const struct effect *effect = block->first; effect < block->last;
	     effect++)
		if (effect->base == machine->sp ||
		    effect->clobbers & 1U << machine->sp)
			return false;
	return block->last->control == CONTROL_CALL;
}

/*
 * A function that prepares a fiber's stack, as Boost's make_fcontext() does,
 * stores the address of code just after its own end, for the fiber to return to.
 * That code is no function: nothing calls it, and it calls exit() with no frame.
 */
static void mark_fiber_return(struct blocks *blocks, const struct block *maker)
{
	uint64_t end = effect_end(maker->last);

	for (const struct effect *effect = maker->first; effect < maker->last;
	     effect++) {
		struct block *block;

		if (effect->action != ACTION_ADDRESS ||
		    effect->value - end >= MAX_ROOT_BYTES)
			continue;
		block = array_find(blocks->list, effect->value);
		if (block && !block->entry && !block->joined &&
		    block[-1].last->control != CONTROL_CALL &&
		    calls_with_no_frame(blocks->machine, block) &&
		    (block->doubtful || !block->returns))
			block->root = block->fiber_return = true;
	}
}

void blocks_mark_roots(struct blocks *blocks, const struct image *image,
		       const struct cfi_gaps *gaps)
{
	mark_entry(blocks, image);
	for_each_block(block, blocks) {
		if (block->last->control == CONTROL_CLONE)
			mark_clone(block);
		else if (block->last->control == CONTROL_RETURN)
			mark_fiber_return(blocks, block);
	}
	for_each_item(const struct cfi_gap, gap, gaps->list)
		if (gap->kind == GAP_BEFORE_ROOT)
			mark_clone_between_fdes(blocks, gap);
}
