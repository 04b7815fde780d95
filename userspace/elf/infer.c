// SPDX-License-Identifier: GPL-2.0
/*
 * At a return, the return address is on top of the stack and the caller's
 * registers are back. Undoing instructions one by one from there gives the rule
 * for all code that leads to a return, with no need to know where functions
 * begin. Code that leads to none gets no rule. Nor does any code connected to a
 * contradiction, such as two paths that disagree about the depth of the stack.
 */
#include "elf/infer.h"

#include "elf/sort.h"
#include "elf/x86.h"

#define WORD 8
#define SYSCALL_SIGRETURN 15
#define CALL_ALIGNMENT 16
#define MAX_FRAME (1 << 30)
#define MAX_ENTRY_BYTES 128
/* Each pass carries rules across one more backward jump. */
#define MAX_PASSES 16

/* The CFA is @reg plus @offset. All zero if nothing is known. */
struct frame {
	uint8_t reg;
	int64_t offset;
	struct sprof_loc fp;
	struct sprof_loc aux;
};

struct node {
	struct x86_insn insn;
	struct frame frame; /* before it runs */
	struct node *next[2]; /* by falling through and by jumping */
	struct node *group; /* union-find over connected code */
	bool refuted; /* of a group's leader */
};

static const struct frame at_return = {
	.reg = SPROF_X86_SP,
	.offset = WORD,
	.fp = { SPROF_LOC_IN_REG, SPROF_X86_FP, 0 },
	.aux = { SPROF_LOC_IN_REG, SPROF_X86_BX, 0 },
};

static struct node *leader(struct node *node)
{
	while (node->group != node) {
		node->group = node->group->group;
		node = node->group;
	}
	return node;
}

static void join(struct node *a, struct node *b)
{
	a = leader(a);
	b = leader(b);
	a->refuted |= b->refuted;
	b->group = a;
}

/* The first function that starts after @address, or else @end. */
static uint64_t next_function(GArray *functions, uint64_t address, uint64_t end)
{
	size_t rank = array_rank(functions, address);

	if (rank == functions->len)
		return end;
	return MIN(
		end,
		g_array_index(functions, struct digest_function, rank).start);
}

/* After bytes that are no instruction, only a function's start is certain. */
static void decode(GArray *nodes, struct cursor bytes, GArray *functions,
		   uint64_t address)
{
	uint64_t end = address + cursor_left(&bytes);

	while (address < end) {
		uint64_t limit = next_function(functions, address, end);
		struct cursor c = cursor_over(bytes.at, limit - address);
		struct node node = {};

		cursor_take(&bytes, limit - address);
		for (; x86_decode(&c, address, &node.insn);
		     address += node.insn.length)
			g_array_append_val(nodes, node);
		address = limit;
	}
}

static bool is_sigreturn(const struct node *node, const struct node *first)
{
	return node->insn.op == X86_SYSCALL && node > first &&
	       node[-1].insn.op == X86_PLAIN &&
	       node[-1].insn.value == SYSCALL_SIGRETURN;
}

static bool falls_through(const struct node *node, const struct node *first,
			  GArray *functions)
{
	const struct x86_insn *insn = &node->insn;

	if (!x86_continues(insn) ||
	    node[1].insn.address != insn->address + insn->length)
		return false;
	if (insn->op != X86_CALL && insn->op != X86_SYSCALL)
		return true;
	return !is_sigreturn(node, first) &&
	       !array_find(functions, node[1].insn.address);
}

static void link_nodes(GArray *nodes, GArray *functions, uint64_t start,
		       uint64_t end)
{
	struct node *first = (struct node *)nodes->data;

	for (size_t i = 0; i < nodes->len; i++) {
		struct node *node = &first[i];
		uint64_t target = node->insn.value;
		uint8_t op = node->insn.op;

		node->group = node;
		if (i + 1 < nodes->len && falls_through(node, first, functions))
			node->next[0] = node + 1;
		if (op == X86_RETURN || op == X86_JUMP_SLOT)
			node->frame = at_return;
		if (op != X86_JUMP && op != X86_BRANCH)
			continue;
		if (target >= start && target < end) {
			node->next[1] = array_find(nodes, target);
			node->refuted = !node->next[1];
		} else if (array_find(functions, target)) {
			node->frame = at_return; /* a tail call */
		}
	}
}

/* Where the caller's @reg was before @insn, given where it is @after. */
static struct sprof_loc undo_loc(const struct x86_insn *insn, uint8_t reg,
				 struct sprof_loc after,
				 const struct frame *before)
{
	const struct sprof_loc lost = { .how = SPROF_LOC_LOST };
	bool by_sp = before->reg == SPROF_X86_SP;
	bool pushed = insn->op == X86_PUSH && insn->reg == reg;

	if (after.how == SPROF_LOC_IN_REG) {
		if ((insn->op == X86_POP && insn->reg == reg && by_sp) ||
		    (insn->op == X86_LEAVE && reg == X86_BP))
			return loc_in_memory(SPROF_LOC_AT_CFA, 0,
					     -before->offset);
		if ((insn->op == X86_POP && insn->reg == reg) ||
		    (insn->op == X86_BP_FROM_SP && reg == X86_BP) ||
		    insn->writes & 1 << reg)
			return lost;
	} else if (after.how == SPROF_LOC_AT_CFA) {
		if (by_sp && pushed && after.offset == -before->offset - WORD)
			return reg == X86_BP ? at_return.fp : at_return.aux;
		/* It has yet to be stored there. */
		if (by_sp ? after.offset < -before->offset : pushed)
			return lost;
	}
	return after;
}

static bool undo_by_sp(const struct x86_insn *insn, struct frame *frame)
{
	switch (insn->op) {
	case X86_CALL:
		/* Else it never returns, and another function follows. */
		return frame->offset % CALL_ALIGNMENT == 0;
	case X86_PUSH:
		frame->offset -= WORD;
		break;
	case X86_POP:
		frame->offset += WORD;
		break;
	case X86_ADD_SP:
		frame->offset += insn->value;
		break;
	case X86_SP_FROM_BP:
	case X86_LEAVE:
		frame->reg = SPROF_X86_FP;
		frame->offset += insn->op == X86_LEAVE ? WORD : insn->value;
		break;
	}
	return !(insn->writes & 1 << X86_SP);
}

static bool undo_by_fp(const struct x86_insn *insn, struct frame *frame)
{
	if (insn->op == X86_BP_FROM_SP) {
		frame->reg = SPROF_X86_SP;
		frame->offset += insn->value;
	}
	return !(insn->writes & 1 << X86_BP) && insn->op != X86_LEAVE &&
	       !(insn->op == X86_POP && insn->reg == X86_BP);
}

/* The frame before @node, going by what is known of @next. */
static bool undo(const struct node *node, const struct node *next,
		 struct frame *frame)
{
	if (!next || !next->frame.reg)
		return false;
	*frame = next->frame;
	if (!(frame->reg == SPROF_X86_SP ? undo_by_sp(&node->insn, frame) :
					   undo_by_fp(&node->insn, frame)))
		return false;
	frame->fp = undo_loc(&node->insn, X86_BP, frame->fp, frame);
	frame->aux = undo_loc(&node->insn, X86_BX, frame->aux, frame);
	return true;
}

static bool spread_backward(struct node *nodes, size_t count)
{
	bool changed = false;
	struct frame frame;

	while (count--) {
		struct node *node = &nodes[count];

		if (!node->frame.reg && (undo(node, node->next[0], &frame) ||
					 undo(node, node->next[1], &frame))) {
			node->frame = frame;
			changed = true;
		}
	}
	return changed;
}

/* What a branch knows holds on both its sides, up to a change of the frame. */
static void spread_forward(struct node *nodes, size_t count)
{
	const uint16_t followed = 1 << X86_BX | 1 << X86_SP | 1 << X86_BP;

	for (size_t i = 0; i < count; i++) {
		const struct node *node = &nodes[i];

		if (node->insn.op != X86_BRANCH &&
		    (node->insn.op != X86_PLAIN ||
		     node->insn.writes & followed))
			continue;
		for (size_t way = 0; way < 2; way++)
			if (node->next[way] && !node->next[way]->frame.reg)
				node->next[way]->frame = node->frame;
	}
}

static void check(struct node *node)
{
	const struct frame *own = &node->frame;
	struct frame frame;

	if (own->reg && (own->offset < WORD || own->offset > MAX_FRAME))
		leader(node)->refuted = true;
	for (size_t way = 0; way < 2; way++) {
		if (!undo(node, node->next[way], &frame))
			continue;
		join(node, node->next[way]);
		if (frame.reg == own->reg && frame.offset != own->offset)
			leader(node)->refuted = true;
	}
}

static void emit(struct rows *rows, struct node *node, const struct node *first,
		 uint8_t flags)
{
	const struct frame *frame = &node->frame;
	struct sprof_rule rule =
		call_rule(frame->reg, frame->offset, frame->fp, frame->aux);

	rule.flags = flags;
	if (is_sigreturn(node, first))
		rows_add_signal_return(rows, node[-1].insn.address);
	else if (frame->reg && !leader(node)->refuted)
		rows_add(rows, node->insn.address, rows_intern(rows, &rule));
	else
		return;
	rows_add(rows, node->insn.address + node->insn.length, RULE_NONE);
}

/*
 * The end of the code that the kernel starts a process in: a straight line that
 * makes a call and never returns. A library's entry point means nothing, unless
 * it needs no other library, like ld.so.
 */
static uint64_t entry_end(const struct image *image, GArray *nodes)
{
	const struct node *node = array_find(nodes, image->header.e_entry);
	uint64_t after_call = 0, end;

	if (!image->has_interpreter && image_dynamic(image, DT_NEEDED))
		return 0;
	for (; node; node = array_find(nodes, end)) {
		const struct x86_insn *insn = &node->insn;

		end = insn->address + insn->length;
		if (insn->op == X86_RETURN || insn->op == X86_BRANCH ||
		    insn->op == X86_PADDING ||
		    end - image->header.e_entry > MAX_ENTRY_BYTES)
			break;
		if (!after_call && insn->op == X86_CALL)
			after_call = end;
		if (!x86_continues(insn))
			return after_call ? end : 0;
	}
	return after_call;
}

void infer_rows(struct rows *rows, const struct image *image, GArray *functions,
		uint64_t start, uint64_t end, bool before_root)
{
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct node));
	uint64_t entry = image->header.e_entry, root_end;
	struct node *nodes;
	bool cloned;

	decode(list, image_bytes(image, start, end - start), functions, start);
	nodes = (struct node *)list->data;
	cloned = before_root && list->len && nodes->insn.op == X86_SYSCALL;
	link_nodes(list, functions, start, end);
	root_end = entry_end(image, list);
	for (int pass = 0; pass < MAX_PASSES; pass++)
		if (!spread_backward(nodes, list->len))
			break;
	spread_forward(nodes, list->len);
	for (size_t i = 0; i < list->len; i++)
		check(&nodes[i]);
	for (size_t i = 0; i < list->len; i++) {
		uint64_t address = nodes[i].insn.address;

		if (address < entry || address >= root_end) {
			emit(rows, &nodes[i], nodes,
			     cloned ? SPROF_RULE_F_CLONED : 0);
		} else if (address == entry) {
			rows_add(rows, entry, RULE_ROOT);
			rows_add(rows, root_end, RULE_NONE);
		}
	}
}

uint64_t infer_context_root(const struct image *image, GArray *functions,
			    const char *names)
{
	const struct digest_function *function = (void *)functions->data;
	struct x86_insn insn;
	struct cursor c;
	size_t i = 0;

	while (i < functions->len &&
	       strcmp(names + function[i].name, "makecontext"))
		i++;
	if (i == functions->len)
		return 0;
	c = image_bytes(image, function[i].start, function[i].size);
	for (uint64_t at = function[i].start; x86_decode(&c, at, &insn);
	     at += insn.length)
		if (insn.op == X86_PLAIN && array_find(functions, insn.value))
			return insn.value;
	return 0;
}
