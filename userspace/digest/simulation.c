// SPDX-License-Identifier: GPL-2.0
#include "digest/simulation.h"

/* Visits to a block by all simulations together. This keeps the time linear. */
#define MAX_VISITS UINT8_MAX

enum agreement {
	AGREES,
	UNCERTAIN,
	DISAGREES
};

void simulation_init(struct simulation *sim, const struct machine *machine,
		     const struct cfi_gaps *gaps)
{
	*sim = (struct simulation){ .machine = machine,
				    .gaps = gaps,
				    .reached = g_ptr_array_new(),
				    .calls = g_ptr_array_new() };
}

void simulation_deinit(struct simulation *sim)
{
	g_ptr_array_unref(sim->reached);
	g_ptr_array_unref(sim->calls);
}

static void apply(struct frame *frame, const struct machine *machine,
		  const struct effect *effect, const struct effect *end)
{
	for (; effect < end; effect++)
		if (frame_is_touched(frame, effect))
			frame_apply(frame, machine, effect);
}

struct frame simulation_frame_after(const struct machine *machine,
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
	     frame->saved[SAVED_FP].slot.anchor) ||
	    (before.aux.how && !after.aux.how &&
	     frame->saved[SAVED_AUX].slot.anchor))
		return DISAGREES;
	return AGREES;
}

static void enter(struct simulation *sim, struct block *block,
		  const struct frame *frame)
{
	block->sim = sim->number;
	block->frame = *frame;
	block->queued = true;
	g_ptr_array_add(sim->reached, block);
}

/* A loop that probes the stack comes round deeper, and a register has the CFA. */
static void merge(struct simulation *sim, struct block *block,
		  const struct frame *frame)
{
	int32_t depth;
	bool certain = frame_depth(&block->frame, &depth) &&
		       frame_depth(frame, &depth);

	if (!frame_meet(&block->frame, frame))
		return;
	if (certain && !frame_has_cfa(&block->frame))
		sim->evidence.refuted = true;
	if (!block->queued)
		g_queue_push_tail(&sim->again, block);
	block->queued = true;
}

/*
 * A path returns, or makes a tail call, with an empty frame. If it has not
 * restored the registers, the assumed frame was that of another function of the
 * same depth.
 */
static void end_empty(struct simulation *sim, const struct frame *frame)
{
	if (sim->began_empty ||
	    frame_restores(frame, sim->machine, &sim->start))
		sim->evidence.confirmed = true;
	else
		sim->evidence.refuted = true;
}

static void pass_to(struct simulation *sim, struct block *block,
		    const struct frame *frame)
{
	struct evidence *evidence = &sim->evidence;

	if (block->root)
		return;
	if (block->entry && frame_is_empty(frame, sim->machine)) {
		end_empty(sim, frame);
	} else if (block->settled) {
		enum agreement agreement =
			compare(sim->machine, &block->frame, frame);

		evidence->confirmed |= agreement == AGREES;
		if (agreement == DISAGREES) {
			evidence->refuted = true;
			evidence->met = block;
		}
	} else if (block->sim == sim->number) {
		merge(sim, block, frame);
	} else if (!block->entry) {
		enter(sim, block, frame);
	}
}

/* Control leaves the known code by @effect. */
static void leave(struct simulation *sim, const struct effect *effect,
		  const struct frame *frame)
{
	struct evidence *evidence = &sim->evidence;
	bool returns = effect->control == CONTROL_RETURN;
	bool empty = frame_is_empty(frame, sim->machine);
	int32_t depth;

	if (effect->control >= CONTROL_INDIRECT &&
	    frame_returns_by(frame, effect->regs[0]))
		end_empty(sim, frame);
	else if (empty && effect->control == CONTROL_INDIRECT &&
		 sim->began_empty)
		/*
		 * If the frame was wrongly assumed empty, a switch looks the
		 * same.
		 */
		evidence->leaves_empty = true;
	else if (empty)
		end_empty(sim, frame);
	else if (returns && frame_depth(frame, &depth) &&
		 depth != sim->machine->pushed)
		evidence->refuted = true;
	else if (returns)
		evidence->lost = true;
}

static void call(struct simulation *sim, struct block *block,
		 struct frame *frame)
{
	const struct machine *machine = sim->machine;
	bool allowed = frame_may_call(frame, machine);
	bool empty = frame_is_empty(frame, machine);
	struct block *next = block->next;

	/*
	 * A caller may break the ABI's stack alignment for a callee in the same
	 * file.
	 */
	sim->evidence.good_call |= allowed;
	sim->evidence.bad_call |= !allowed && !block_call_returns(block);
	if (!next || block->doubtful ||
	    (empty && !allowed && !block_call_returns(block)))
		return;
	if (next->joined || next->padding)
		return g_ptr_array_add(sim->calls, block);
	frame_apply(frame, machine, block->last);
	pass_to(sim, next, frame);
}

/*
 * The callee may never return, so where a jump leads to the same place, the jump
 * is followed first and believed.
 */
static void return_late(struct simulation *sim, const struct block *block)
{
	struct frame frame = simulation_frame_after(sim->machine, block);
	struct block *next = block->next;
	const struct block *landing = next->padding && next->next ? next->next :
								    next;

	if ((landing->settled || landing->sim == sim->number) &&
	    compare(sim->machine, &landing->frame, &frame) == DISAGREES)
		return;
	pass_to(sim, next, &frame);
}

/* A jump into a gap may lead to the middle of a function in another batch. */
static bool leaves(const struct simulation *sim, const struct effect *effect)
{
	if (effect->control == CONTROL_BRANCH ||
	    effect->control == CONTROL_JUMP)
		return !cfi_gaps_contain(sim->gaps, effect->value);
	return effect->control >= CONTROL_INDIRECT &&
	       effect->control <= CONTROL_RETURN;
}

static void visit(struct simulation *sim, struct block *block)
{
	const struct effect *last = block->last;
	struct frame frame = block->frame;
	int32_t depth;

	apply(&frame, sim->machine, block->first,
	      last + (last->control != CONTROL_CALL));
	if (block->visits == MAX_VISITS ||
	    (frame_depth(&frame, &depth) && depth < 0)) {
		sim->evidence.refuted = true;
		return;
	}
	block->visits++;
	sim->evidence.lost |= !frame_has_cfa(&frame);
	if (block == sim->reached->pdata[0])
		sim->evidence.saves = frame_saves(&frame, sim->machine);
	if (last->control == CONTROL_CALL)
		return call(sim, block, &frame);
	if (block->target)
		pass_to(sim, block->target, &frame);
	else if (leaves(sim, last))
		leave(sim, last, &frame);
	if (block->next &&
	    (!block->next->entry || frame_is_empty(&frame, sim->machine)))
		pass_to(sim, block->next, &frame);
}

/* Blocks that must be done again wait, so that more changes come together. */
static struct block *next_block(struct simulation *sim)
{
	GPtrArray *calls = sim->calls;

	while (sim->visited == sim->reached->len && calls->len)
		return_late(sim, g_ptr_array_steal_index_fast(calls,
							      calls->len - 1));
	if (sim->visited < sim->reached->len)
		return sim->reached->pdata[sim->visited++];
	return g_queue_pop_head(&sim->again);
}

struct evidence simulation_run(struct simulation *sim, struct block *first,
			       const struct frame *frame)
{
	struct block *block;

	sim->number++;
	sim->start = *frame;
	sim->began_empty = frame_is_empty(frame, sim->machine);
	sim->evidence = (struct evidence){};
	sim->visited = 0;
	g_ptr_array_set_size(sim->reached, 0);
	g_ptr_array_set_size(sim->calls, 0);
	enter(sim, first, frame);
	while (!sim->evidence.refuted && (block = next_block(sim))) {
		block->queued = false;
		visit(sim, block);
	}
	g_queue_clear(&sim->again);
	return sim->evidence;
}

void simulation_accept(struct simulation *sim, const struct block *function)
{
	for (size_t i = 0; i < sim->reached->len; i++) {
		struct block *block = sim->reached->pdata[i];

		block->settled = true;
		block->function = function;
	}
}
