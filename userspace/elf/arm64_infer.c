// SPDX-License-Identifier: GPL-2.0
/*
 * At a return, the stack pointer, x29 and x30 are the caller's. Undoing
 * instructions from there gives the rule for all code that leads to it. If that
 * ends in a contradiction, all that was learnt from that return is dropped.
 */
#include "elf/arm64_infer.h"

#include "elf/arm64.h"
#include "elf/sort.h"

#define WORD 8
#define MAX_FRAME (1 << 30)
#define MAX_ENTRY_INSNS 32
/* Each pass carries rules across one more backward jump. */
#define MAX_PASSES 16

/* Veneers and tail calls use these; other registers may be a switch's. */
#define BR_X16 0xd61f0200
#define BR_X17 0xd61f0220
#define MOV_X8_SIGRETURN 0xd2801168
#define SVC 0xd4000001

/* Where the kernel's struct rt_sigframe has x0 to x30, sp and the PC. */
#define SIGFRAME_REG(n) (312 + (n)*WORD)
#define SIGFRAME_PC SIGFRAME_REG(32)

/* The CFA is @reg plus @offset. */
struct frame {
	uint8_t reg;
	int64_t offset;
	struct sprof_loc fp;
	struct sprof_loc ra;
};

struct node {
	uint32_t insn;
	struct frame frame; /* before it runs */
	struct node *origin; /* the return that @frame is from; NULL if none */
	struct node *next[2]; /* by falling through and by jumping */
	bool refuted; /* of an origin */
};

struct gap {
	struct node *nodes;
	size_t count;
	uint64_t start;
	GArray *functions;
};

static const struct frame at_return = {
	.reg = SPROF_ARM64_SP,
	.fp = { SPROF_LOC_IN_REG, SPROF_ARM64_FP, 0 },
	.ra = { SPROF_LOC_IN_REG, SPROF_ARM64_LR, 0 },
};

static const struct sprof_rule signal_return = {
	.kind = SPROF_RULE_STEP,
	.flags = SPROF_RULE_F_DEREF | SPROF_RULE_F_SIGNAL,
	.cfa_reg = SPROF_ARM64_SP,
	.cfa_offset = SIGFRAME_REG(SPROF_ARM64_SP),
	.ra = { SPROF_LOC_AT_REG, SPROF_ARM64_SP, SIGFRAME_PC },
	.fp = { SPROF_LOC_AT_REG, SPROF_ARM64_SP,
		SIGFRAME_REG(SPROF_ARM64_FP) },
	.aux = { SPROF_LOC_AT_REG, SPROF_ARM64_SP,
		 SIGFRAME_REG(SPROF_ARM64_LR) },
};

static uint64_t address_of(const struct gap *gap, const struct node *node)
{
	return gap->start + (node - gap->nodes) * A64_INSN_SIZE;
}

/* NULL outside the gap. */
static struct node *node_at(const struct gap *gap, uint64_t address)
{
	uint64_t index = (address - gap->start) / A64_INSN_SIZE;

	return index < gap->count ? &gap->nodes[index] : NULL;
}

static void link_node(const struct gap *gap, struct node *node)
{
	uint64_t after = address_of(gap, node) + A64_INSN_SIZE;
	uint32_t insn = node->insn;
	bool returns = a64_is_return(insn) || insn == BR_X16 || insn == BR_X17;

	if (arm64_continues(insn) &&
	    !(a64_is_call(insn) && array_find(gap->functions, after)))
		node->next[0] = node_at(gap, after);
	if (a64_is_jump(insn) || a64_is_conditional(insn)) {
		uint64_t target =
			address_of(gap, node) + a64_displacement(insn);

		node->next[1] = node_at(gap, target);
		returns = !node->next[1] && array_find(gap->functions, target);
	}
	if (returns) {
		node->frame = at_return;
		node->origin = node;
	}
}

/* Where the caller's @reg was before @effect, given where it is @after. */
static struct sprof_loc undo_loc(const struct arm64_effect *effect, uint8_t reg,
				 struct sprof_loc after,
				 const struct frame *before)
{
	const struct sprof_loc lost = { .how = SPROF_LOC_LOST };
	bool by_sp = before->reg == SPROF_ARM64_SP;
	bool moved = effect->regs[0] == reg || effect->regs[1] == reg;
	int64_t slot = effect->value - before->offset +
		       (effect->regs[0] == reg ? 0 : WORD);

	if (after.how == SPROF_LOC_IN_REG) {
		if (effect->op == ARM64_LOAD && moved)
			return by_sp ? loc_in_memory(SPROF_LOC_AT_CFA, 0,
						     slot) :
				       lost;
		if (effect->clobbers & 1U << reg ||
		    (effect->op == ARM64_FP_FROM_SP && reg == SPROF_ARM64_FP))
			return lost;
	} else if (after.how == SPROF_LOC_AT_CFA && by_sp) {
		if (effect->op == ARM64_STORE && moved && slot == after.offset)
			return loc_in_reg(reg);
		/* It has yet to be stored there. */
		if (after.offset < -before->offset)
			return lost;
	}
	return after;
}

static bool undo_cfa(const struct arm64_effect *effect, struct frame *frame)
{
	bool by_sp = frame->reg == SPROF_ARM64_SP;

	if (effect->clobbers & 1U << frame->reg)
		return false;
	if (effect->op == (by_sp ? ARM64_SP_FROM_FP : ARM64_FP_FROM_SP)) {
		frame->reg = by_sp ? SPROF_ARM64_FP : SPROF_ARM64_SP;
		frame->offset += effect->value;
	} else if (by_sp) {
		frame->offset += effect->sp_change;
	} else if (effect->op == ARM64_LOAD) {
		return effect->regs[0] != SPROF_ARM64_FP &&
		       effect->regs[1] != SPROF_ARM64_FP;
	}
	return true;
}

/* The frame before @node, going by what is known of @next. */
static bool undo(const struct node *node, const struct node *next,
		 struct frame *frame)
{
	struct arm64_effect effect;

	if (!next || !next->origin)
		return false;
	effect = arm64_effect(node->insn);
	*frame = next->frame;
	if (!undo_cfa(&effect, frame))
		return false;
	frame->fp = undo_loc(&effect, SPROF_ARM64_FP, frame->fp, frame);
	frame->ra = undo_loc(&effect, SPROF_ARM64_LR, frame->ra, frame);
	/* So ends the way back into a call that never returns. */
	return frame->ra.how != SPROF_LOC_LOST;
}

static bool learn_from_successors(struct node *node)
{
	struct frame frame;

	for (size_t way = 0; way < 2 && !node->origin; way++) {
		if (undo(node, node->next[way], &frame)) {
			node->frame = frame;
			node->origin = node->next[way]->origin;
			return true;
		}
	}
	return false;
}

/* What a branch knows holds on both its sides, up to a change of the frame. */
static void teach_successors(const struct node *node)
{
	struct arm64_effect effect = arm64_effect(node->insn);
	uint32_t followed = 1U << SPROF_ARM64_SP | 1U << SPROF_ARM64_FP |
			    1U << SPROF_ARM64_LR;

	if (!node->origin || effect.sp_change || effect.clobbers & followed ||
	    effect.op >= ARM64_FP_FROM_SP ||
	    (effect.op == ARM64_LOAD && node->frame.reg == SPROF_ARM64_FP))
		return;
	for (size_t way = 0; way < 2; way++) {
		struct node *next = node->next[way];

		if (next && !next->origin) {
			next->frame = node->frame;
			next->origin = node->origin;
		}
	}
}

static void check_node(const struct node *node)
{
	const struct frame *own = &node->frame;
	struct frame frame;

	if (!node->origin)
		return;
	if (own->offset < 0 || own->offset > MAX_FRAME)
		node->origin->refuted = true;
	for (size_t way = 0; way < 2; way++) {
		if (undo(node, node->next[way], &frame) &&
		    frame.reg == own->reg && frame.offset != own->offset) {
			node->origin->refuted = true;
			node->next[way]->origin->refuted = true;
		}
	}
}

static uint16_t intern_frame(struct rows *rows, const struct frame *frame)
{
	struct sprof_rule rule = {
		.kind = SPROF_RULE_STEP,
		.cfa_reg = frame->reg,
		.cfa_offset = frame->offset,
		.ra = frame->ra,
		.fp = frame->fp,
	};

	return rows_intern(rows, &rule);
}

/*
 * How many instructions the kernel's way into a process has, if it starts at
 * @first: a straight line that makes a call and never returns. A library's entry
 * point means nothing, unless it needs no other library, like ld.so.
 */
static size_t entry_length(const struct image *image, const struct gap *gap,
			   const struct node *first)
{
	size_t limit = MIN(gap->nodes + gap->count - first, MAX_ENTRY_INSNS);
	size_t after_call = 0;

	if (!image->has_interpreter && image_dynamic(image, DT_NEEDED))
		return 0;
	for (size_t i = 0; i < limit; i++) {
		uint32_t insn = first[i].insn;

		if (a64_is_return(insn) || a64_is_conditional(insn))
			break;
		if (!after_call && a64_is_call(insn))
			after_call = i + 1;
		if (!arm64_continues(insn))
			return after_call ? i + 1 : 0;
	}
	return after_call;
}

/* Adds a row for @node, and returns how many nodes that covers. */
static size_t emit(struct rows *rows, const struct image *image,
		   const struct gap *gap, const struct node *node)
{
	uint64_t address = address_of(gap, node);
	size_t length = address == image->header.e_entry ?
				entry_length(image, gap, node) :
				0;

	if (length) {
		rows_add(rows, address, RULE_ROOT);
		return length;
	}
	if (node->insn == MOV_X8_SIGRETURN && node->next[0] &&
	    node[1].insn == SVC) {
		/* A handler returns here, and a return is looked up one back. */
		rows_add(rows, address - 1, rows_intern(rows, &signal_return));
		return 2;
	}
	rows_add(rows, address,
		 node->origin && !node->origin->refuted ?
			 intern_frame(rows, &node->frame) :
			 RULE_NONE);
	return 1;
}

static void solve(const struct gap *gap)
{
	bool changed = true;

	for (size_t i = 0; i < gap->count; i++)
		link_node(gap, &gap->nodes[i]);
	for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
		changed = false;
		for (size_t i = gap->count; i--;)
			changed |= learn_from_successors(&gap->nodes[i]);
	}
	for (size_t i = 0; i < gap->count; i++)
		teach_successors(&gap->nodes[i]);
	for (size_t i = 0; i < gap->count; i++)
		check_node(&gap->nodes[i]);
}

void arm64_infer_rows(struct rows *rows, const struct image *image,
		      GArray *functions, uint64_t start, uint64_t end)
{
	struct cursor c = image_bytes(image, start, end - start);
	struct gap gap = { .count = cursor_left(&c) / A64_INSN_SIZE,
			   .start = start,
			   .functions = functions };

	if (start % A64_INSN_SIZE)
		return;
	gap.nodes = g_new0(struct node, gap.count);
	for (size_t i = 0; i < gap.count; i++)
		gap.nodes[i].insn = cursor_uint(&c, A64_INSN_SIZE);
	solve(&gap);
	for (size_t i = 0; i < gap.count;)
		i += emit(rows, image, &gap, &gap.nodes[i]);
	g_free(gap.nodes);
}

/* A stub may push registers for ld.so, and leaves x29 and x30 as they are. */
void arm64_plt_rows(struct rows *rows, const struct image *image,
		    const struct code *code)
{
	struct cursor c =
		image_bytes(image, code->start, code->end - code->start);
	struct frame frame = at_return;

	for (uint64_t address = code->start; cursor_left(&c) >= A64_INSN_SIZE;
	     address += A64_INSN_SIZE) {
		uint32_t insn = cursor_uint(&c, A64_INSN_SIZE);

		rows_add(rows, address, intern_frame(rows, &frame));
		frame.offset -= arm64_effect(insn).sp_change;
		if (!arm64_continues(insn))
			frame = at_return;
	}
}
