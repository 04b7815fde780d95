// SPDX-License-Identifier: GPL-2.0
/*
 * A function that is called or has a symbol starts with an empty frame, and that
 * is followed forward. What remains is reached only through pointers: a function,
 * a case of a switch, or the code after a doubtful call. Each such head is tried
 * with the frames that those would have. A frame is accepted if it leads to a
 * return, or to settled code, with the right stack. Code that leads to neither is
 * judged last, by whether its calls obey the ABI.
 */
#include "digest/simulation.h"

#define WORD 8
#define ATTEMPTS_PER_CLOCK_READ 256

enum round {
	ROUND_FUNCTIONS, /* heads that no jump leads to, with an empty frame */
	ROUND_UNJOINED, /* those with any frame */
	ROUND_ALL,
	ROUND_UNCONFIRMED,
	ROUNDS
};

struct solver {
	struct blocks *blocks;
	const struct machine *machine;
	struct simulation sim;
	struct frame empty;
	int64_t deadline;
	unsigned int attempts;
	bool late;
	/* The nearest settled blocks before the head in hand. */
	const struct block *before;
	const struct block *dispatch; /* that jumps by pointer, with a frame */
	const struct block *body; /* that branches, with a frame */
	const struct block *ahead; /* the nearest after it, once sought */
};

static bool is_late(struct solver *solver)
{
	if (!solver->late && solver->attempts++ % ATTEMPTS_PER_CLOCK_READ == 0)
		solver->late = g_get_monotonic_time() > solver->deadline;
	return solver->late;
}

static bool is_confirmed(struct evidence evidence)
{
	return evidence.confirmed && !evidence.refuted;
}

static bool is_plausible(struct evidence evidence)
{
	return !evidence.refuted && !evidence.bad_call;
}

static bool has_prologue(struct evidence evidence)
{
	return is_plausible(evidence) && evidence.saves && evidence.good_call;
}

static bool accept_if(struct solver *solver, bool verdict,
		      const struct block *function)
{
	if (verdict)
		simulation_accept(&solver->sim, function);
	return verdict;
}

/* Simulates @head with the frame that leaves @source. */
static struct evidence follow(struct solver *solver, struct block *head,
			      const struct block *source)
{
	struct frame frame;

	if (!source)
		return (struct evidence){ .refuted = true };
	frame = simulation_frame_after(solver->machine, source);
	if (!frame_has_cfa(&frame))
		return (struct evidence){ .refuted = true };
	return simulation_run(&solver->sim, head, &frame);
}

static bool confirm_from(struct solver *solver, struct block *head,
			 const struct block *source)
{
	return source &&
	       accept_if(solver, is_confirmed(follow(solver, head, source)),
			 source->function);
}

/* The settled call that would return to @head, or NULL. */
static const struct block *call_before(const struct solver *solver,
				       const struct block *head)
{
	const struct block *block = solver->before;

	if (!block || block->last->control != CONTROL_CALL || !block->next)
		return NULL;
	return block->next == head || (block->next->padding &&
				       block->next->next == head) ?
		       block :
		       NULL;
}

static bool confirm_as_function(struct solver *solver, struct block *head)
{
	struct evidence evidence =
		simulation_run(&solver->sim, head, &solver->empty);

	return accept_if(solver,
			 is_confirmed(evidence) ||
				 (!head->joined && has_prologue(evidence)),
			 head);
}

static bool confirm(struct solver *solver, struct block *head)
{
	const struct block *met;

	if (confirm_from(solver, head, call_before(solver, head)))
		return true;
	if (solver->dispatch &&
	    solver->dispatch->function == solver->before->function &&
	    confirm_from(solver, head, solver->dispatch))
		return true;
	if (confirm_as_function(solver, head))
		return true;
	met = solver->sim.evidence.met;
	if (met && accept_if(solver,
			     is_confirmed(simulation_run(&solver->sim, head,
							 &met->frame)),
			     met->function))
		return true;
	return confirm_from(solver, head, solver->body) ||
	       confirm_from(solver, head, solver->dispatch);
}

/* Whether settled code of @source's function lies on both sides of @head. */
static bool is_inside(struct solver *solver, const struct block *head,
		      const struct block *source)
{
	GArray *list = solver->blocks->list;
	const struct block *last =
		&g_array_index(list, struct block, list->len - 1);

	if (!solver->ahead || solver->ahead < head)
		solver->ahead = head;
	while (solver->ahead < last && !solver->ahead->settled)
		solver->ahead++;
	return source && source->function == solver->before->function &&
	       source->function == solver->ahead->function;
}

static void presume(struct solver *solver, struct block *head)
{
	const struct block *call = call_before(solver, head);
	const struct block *dispatch = solver->dispatch;
	bool after_switch = dispatch &&
			    dispatch->function == solver->before->function;
	struct evidence evidence =
		simulation_run(&solver->sim, head, &solver->empty);
	bool only_jumps = evidence.leaves_empty && !evidence.lost &&
			  !after_switch && (!call || call->next->padding);

	if (accept_if(solver,
		      is_plausible(evidence) && (evidence.good_call ||
						 evidence.saves || only_jumps),
		      head))
		return;
	if (!after_switch)
		return;
	evidence = follow(solver, head, dispatch);
	accept_if(solver,
		  is_plausible(evidence) && (evidence.good_call ||
					     is_inside(solver, head, dispatch)),
		  dispatch->function);
}

static void try_head(struct solver *solver, struct block *head,
		     enum round round)
{
	if ((head->joined && round < ROUND_ALL) || is_late(solver))
		return;
	if (round == ROUND_FUNCTIONS)
		confirm_as_function(solver, head);
	else if (!confirm(solver, head) && round == ROUND_UNCONFIRMED &&
		 !head->joined && !head->entry)
		presume(solver, head);
}

static void note_settled(struct solver *solver, const struct block *block)
{
	enum control control = block->last->control;
	struct frame frame;

	if (block->padding)
		return;
	solver->before = block;
	if (control == CONTROL_BRANCH &&
	    !frame_is_empty(&block->frame, solver->machine))
		solver->body = block;
	if (control != CONTROL_INDIRECT && control != CONTROL_TAIL)
		return;
	frame = simulation_frame_after(solver->machine, block);
	if (!frame_is_empty(&frame, solver->machine))
		solver->dispatch = block;
}

static void try_heads(struct solver *solver, enum round round)
{
	bool run_into = false;

	solver->before = solver->dispatch = solver->body = solver->ahead = NULL;
	for_each_block(block, solver->blocks) {
		if (!block->settled && !block->root && !block->padding &&
		    !run_into)
			try_head(solver, block, round);
		if (block->settled)
			note_settled(solver, block);
		if (!block->padding)
			run_into = block->next &&
				   block->last->control != CONTROL_CALL;
		if (!block->next)
			run_into = false;
	}
}

static void try_entry(struct solver *solver, struct block *block,
		      const struct frame *frame)
{
	if (block && !block->settled && !block->root && !is_late(solver))
		accept_if(solver,
			  !simulation_run(&solver->sim, block, frame).refuted,
			  block);
}

/* The PLT has pushed a word for ld.so, and the link register above it. */
static void try_lazy_binding(struct solver *solver, const struct cfi_gap *gap)
{
	const struct machine *machine = solver->machine;
	struct effect push = { .action = ACTION_STORE,
			       .regs = { EFFECT_NO_REG, machine->link },
			       .base = machine->sp,
			       .value = -2 * WORD,
			       .moves_sp = true,
			       .sp_change = -2 * WORD };
	struct frame frame = solver->empty;

	frame_apply(&frame, machine, &push);
	try_entry(solver, array_find(solver->blocks->list, gap->start), &frame);
}

/*
 * Where all else has failed, as after a switch of stacks, the last block before
 * a return still shows its own frame.
 */
static void try_epilogue(struct solver *solver, struct block *block,
			 bool sp_loaded)
{
	enum control control = block->last->control;
	struct frame frame;

	if (block->root || (block->settled && frame_has_cfa(&block->frame)) ||
	    (control != CONTROL_RETURN &&
	     !(control == CONTROL_INDIRECT && sp_loaded)) ||
	    !frame_init_from_epilogue(&frame, solver->machine, block->first,
				      block->last + 1 - block->first))
		return;
	block->visits = 0;
	block->settled =
		is_confirmed(simulation_run(&solver->sim, block, &frame));
}

bool blocks_solve(struct blocks *blocks, const struct cfi_gaps *gaps,
		  int64_t deadline)
{
	struct solver solver = { .blocks = blocks,
				 .machine = blocks->machine,
				 .deadline = deadline };
	bool sp_loaded = false;

	simulation_init(&solver.sim, solver.machine, gaps);
	frame_init(&solver.empty, solver.machine);
	for_each_item(const struct cfi_gap, gap, gaps->list)
		if (gap->kind == GAP_LAZY_BINDING)
			try_lazy_binding(&solver, gap);
	for_each_block(block, blocks)
		if (block->entry)
			try_entry(&solver, block, &solver.empty);
	for (int round = 0; round < ROUNDS && !solver.late; round++)
		try_heads(&solver, round);
	for_each_block(block, blocks) {
		try_epilogue(&solver, block, sp_loaded);
		sp_loaded = block->last->clobbers & 1U << solver.machine->sp;
	}
	simulation_deinit(&solver.sim);
	return !solver.late;
}
