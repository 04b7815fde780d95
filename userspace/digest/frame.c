// SPDX-License-Identifier: GPL-2.0
#include "digest/frame.h"

#include "digest/rows.h"

#define WORD 8
#define CALL_ALIGNMENT 16
#define MAX_FRAME (1 << 30)

static const struct place nowhere;

static uint32_t bit(uint8_t reg)
{
	return 1ULL << reg;
}

static bool same_place(struct place a, struct place b)
{
	return a.anchor == b.anchor && a.offset == b.offset;
}

static struct place moved(struct place place, int64_t distance)
{
	if (!place.anchor || distance > MAX_FRAME || distance < -MAX_FRAME ||
	    ABS(place.offset + distance) > MAX_FRAME)
		return nowhere;
	return (struct place){ place.offset + distance, place.anchor };
}

static uint8_t own_reg(const struct machine *machine, int saved)
{
	return saved == SAVED_RA ? machine->link :
	       saved == SAVED_FP ? machine->fp :
				   machine->aux;
}

static void watch(struct frame *frame)
{
	frame->watched = 0;
	for (int i = 0; i < POINTERS; i++)
		if (frame->pointers[i].anchor)
			frame->watched |= bit(frame->regs[i]);
		else if (i >= POINTER_COPIES)
			frame->regs[i] = 0;
	for (int i = 0; i < NR_SAVED; i++)
		frame->watched |= frame->saved[i].regs;
	if (!frame->link.anchor)
		frame->link_offset = 0;
}

void frame_init(struct frame *frame, const struct machine *machine)
{
	struct place top = { -machine->pushed, ANCHOR_CFA };

	*frame = (struct frame){ .pointers = { top },
				 .regs = { machine->sp, machine->fp } };
	for (int i = 0; i < NR_SAVED; i++)
		frame->saved[i].regs = bit(own_reg(machine, i));
	if (machine->pushed)
		frame->saved[SAVED_RA].slot = top;
	watch(frame);
}

/* Where @reg points. */
static struct place pointee(const struct frame *frame, uint8_t reg)
{
	for (int i = 0; i < POINTERS; i++)
		if (frame->regs[i] == reg && frame->pointers[i].anchor)
			return frame->pointers[i];
	return nowhere;
}

/* Forgets the slots at @anchor from @low up to, but without, @high. */
static void forget_slots(struct frame *frame, uint32_t anchor, int32_t low,
			 int32_t high)
{
	for (int i = 0; i <= NR_SAVED; i++) {
		struct place *slot = i < NR_SAVED ? &frame->saved[i].slot :
						    &frame->link;

		if (slot->anchor == anchor && slot->offset >= low &&
		    slot->offset < high)
			*slot = nowhere;
	}
}

/* The stack pointer is now unknown, so later addresses are measured from it. */
static void anchor_anew(struct frame *frame)
{
	uint32_t anchor = frame->pointers[POINTER_FP].anchor == ANCHOR_FIRST ?
				  ANCHOR_SECOND :
				  ANCHOR_FIRST;

	forget_slots(frame, anchor, INT32_MIN, INT32_MAX);
	frame->pointers[POINTER_SP] = (struct place){ 0, anchor };
}

static void set_sp(struct frame *frame, struct place to)
{
	struct place from = frame->pointers[POINTER_SP];

	if (!to.anchor)
		return anchor_anew(frame);
	if (to.anchor != from.anchor || to.offset > from.offset)
		forget_slots(frame, to.anchor, INT32_MIN, to.offset);
	frame->pointers[POINTER_SP] = to;
}

static void set_pointer(struct frame *frame, uint8_t reg, struct place to)
{
	int i = POINTER_COPIES;

	if (reg == frame->regs[POINTER_FP]) {
		frame->pointers[POINTER_FP] = to;
	} else if (to.anchor == ANCHOR_CFA) {
		while (i < POINTERS - 1 && frame->pointers[i].anchor)
			i++;
		frame->pointers[i] = to;
		frame->regs[i] = reg;
	}
}

static void clobber(struct frame *frame, uint32_t regs)
{
	for (int i = POINTER_FP; i < POINTERS; i++)
		if (regs & bit(frame->regs[i]))
			frame->pointers[i] = nowhere;
	for (int i = 0; i < NR_SAVED; i++)
		frame->saved[i].regs &= ~regs;
}

/* The pointer from which @slot is reached, or -1. */
static int reach(const struct frame *frame, struct place slot)
{
	for (int i = POINTER_FP; slot.anchor && i >= POINTER_SP; i--)
		if (frame->pointers[i].anchor == slot.anchor)
			return i;
	return -1;
}

static void store(struct frame *frame, uint8_t reg, struct place slot)
{
	struct place value = pointee(frame, reg);

	if (!slot.anchor)
		return;
	forget_slots(frame, slot.anchor, slot.offset, slot.offset + 1);
	for (int i = 0; i < NR_SAVED; i++)
		if (frame->saved[i].regs & bit(reg) &&
		    !frame->saved[i].slot.anchor)
			frame->saved[i].slot = slot;
	if (value.anchor == ANCHOR_CFA && slot.anchor != ANCHOR_CFA &&
	    reach(frame, frame->link) < 0) {
		frame->link = slot;
		frame->link_offset = value.offset;
	}
}

/* Returns where the loaded word points. */
static struct place load(struct frame *frame, uint8_t reg, struct place slot)
{
	if (!slot.anchor || reg == EFFECT_NO_REG)
		return nowhere;
	for (int i = 0; i < NR_SAVED; i++)
		if (same_place(frame->saved[i].slot, slot))
			frame->saved[i].regs |= bit(reg);
	if (!same_place(frame->link, slot))
		return nowhere;
	return (struct place){ frame->link_offset, ANCHOR_CFA };
}

static bool has_cfa_without_copies(const struct frame *frame)
{
	return frame->pointers[POINTER_SP].anchor == ANCHOR_CFA ||
	       frame->pointers[POINTER_FP].anchor == ANCHOR_CFA ||
	       reach(frame, frame->link) >= 0;
}

bool frame_has_cfa(const struct frame *frame)
{
	for (int i = POINTER_COPIES; i < POINTERS; i++)
		if (frame->pointers[i].anchor)
			return true;
	return has_cfa_without_copies(frame);
}

/*
 * Code that has its only way back in a scratch register knows that the callee
 * leaves that register alone.
 */
static void call(struct frame *frame, const struct machine *machine)
{
	struct place sp = frame->pointers[POINTER_SP];
	uint32_t regs = machine->scratch;

	forget_slots(frame, sp.anchor, INT32_MIN, sp.offset);
	if (!frame->saved[SAVED_RA].slot.anchor)
		regs &= ~frame->saved[SAVED_RA].regs;
	if (!has_cfa_without_copies(frame))
		for (int i = POINTER_COPIES; i < POINTERS; i++)
			if (frame->pointers[i].anchor)
				regs &= ~bit(frame->regs[i]);
	clobber(frame, regs);
}

void frame_apply(struct frame *frame, const struct machine *machine,
		 const struct effect *effect)
{
	struct place base = pointee(frame, effect->base);
	struct place at = moved(base, effect->value), result = nowhere;
	uint32_t copied[NR_SAVED] = {};
	uint8_t reg = effect->regs[0];

	if (effect->action == ACTION_STORE) {
		store(frame, reg, at);
		if (effect->regs[1] != EFFECT_NO_REG)
			store(frame, effect->regs[1], moved(at, WORD));
	} else if (effect->action == ACTION_COPY && !effect->value) {
		for (int i = 0; i < NR_SAVED; i++)
			if (frame->saved[i].regs & bit(effect->base))
				copied[i] = bit(reg);
	}
	clobber(frame, effect->clobbers);
	if (effect->action == ACTION_LOAD) {
		result = load(frame, reg, at);
		load(frame, effect->regs[1], moved(at, WORD));
	} else if (effect->action == ACTION_COPY) {
		result = at;
		for (int i = 0; i < NR_SAVED; i++)
			frame->saved[i].regs |= copied[i];
	}
	if (effect->clobbers & bit(machine->sp))
		set_sp(frame, reg == machine->sp ? result : nowhere);
	else if (result.anchor)
		set_pointer(frame, reg, result);
	if (effect->moves_sp)
		set_sp(frame, moved(base, effect->sp_change));
	if (effect->control == CONTROL_CALL)
		call(frame, machine);
	watch(frame);
}

bool frame_meet(struct frame *frame, const struct frame *other)
{
	struct frame before = *frame;

	if (!memcmp(frame, other, sizeof(*frame)))
		return false;
	for (int i = POINTER_FP; i < POINTERS; i++)
		if (!same_place(frame->pointers[i],
				pointee(other, frame->regs[i])))
			frame->pointers[i] = nowhere;
	for (int i = 0; i < NR_SAVED; i++) {
		frame->saved[i].regs &= other->saved[i].regs;
		if (!same_place(frame->saved[i].slot, other->saved[i].slot))
			frame->saved[i].slot = nowhere;
	}
	if (!same_place(frame->link, other->link) ||
	    frame->link_offset != other->link_offset)
		frame->link = nowhere;
	if (!same_place(frame->pointers[POINTER_SP],
			other->pointers[POINTER_SP]))
		anchor_anew(frame);
	watch(frame);
	return memcmp(frame, &before, sizeof(before));
}

static uint8_t dwarf(const struct machine *machine, uint8_t reg)
{
	return machine->dwarf ? machine->dwarf[reg] : reg;
}

static struct sprof_loc locate(const struct frame *frame,
			       const struct machine *machine, int which)
{
	const struct saved *saved = &frame->saved[which];
	int pointer = reach(frame, saved->slot);
	uint8_t own = own_reg(machine, which);
	struct sprof_loc loc = {};

	if (saved->slot.anchor == ANCHOR_CFA)
		loc = loc_in_memory(SPROF_LOC_AT_CFA, 0, saved->slot.offset);
	if (!loc.how && pointer >= 0)
		loc = loc_in_memory(SPROF_LOC_AT_REG,
				    dwarf(machine, frame->regs[pointer]),
				    (int64_t)saved->slot.offset -
					    frame->pointers[pointer].offset);
	if (loc.how || !saved->regs)
		return loc;
	return loc_in_reg(dwarf(machine, saved->regs & bit(own) ?
						 own :
						 __builtin_ctz(saved->regs)));
}

/*
 * A frame pointer that points at its record comes first. It stays right where a
 * callee pops its own arguments, as those of JIT runtimes do.
 */
static bool find_cfa(const struct frame *frame, const struct machine *machine,
		     struct sprof_rule *rule)
{
	const struct place *pointers = frame->pointers;
	int i = POINTER_SP, via = reach(frame, frame->link);

	if (pointers[POINTER_FP].anchor == ANCHOR_CFA &&
	    same_place(pointers[POINTER_FP], frame->saved[SAVED_FP].slot))
		i = POINTER_FP;
	while (i < POINTERS && pointers[i].anchor != ANCHOR_CFA)
		i++;
	if (i >= POINTER_COPIES && via >= 0) {
		rule->flags = SPROF_RULE_F_DEREF;
		rule->cfa_reg = dwarf(machine, frame->regs[via]);
		rule->cfa_offset =
			(int64_t)frame->link.offset - pointers[via].offset;
		rule->cfa_addend = -frame->link_offset;
	} else if (i < POINTERS) {
		rule->cfa_reg = dwarf(machine, frame->regs[i]);
		rule->cfa_offset = -pointers[i].offset;
	}
	return i < POINTERS || via >= 0;
}

bool frame_rule(const struct frame *frame, const struct machine *machine,
		struct sprof_rule *rule)
{
	*rule = (struct sprof_rule){
		.kind = SPROF_RULE_STEP,
		.ra = locate(frame, machine, SAVED_RA),
		.fp = locate(frame, machine, SAVED_FP),
		.aux = locate(frame, machine, SAVED_AUX),
	};
	return find_cfa(frame, machine, rule) && rule->ra.how;
}

bool frame_is_empty(const struct frame *frame, const struct machine *machine)
{
	struct place top = { -machine->pushed, ANCHOR_CFA };
	const struct saved *ra = &frame->saved[SAVED_RA];

	return same_place(frame->pointers[POINTER_SP], top) &&
	       (machine->pushed ? same_place(ra->slot, top) :
				  ra->regs & bit(machine->link));
}

bool frame_returns_by(const struct frame *frame, uint8_t reg)
{
	int32_t depth;

	return frame_depth(frame, &depth) && !depth &&
	       frame->saved[SAVED_RA].regs & bit(reg);
}

bool frame_restores(const struct frame *frame, const struct machine *machine,
		    const struct frame *earlier)
{
	for (int i = SAVED_FP; i < NR_SAVED; i++)
		if (!(frame->saved[i].regs & bit(own_reg(machine, i))) &&
		    (earlier->saved[i].regs || earlier->saved[i].slot.anchor))
			return false;
	return true;
}

bool frame_saves(const struct frame *frame, const struct machine *machine)
{
	return frame->saved[SAVED_FP].slot.anchor ||
	       frame->saved[machine->pushed ? SAVED_AUX : SAVED_RA].slot.anchor;
}

bool frame_may_call(const struct frame *frame, const struct machine *machine)
{
	const struct saved *ra = &frame->saved[SAVED_RA];
	int32_t depth;

	return (ra->slot.anchor || ra->regs & ~bit(machine->link)) &&
	       (!frame_depth(frame, &depth) || depth % CALL_ALIGNMENT == 0);
}

static struct place from_cfa(int64_t offset)
{
	return moved((struct place){ 0, ANCHOR_CFA }, offset);
}

/* Notes that @reg is loaded from @offset bytes above the first stack pointer. */
static void note_load(struct frame *frame, const uint8_t regs[NR_SAVED],
		      uint8_t reg, int64_t offset)
{
	for (int i = 0; i < NR_SAVED; i++)
		if (reg == regs[i] && reg != EFFECT_NO_REG)
			frame->saved[i] =
				(struct saved){ .slot = from_cfa(offset) };
}

bool frame_init_from_epilogue(struct frame *frame,
			      const struct machine *machine,
			      const struct effect *effects, size_t count)
{
	const struct effect *last = &effects[count - 1];
	bool pops = last->control == CONTROL_RETURN && machine->pushed;
	uint8_t regs[NR_SAVED] = { last->regs[0], machine->fp, machine->aux };
	int64_t depth = 0;

	*frame = (struct frame){ .regs = { machine->sp, machine->fp } };
	for (int i = 0; i < NR_SAVED; i++)
		if (i != SAVED_RA || last->control == CONTROL_RETURN)
			frame->saved[i].regs = bit(regs[i]);
	for (const struct effect *effect = effects; effect < last; effect++) {
		bool on_stack = effect->base == machine->sp;

		clobber(frame, effect->clobbers);
		if (on_stack && effect->action == ACTION_LOAD) {
			note_load(frame, regs, effect->regs[0],
				  depth + effect->value);
			note_load(frame, regs, effect->regs[1],
				  depth + effect->value + WORD);
		}
		if (on_stack && effect->action == ACTION_COPY &&
		    effect->regs[0] == machine->sp)
			depth += effect->value;
		else if (on_stack && effect->moves_sp)
			depth += effect->sp_change;
		else if (effect->moves_sp ||
			 effect->clobbers & bit(machine->sp))
			return false;
	}
	if (pops) {
		frame->saved[SAVED_RA].slot = from_cfa(depth);
		depth += machine->pushed;
	}
	for (int i = 0; i < NR_SAVED; i++) {
		struct place *slot = &frame->saved[i].slot;

		*slot = slot->offset >= 0 && slot->offset < depth ?
				moved(*slot, -depth) :
				nowhere;
	}
	frame->pointers[POINTER_SP] = from_cfa(-depth);
	watch(frame);
	return depth >= machine->pushed && frame_has_cfa(frame);
}
