// SPDX-License-Identifier: GPL-2.0
#include "digest/cfi.h"

#include <dwarf.h>

#define MAX_REMEMBERED 64
#define OPERAND_MASK 0x3f
#define X86_PC 16
#define PLT_ENTRY 16
#define NO_COLUMN UINT64_MAX

/* Beside SPROF_LOC_*: further from the CFA than a struct sprof_loc can say. */
#define LOC_FAR 0xff

/* What differs between machines. */
struct abi {
	uint64_t sp;
	uint64_t fp;
	uint64_t aux;
	uint64_t nr_regs;
	struct sprof_rule at_entry; /* what a CIE need not say */
	bool arm64;
};

static const struct abi x86_64_abi = {
	.sp = SPROF_X86_SP,
	.fp = SPROF_X86_FP,
	.aux = SPROF_X86_BX,
	.nr_regs = X86_PC,
	.at_entry.fp = { SPROF_LOC_IN_REG, SPROF_X86_FP, 0 },
	.at_entry.aux = { SPROF_LOC_IN_REG, SPROF_X86_BX, 0 },
};

static const struct abi arm64_abi = {
	.sp = SPROF_ARM64_SP,
	.fp = SPROF_ARM64_FP,
	.aux = NO_COLUMN,
	.nr_regs = SPROF_NR_REGS,
	.at_entry.fp = { SPROF_LOC_IN_REG, SPROF_ARM64_FP, 0 },
	.arm64 = true,
};

/* Whatever the rule's own fields cannot say. */
enum {
	ODD_CFA = 1 << 0, /* not defined, or not expressible */
	ODD_PLT = 1 << 1, /* 8 more from byte plt_push of each entry on */
	ODD_SP = 1 << 2, /* the caller's sp is in state.sp, not the CFA */
	ODD_ROOT = 1 << 3,
};

struct state {
	struct sprof_rule rule;
	struct sprof_loc sp;
	int32_t far_ra; /* the offsets of what is LOC_FAR */
	int32_t far_fp;
	uint8_t odd;
	uint8_t plt_push;
};

struct cfi {
	struct abi abi;
	struct rows *rows;
	const struct cie *cie;
	bool cie_ran;
	struct state initial;
	struct state now;
	uint64_t address;
	uint64_t end;
	unsigned int depth;
	struct state remembered[MAX_REMEMBERED];
};

static const struct sprof_loc lost = { .how = SPROF_LOC_LOST };

/* Most operands are one byte. */
static __always_inline uint64_t uleb(struct cursor *c)
{
	struct cursor rest;
	uint64_t value;

	if (c->at < c->end && *c->at < 0x80)
		return *c->at++;
	rest = *c;
	value = cursor_uleb(&rest);
	*c = rest;
	return value;
}

static __always_inline void set_loc(struct cfi *cfi, uint64_t column,
				    struct sprof_loc loc)
{
	struct state *now = &cfi->now;

	if (column == cfi->abi.fp) {
		now->rule.fp = loc;
	} else if (column == cfi->abi.aux) {
		now->rule.aux = loc;
	} else if (column == cfi->abi.sp) {
		now->sp = loc;
		now->odd |= ODD_SP;
	} else if (column == cfi->cie->ra_column) {
		now->rule.ra = loc;
		now->odd &= ~ODD_ROOT;
	}
}

/* arm64 has its frame record at the bottom of a frame, however large. */
static void set_far(struct cfi *cfi, uint64_t column, int32_t offset)
{
	struct state *now = &cfi->now;

	if (column == cfi->abi.fp) {
		now->rule.fp.how = LOC_FAR;
		now->far_fp = offset;
	} else if (column == cfi->cie->ra_column) {
		now->rule.ra.how = LOC_FAR;
		now->far_ra = offset;
	}
}

static __always_inline void set_saved(struct cfi *cfi, uint64_t column,
				      uint64_t factor)
{
	int64_t offset = factor * cfi->cie->data_align;

	set_loc(cfi, column, loc_in_memory(SPROF_LOC_AT_CFA, 0, offset));
	if (offset != (int16_t)offset && offset == (int32_t)offset)
		set_far(cfi, column, offset);
}

static void set_in_reg(struct cfi *cfi, uint64_t column, uint64_t reg)
{
	set_loc(cfi, column, reg < cfi->abi.nr_regs ? loc_in_reg(reg) : lost);
}

static void set_undefined(struct cfi *cfi, uint64_t column)
{
	set_loc(cfi, column, lost);
	if (column == cfi->cie->ra_column)
		cfi->now.odd |= ODD_ROOT;
}

/* Go spells out that the caller's stack pointer is the CFA. */
static void set_value(struct cfi *cfi, uint64_t column, uint64_t factor)
{
	set_loc(cfi, column, lost);
	if (column == cfi->abi.sp && !factor)
		cfi->now.odd &= ~ODD_SP;
}

static void restore(struct cfi *cfi, uint64_t column)
{
	const struct state *initial = &cfi->initial;
	struct state *now = &cfi->now;

	if (column == cfi->abi.fp) {
		now->rule.fp = initial->rule.fp;
	} else if (column == cfi->abi.aux) {
		now->rule.aux = initial->rule.aux;
	} else if (column == cfi->abi.sp) {
		now->sp = initial->sp;
		now->odd = (now->odd & ~ODD_SP) | (initial->odd & ODD_SP);
	} else if (column == cfi->cie->ra_column) {
		now->rule.ra = initial->rule.ra;
		now->odd = (now->odd & ~ODD_ROOT) | (initial->odd & ODD_ROOT);
	}
}

static void set_cfa(struct cfi *cfi, uint64_t reg, int64_t offset)
{
	struct state *now = &cfi->now;

	now->odd &= ~(ODD_CFA | ODD_PLT);
	if (reg >= cfi->abi.nr_regs || offset != (int32_t)offset)
		now->odd |= ODD_CFA;
	now->rule.flags &= ~SPROF_RULE_F_DEREF;
	now->rule.cfa_reg = reg;
	now->rule.cfa_offset = offset;
	now->rule.cfa_addend = 0;
}

/* DWARF defines a change of half the CFA only for a register and an offset. */
static __always_inline void change_cfa(struct cfi *cfi, uint64_t reg,
				       int64_t offset)
{
	struct state *now = &cfi->now;

	if (now->odd & (ODD_CFA | ODD_PLT) ||
	    now->rule.flags & SPROF_RULE_F_DEREF)
		now->odd |= ODD_CFA;
	else
		set_cfa(cfi, reg, offset);
}

/* The commonest instruction of all. */
static __always_inline void move_cfa(struct cfi *cfi, uint64_t offset)
{
	struct state *now = &cfi->now;

	if (now->odd || now->rule.flags || offset > INT32_MAX)
		change_cfa(cfi, now->rule.cfa_reg, offset);
	else
		now->rule.cfa_offset = offset;
}

static bool take_op(struct cursor *c, uint8_t op)
{
	return cursor_left(c) && *c->at == op && cursor_take(c, 1);
}

static bool take_breg(const struct cfi *cfi, struct cursor *c, uint8_t *reg,
		      int64_t *offset)
{
	*reg = cursor_uint(c, 1) - DW_OP_breg0;
	*offset = cursor_sleb(c);
	return !c->bad && *reg < cfi->abi.nr_regs;
}

static void set_expression(struct cfi *cfi, uint64_t column, struct cursor c)
{
	int64_t offset;
	uint8_t reg;

	if (take_breg(cfi, &c, &reg, &offset) && !cursor_left(&c))
		set_loc(cfi, column,
			loc_in_memory(SPROF_LOC_AT_REG, reg, offset));
	else
		set_loc(cfi, column, lost);
}

/* The rest of "sp + 8 + (((pc & 15) >= N) << 3)". */
static bool take_plt(struct cursor *c, uint8_t *push)
{
	if (!take_op(c, DW_OP_breg0 + X86_PC) || !take_op(c, 0) ||
	    !take_op(c, DW_OP_lit15) || !take_op(c, DW_OP_and))
		return false;
	*push = cursor_uint(c, 1) - DW_OP_lit0;
	return *push < PLT_ENTRY && take_op(c, DW_OP_ge) &&
	       take_op(c, DW_OP_lit3) && take_op(c, DW_OP_shl) &&
	       take_op(c, DW_OP_plus);
}

static void set_cfa_expression(struct cfi *cfi, struct cursor c)
{
	struct state *now = &cfi->now;
	uint64_t addend = 0;
	int64_t offset;
	uint8_t reg;
	bool good = take_breg(cfi, &c, &reg, &offset);

	set_cfa(cfi, reg, offset);
	if (take_op(&c, DW_OP_deref)) {
		if (take_op(&c, DW_OP_plus_uconst))
			addend = cursor_uleb(&c);
		now->rule.flags |= SPROF_RULE_F_DEREF;
		now->rule.cfa_addend = addend;
	} else if (cursor_left(&c)) {
		good = good && offset < INT16_MAX &&
		       take_plt(&c, &now->plt_push);
		now->odd |= ODD_PLT;
	}
	if (!good || c.bad || cursor_left(&c) || addend > INT32_MAX)
		now->odd |= ODD_CFA;
}

/* A signal frame reads the CFA and the stack pointer from the same word. */
static bool sp_is_cfa(const struct state *state)
{
	const struct sprof_rule *rule = &state->rule;

	return rule->flags & SPROF_RULE_F_DEREF && !rule->cfa_addend &&
	       state->sp.how == SPROF_LOC_AT_REG &&
	       state->sp.reg == rule->cfa_reg &&
	       state->sp.offset == rule->cfa_offset;
}

static void emit_plt(struct cfi *cfi, uint64_t end)
{
	uint64_t at = MAX(cfi->address, cfi->rows->start);
	struct sprof_rule pushed = cfi->now.rule;
	uint16_t before, after;

	pushed.cfa_offset += 8;
	before = rows_intern(cfi->rows, &cfi->now.rule);
	after = rows_intern(cfi->rows, &pushed);
	while (at < end && !cfi->rows->full) {
		uint64_t byte = at % PLT_ENTRY;
		bool early = byte < cfi->now.plt_push;

		rows_add(cfi->rows, at, early ? before : after);
		at += MIN(end - at,
			  (early ? cfi->now.plt_push : PLT_ENTRY) - byte);
	}
}

static void emit(struct cfi *cfi, uint64_t end)
{
	const struct state *now = &cfi->now;

	if (now->odd & ODD_ROOT)
		rows_add(cfi->rows, cfi->address, RULE_ROOT);
	else if (now->odd & ODD_CFA || now->rule.ra.how == SPROF_LOC_LOST ||
		 (now->odd & ODD_SP && !sp_is_cfa(now)))
		rows_add(cfi->rows, cfi->address, RULE_UNSUPPORTED);
	else if (now->odd & ODD_PLT)
		emit_plt(cfi, end);
	else
		rows_add(cfi->rows, cfi->address,
			 rows_intern(cfi->rows, &now->rule));
}

/* Restates a slot that is too far from the CFA relative to the CFA's register. */
static struct sprof_loc near_loc(const struct sprof_rule *rule,
				 struct sprof_loc loc, int64_t offset)
{
	if (loc.how != LOC_FAR)
		return loc;
	if (rule->flags & SPROF_RULE_F_DEREF)
		return lost;
	return loc_in_memory(SPROF_LOC_AT_REG, rule->cfa_reg,
			     rule->cfa_offset + offset);
}

static G_GNUC_NO_INLINE void emit_unusual(struct cfi *cfi, uint64_t end)
{
	struct state *now = &cfi->now;
	struct sprof_rule rule = now->rule;

	now->rule.ra = near_loc(&rule, rule.ra, now->far_ra);
	now->rule.fp = near_loc(&rule, rule.fp, now->far_fp);
	emit(cfi, end);
	now->rule = rule;
}

static __always_inline void advance(struct cfi *cfi, uint64_t bytes)
{
	uint64_t next = cfi->address + MIN(bytes, cfi->end - cfi->address);
	const struct sprof_rule *rule = &cfi->now.rule;

	if (next == cfi->address)
		return;
	if (cfi->now.odd || rule->ra.how == SPROF_LOC_LOST ||
	    rule->ra.how == LOC_FAR || rule->fp.how == LOC_FAR)
		emit_unusual(cfi, next);
	else
		rows_append(cfi->rows, cfi->address,
			    rows_intern(cfi->rows, rule));
	cfi->address = next;
}

/* The instructions whose first operand is a column. False if @op is none. */
static bool run_column_op(struct cfi *cfi, uint8_t op, struct cursor *c)
{
	uint64_t column = uleb(c);

	switch (op) {
	case DW_CFA_offset_extended:
		set_saved(cfi, column, uleb(c));
		return true;
	case DW_CFA_offset_extended_sf:
		set_saved(cfi, column, cursor_sleb(c));
		return true;
	case DW_CFA_GNU_negative_offset_extended:
		set_saved(cfi, column, -uleb(c));
		return true;
	case DW_CFA_restore_extended:
		restore(cfi, column);
		return true;
	case DW_CFA_undefined:
		set_undefined(cfi, column);
		return true;
	case DW_CFA_same_value:
		set_in_reg(cfi, column, column);
		return true;
	case DW_CFA_register:
		set_in_reg(cfi, column, uleb(c));
		return true;
	case DW_CFA_expression:
		set_expression(cfi, column, take_block(c));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_value(cfi, column, uleb(c));
		return true;
	case DW_CFA_val_expression:
		take_block(c);
		set_loc(cfi, column, lost);
		return true;
	case DW_CFA_def_cfa:
		set_cfa(cfi, column, uleb(c));
		return true;
	case DW_CFA_def_cfa_sf:
		set_cfa(cfi, column,
			(uint64_t)cursor_sleb(c) * cfi->cie->data_align);
		return true;
	case DW_CFA_def_cfa_register:
		change_cfa(cfi, column, cfi->now.rule.cfa_offset);
		return true;
	}
	return false;
}

static G_GNUC_NO_INLINE bool run_extended_op(struct cfi *cfi, uint8_t op,
					     struct cursor *c)
{
	struct state *now = &cfi->now;

	switch (op) {
	case DW_CFA_advance_loc1:
		advance(cfi, cursor_uint(c, 1) * cfi->cie->code_align);
		return true;
	case DW_CFA_advance_loc2:
		advance(cfi, cursor_uint(c, 2) * cfi->cie->code_align);
		return true;
	case DW_CFA_advance_loc4:
		advance(cfi, cursor_uint(c, 4) * cfi->cie->code_align);
		return true;
	case DW_CFA_def_cfa_offset_sf:
		change_cfa(cfi, now->rule.cfa_reg,
			   (uint64_t)cursor_sleb(c) * cfi->cie->data_align);
		return true;
	case DW_CFA_def_cfa_expression:
		set_cfa_expression(cfi, take_block(c));
		return true;
	case DW_CFA_GNU_args_size:
		uleb(c);
		return true;
	case DW_CFA_AARCH64_negate_ra_state:
		/* A step strips every return address, signed or not. */
		return cfi->abi.arm64;
	case DW_CFA_remember_state:
		if (cfi->depth == MAX_REMEMBERED)
			return false;
		cfi->remembered[cfi->depth++] = *now;
		return true;
	case DW_CFA_restore_state:
		if (!cfi->depth)
			return false;
		*now = cfi->remembered[--cfi->depth];
		return true;
	}
	return run_column_op(cfi, op, c);
}

/* Through a copy, so that the caller's cursor can stay in registers. */
static __always_inline bool run_rare_op(struct cfi *cfi, uint8_t op,
					struct cursor *c)
{
	struct cursor rest = *c;
	bool known = run_extended_op(cfi, op, &rest);

	*c = rest;
	return known;
}

/* False at an instruction that is cut short or unknown. */
static bool run(struct cfi *cfi, struct cursor c)
{
	cfi->depth = 0;
	while (c.at < c.end) {
		uint8_t op = *c.at++, operand = op & OPERAND_MASK;

		if (op == DW_CFA_def_cfa_offset)
			move_cfa(cfi, uleb(&c));
		else if (op >= DW_CFA_restore)
			restore(cfi, operand);
		else if (op >= DW_CFA_offset)
			set_saved(cfi, operand, uleb(&c));
		else if (op >= DW_CFA_advance_loc)
			advance(cfi, operand * cfi->cie->code_align);
		else if (op != DW_CFA_nop && !run_rare_op(cfi, op, &c))
			return false;
	}
	return !c.bad;
}

static void run_cie(struct cfi *cfi, const struct cie *cie)
{
	cfi->initial = (struct state){ cfi->abi.at_entry, .odd = ODD_CFA };
	cfi->initial.rule.kind = SPROF_RULE_STEP;
	cfi->initial.rule.flags = cie->signal ? SPROF_RULE_F_SIGNAL : 0;
	if (cfi->abi.arm64 && cie->ra_column < cfi->abi.nr_regs)
		cfi->initial.rule.ra = loc_in_reg(cie->ra_column);
	cfi->now = cfi->initial;
	cfi->cie = cie;
	cfi->address = cfi->end;
	cfi->cie_ran = run(cfi, cie->program);
	cfi->initial = cfi->now;
}

/* Whether its first instructions are these, after an arm64 landing pad or not. */
static bool begins_with(const struct fde *fde, const uint8_t *ops, size_t size)
{
	struct cursor c = cursor_over(fde->program, fde->program_size);

	take_op(&c, DW_CFA_advance_loc | 1);
	return cursor_left(&c) >= size && !memcmp(c.at, ops, size);
}

/* glibc's _start says that it is a root only after its landing pad. */
static bool is_late_root(const struct fde *fde)
{
	static const uint8_t ops[] = { DW_CFA_undefined, SPROF_ARM64_LR };

	return begins_with(fde, ops, sizeof(ops));
}

/* The FDE of glibc's lazy binding on arm64 leaves out what the PLT has pushed. */
bool cfi_is_mistaken(unsigned int machine, const struct fde *fde)
{
	static const uint8_t above_cfa[] = { DW_CFA_offset_extended_sf,
					     SPROF_ARM64_LR, 0x7f };

	return machine == EM_AARCH64 &&
	       begins_with(fde, above_cfa, sizeof(above_cfa));
}

void cfi_compile(struct cfi *cfi, const struct fde *fde)
{
	if (fde->cie != cfi->cie)
		run_cie(cfi, fde->cie);
	cfi->now = cfi->initial;
	if (cfi->abi.arm64 && is_late_root(fde))
		cfi->now.odd |= ODD_ROOT;
	cfi->address = fde->start;
	cfi->end = MIN(fde->end, cfi->rows->end);
	if (cfi->cie_ran &&
	    run(cfi, cursor_over(fde->program, fde->program_size)))
		advance(cfi, UINT64_MAX);
	else
		rows_add(cfi->rows, cfi->address, RULE_UNSUPPORTED);
}

bool cfi_starts_as_root(const struct fde *fde)
{
	return fde->program_size >= 2 && fde->program[0] == DW_CFA_undefined &&
	       fde->program[1] == fde->cie->ra_column;
}

struct cfi *cfi_create(struct rows *rows, unsigned int machine)
{
	struct cfi *cfi = g_new0(struct cfi, 1);

	cfi->abi = machine == EM_AARCH64 ? arm64_abi : x86_64_abi;
	cfi->rows = rows;
	return cfi;
}
