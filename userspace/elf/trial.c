// SPDX-License-Identifier: GPL-2.0
#include "elf/trial.h"

/* By all trials together. This keeps the time linear, whatever the code is. */
#define MAX_VISITS UINT8_MAX

enum agreement {
	AGREES,
	UNCERTAIN,
	DISAGREES
};

void trial_init(struct trial *trial, const struct machine *machine,
		const struct gaps *gaps)
{
	*trial = (struct trial){ .machine = machine,
				 .gaps = gaps,
				 .reached = g_ptr_array_new(),
				 .calls = g_ptr_array_new() };
}

void trial_deinit(struct trial *trial)
{
	g_ptr_array_unref(trial->reached);
	g_ptr_array_unref(trial->calls);
}

static void apply(struct frame *frame, const struct machine *machine,
		  const struct effect *effect, const struct effect *end)
{
	for (; effect < end; effect++)
		if (frame_is_touched(frame, effect))
			frame_apply(frame, machine, effect);
}

struct frame trial_frame_after(const struct machine *machine,
			       const struct block *block)
{
	struct frame frame = block->frame;

	apply(&frame, machine, block->first, block->last + 1);
	return frame;
}

/* Whether the rule that comes of @known holds for a path that brings @frame. */
static enum agreement compare(const struct machine *machine,
			      const struct frame *known,
			      const struct frame *frame)
{
	struct sprof_rule before, after;
	struct frame both = *known;

	if (!frame_has_cfa(known) || !frame_has_cfa(frame))
		return UNCERTAIN;
	if (!frame_meet(&both, frame))
		return AGREES;
	if (!frame_rule(known, machine, &before))
		return UNCERTAIN;
	if (!frame_rule(&both, machine, &after) ||
	    before.cfa_reg != after.cfa_reg ||
	    before.cfa_offset != after.cfa_offset ||
	    (before.fp.how && !after.fp.how &&
	     frame->kept[KEPT_FP].slot.anchor) ||
	    (before.aux.how && !after.aux.how &&
	     frame->kept[KEPT_AUX].slot.anchor))
		return DISAGREES;
	return AGREES;
}

static void enter(struct trial *trial, struct block *block,
		  const struct frame *frame)
{
	block->trial = trial->number;
	block->frame = *frame;
	block->queued = true;
	g_ptr_array_add(trial->reached, block);
}

/* A loop that probes the stack comes round deeper, and a register has the CFA. */
static void merge(struct trial *trial, struct block *block,
		  const struct frame *frame)
{
	int32_t depth;
	bool certain = frame_depth(&block->frame, &depth) &&
		       frame_depth(frame, &depth);

	if (!frame_meet(&block->frame, frame))
		return;
	if (certain && !frame_has_cfa(&block->frame))
		trial->evidence.refuted = true;
	if (!block->queued)
		g_queue_push_tail(&trial->again, block);
	block->queued = true;
}

/*
 * A path returns, or makes a tail call, with an empty frame. If registers are
 * amiss, the trial has borrowed the frame of another function of the same depth.
 */
static void end_empty(struct trial *trial, const struct frame *frame)
{
	if (trial->began_empty ||
	    frame_restores(frame, trial->machine, &trial->start))
		trial->evidence.confirmed = true;
	else
		trial->evidence.refuted = true;
}

static void pass_to(struct trial *trial, struct block *block,
		    const struct frame *frame)
{
	struct evidence *evidence = &trial->evidence;

	if (block->root)
		return;
	if (block->entry && frame_is_empty(frame, trial->machine)) {
		end_empty(trial, frame);
	} else if (block->settled) {
		enum agreement agreement =
			compare(trial->machine, &block->frame, frame);

		evidence->confirmed |= agreement == AGREES;
		if (agreement == DISAGREES) {
			evidence->refuted = true;
			evidence->met = block;
		}
	} else if (block->trial == trial->number) {
		merge(trial, block, frame);
	} else if (!block->entry) {
		enter(trial, block, frame);
	}
}

/* Control leaves the known code by @effect. */
static void leave(struct trial *trial, const struct effect *effect,
		  const struct frame *frame)
{
	struct evidence *evidence = &trial->evidence;
	bool returns = effect->control == CONTROL_RETURN;
	bool empty = frame_is_empty(frame, trial->machine);
	int32_t depth;

	if (effect->control >= CONTROL_INDIRECT &&
	    frame_returns_by(frame, effect->regs[0]))
		end_empty(trial, frame);
	else if (empty && effect->control == CONTROL_INDIRECT &&
		 trial->began_empty)
		/* A switch in a frame that was only supposed empty looks the same. */
		evidence->leaves_empty = true;
	else if (empty)
		end_empty(trial, frame);
	else if (returns && frame_depth(frame, &depth) &&
		 depth != trial->machine->pushed)
		evidence->refuted = true;
	else if (returns)
		evidence->lost = true;
}

static void call(struct trial *trial, struct block *block, struct frame *frame)
{
	const struct machine *machine = trial->machine;
	bool allowed = frame_may_call(frame, machine);
	bool empty = frame_is_empty(frame, machine);
	struct block *next = block->next;

	/* Compilers and people take liberties with a callee that they can see. */
	trial->evidence.good_call |= allowed;
	trial->evidence.bad_call |= !allowed && !block_call_returns(block);
	if (!next || block->doubtful ||
	    (empty && !allowed && !block_call_returns(block)))
		return;
	if (next->joined || next->padding)
		return g_ptr_array_add(trial->calls, block);
	frame_apply(frame, machine, block->last);
	pass_to(trial, next, frame);
}

/*
 * The callee may never return, so where a jump leads to the same place, the jump
 * is followed first and believed.
 */
static void return_late(struct trial *trial, const struct block *block)
{
	struct frame frame = trial_frame_after(trial->machine, block);
	struct block *next = block->next;
	const struct block *landing = next->padding && next->next ? next->next :
								    next;

	if ((landing->settled || landing->trial == trial->number) &&
	    compare(trial->machine, &landing->frame, &frame) == DISAGREES)
		return;
	pass_to(trial, next, &frame);
}

/* A jump into a gap may lead to the middle of a function in another batch. */
static bool leaves(const struct trial *trial, const struct effect *effect)
{
	if (effect->control == CONTROL_BRANCH ||
	    effect->control == CONTROL_JUMP)
		return !gaps_hold(trial->gaps, effect->value);
	return effect->control >= CONTROL_INDIRECT &&
	       effect->control <= CONTROL_RETURN;
}

static void visit(struct trial *trial, struct block *block)
{
	const struct effect *last = block->last;
	struct frame frame = block->frame;
	int32_t depth;

	apply(&frame, trial->machine, block->first,
	      last + (last->control != CONTROL_CALL));
	if (block->visits == MAX_VISITS ||
	    (frame_depth(&frame, &depth) && depth < 0)) {
		trial->evidence.refuted = true;
		return;
	}
	block->visits++;
	trial->evidence.lost |= !frame_has_cfa(&frame);
	if (block == trial->reached->pdata[0])
		trial->evidence.saves = frame_saves(&frame, trial->machine);
	if (last->control == CONTROL_CALL)
		return call(trial, block, &frame);
	if (block->target)
		pass_to(trial, block->target, &frame);
	else if (leaves(trial, last))
		leave(trial, last, &frame);
	if (block->next &&
	    (!block->next->entry || frame_is_empty(&frame, trial->machine)))
		pass_to(trial, block->next, &frame);
}

/* Blocks that must be done again wait, so that more changes come together. */
static struct block *next_block(struct trial *trial)
{
	GPtrArray *calls = trial->calls;

	while (trial->visited == trial->reached->len && calls->len)
		return_late(trial, g_ptr_array_steal_index_fast(
					   calls, calls->len - 1));
	if (trial->visited < trial->reached->len)
		return trial->reached->pdata[trial->visited++];
	return g_queue_pop_head(&trial->again);
}

struct evidence trial_run(struct trial *trial, struct block *first,
			  const struct frame *frame)
{
	struct block *block;

	trial->number++;
	trial->start = *frame;
	trial->began_empty = frame_is_empty(frame, trial->machine);
	trial->evidence = (struct evidence){};
	trial->visited = 0;
	g_ptr_array_set_size(trial->reached, 0);
	g_ptr_array_set_size(trial->calls, 0);
	enter(trial, first, frame);
	while (!trial->evidence.refuted && (block = next_block(trial))) {
		block->queued = false;
		visit(trial, block);
	}
	g_queue_clear(&trial->again);
	return trial->evidence;
}

void trial_accept(struct trial *trial, const struct block *function)
{
	for (size_t i = 0; i < trial->reached->len; i++) {
		struct block *block = trial->reached->pdata[i];

		block->settled = true;
		block->function = function;
	}
}
