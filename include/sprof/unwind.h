/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One step up a user stack. The module, the recorder and the tests share this
 * copy, so it allocates nothing, knows no symbols and runs in any context.
 */
#ifndef SPROF_UNWIND_H
#define SPROF_UNWIND_H

#ifndef __KERNEL__
#include <stdbool.h>
#include <stddef.h>
#endif
#include <linux/sprof.h>

/* The registers that survive a step, by DWARF number. */
#define SPROF_X86_BX 3
#define SPROF_X86_FP 6
#define SPROF_X86_SP 7
#define SPROF_ARM64_FP 29
#define SPROF_ARM64_LR 30 /* survives only a step out of a signal frame */
#define SPROF_ARM64_SP 31

/*
 * The registers that a callee may change. A rule that uses one at a call comes
 * from assembly which knows that its callee does not, so a step leaves them.
 */
#define SPROF_X86_SCRATCH 0x0f37U
#define SPROF_ARM64_SCRATCH 0x0003ffffU

/*
 * Stacks are walked on the machine that they belong to. Where it has a link
 * register, a call pushes nothing, and a function saves the return address and
 * its frame record wherever in its frame it likes.
 */
#if defined(__x86_64__)
#define SPROF_REG_AUX SPROF_X86_BX
#define SPROF_REG_FP SPROF_X86_FP
#define SPROF_REG_SP SPROF_X86_SP
#define SPROF_SCRATCH_REGS SPROF_X86_SCRATCH
#define SPROF_HAS_LINK_REGISTER false

static __always_inline __u64 sprof_code_address(__u64 pointer)
{
	return pointer;
}
#elif defined(__aarch64__)
#define SPROF_REG_AUX SPROF_ARM64_LR
#define SPROF_REG_FP SPROF_ARM64_FP
#define SPROF_REG_SP SPROF_ARM64_SP
#define SPROF_SCRATCH_REGS SPROF_ARM64_SCRATCH
#define SPROF_HAS_LINK_REGISTER true

/* Takes the signature off a return address, if this CPU puts any on. */
static __always_inline __u64 sprof_code_address(__u64 pointer)
{
	register __u64 lr __asm__("x30") = pointer;

	__asm__("hint #7 // xpaclri" : "+r"(lr));
	return lr;
}
#else
#error "sprof unwinds x86-64 and arm64 only"
#endif

/* A step's result, beside the SPROF_END_* values: there is another frame. */
#define SPROF_STEPPED (-1)

/* Reads the 8 bytes at @address. Inlined where the caller names it. */
typedef bool sprof_read_fn(void *memory, __u64 address, __u64 *value);

/* The rows and rules of struct sprof_table, in the holder's own memory. */
struct sprof_rows {
	const __u32 *offsets;
	const __u16 *indices;
	const struct sprof_rule *rules;
	__u32 nr_rows;
	__u32 nr_rules;
};

static inline bool sprof_loc_valid(struct sprof_loc loc)
{
	switch (loc.how) {
	case SPROF_LOC_LOST:
		return !loc.reg && !loc.offset;
	case SPROF_LOC_IN_REG:
		return loc.reg < SPROF_NR_REGS && !loc.offset;
	case SPROF_LOC_AT_CFA:
		return !loc.reg;
	case SPROF_LOC_AT_REG:
		return loc.reg < SPROF_NR_REGS;
	}
	return false;
}

static inline bool sprof_rule_valid(const struct sprof_rule *rule)
{
	if (rule->kind > SPROF_RULE_UNSUPPORTED || rule->reserved ||
	    rule->flags & ~(SPROF_RULE_F_DEREF | SPROF_RULE_F_SIGNAL |
			    SPROF_RULE_F_SWITCH | SPROF_RULE_F_CLONED |
			    SPROF_RULE_F_GOROUTINE) ||
	    rule->cfa_reg >= SPROF_NR_REGS ||
	    (rule->cfa_addend && !(rule->flags & SPROF_RULE_F_DEREF)) ||
	    !sprof_loc_valid(rule->ra) || !sprof_loc_valid(rule->fp) ||
	    !sprof_loc_valid(rule->aux))
		return false;
	return rule->kind == SPROF_RULE_STEP ||
	       !(rule->flags || rule->cfa_reg || rule->cfa_offset ||
		 rule->ra.how || rule->fp.how || rule->aux.how);
}

/* Everything below trusts a table that has passed this, and no other. */
static inline bool sprof_rows_valid(const struct sprof_rows *rows)
{
	const __u32 nr_rules = rows->nr_rules;
	__s64 last = -1;
	size_t i;

	for (i = 0; i < nr_rules; i++)
		if (!sprof_rule_valid(&rows->rules[i]))
			return false;
	for (i = 0; i < rows->nr_rows; i++) {
		if (rows->indices[i] >= nr_rules || rows->offsets[i] <= last)
			return false;
		last = rows->offsets[i];
	}
	return true;
}

/* The rule for the code at a file offset; never NULL. */
static inline const struct sprof_rule *
sprof_rows_find(const struct sprof_rows *rows, __u32 offset)
{
	static const struct sprof_rule none = { .kind = SPROF_RULE_NONE };
	__u32 low = 0, high = rows->nr_rows;

	while (low < high) {
		__u32 middle = low + (high - low) / 2;

		if (rows->offsets[middle] <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &rows->rules[rows->indices[low - 1]] : &none;
}

/*
 * How far before a frame's address its code is. A return address may already
 * belong to the next row, function or mapping.
 */
static inline __u32 sprof_frame_lag(__u64 frame)
{
	return !(frame & SPROF_FRAME_EXACT);
}

/* The flags of the frame that a step by @rule leads to. */
static inline __u64 sprof_caller_flags(const struct sprof_rule *rule)
{
	if (!rule || rule->kind == SPROF_RULE_NONE ||
	    rule->flags & SPROF_RULE_F_SWITCH)
		return SPROF_FRAME_GUESSED;
	return rule->flags & SPROF_RULE_F_SIGNAL ? SPROF_FRAME_EXACT : 0;
}

static __always_inline bool sprof_has_reg(const struct sprof_regs *regs,
					  unsigned int reg)
{
	return regs->valid >> reg & 1;
}

static __always_inline bool sprof_fetch(const struct sprof_regs *regs,
					struct sprof_loc loc, __u64 cfa,
					sprof_read_fn *read, void *memory,
					__u64 *value)
{
	if (loc.how == SPROF_LOC_AT_CFA)
		return read(memory, cfa + loc.offset, value);
	if (loc.how == SPROF_LOC_LOST || !sprof_has_reg(regs, loc.reg))
		return false;
	*value = regs->r[loc.reg];
	return loc.how == SPROF_LOC_IN_REG ||
	       read(memory, *value + loc.offset, value);
}

static __always_inline int sprof_step_by_fp(struct sprof_regs *regs,
					    sprof_read_fn *read, void *memory)
{
	bool compat = regs->flags & SPROF_REGS_COMPAT;
	int failure = compat ? SPROF_END_COMPAT : SPROF_END_NO_RULE;
	__u64 frame = regs->r[SPROF_REG_FP], word = compat ? 4 : 8, fp, pc;

	/* Go on arm64 has its record one word below the stack pointer. */
	if (!sprof_has_reg(regs, SPROF_REG_FP) || frame & (word - 1) ||
	    frame + (SPROF_HAS_LINK_REGISTER ? word : 0) <
		    regs->r[SPROF_REG_SP] ||
	    !read(memory, frame, &fp))
		return failure;
	if (compat) {
		pc = fp >> 32;
		fp = (__u32)fp;
	} else if (!read(memory, frame + word, &pc)) {
		return failure;
	}
	regs->pc = sprof_code_address(pc);
	regs->r[SPROF_REG_SP] = frame + 2 * word;
	regs->r[SPROF_REG_FP] = fp;
	regs->valid = 1U << SPROF_REG_FP;
	/* If locals may lie above the record, that is only a lower bound. */
	if (!SPROF_HAS_LINK_REGISTER)
		regs->valid |= 1U << SPROF_REG_SP;
	return SPROF_STEPPED;
}

/*
 * Finds the stack pointer that a step by frame pointer has lost, if @rule says
 * where in this frame the record is.
 */
static __always_inline bool sprof_recover_sp(struct sprof_regs *regs,
					     const struct sprof_rule *rule)
{
	__u64 sp = regs->r[SPROF_REG_FP] - rule->fp.offset;

	if (rule->flags || rule->cfa_reg != SPROF_REG_SP ||
	    !sprof_has_reg(regs, SPROF_REG_FP) ||
	    rule->ra.how != rule->fp.how ||
	    rule->ra.offset != rule->fp.offset + 8)
		return false;
	if (rule->fp.how == SPROF_LOC_AT_CFA)
		sp -= rule->cfa_offset;
	if (sp < regs->r[SPROF_REG_SP])
		return false;
	regs->r[SPROF_REG_SP] = sp;
	regs->valid |= 1U << SPROF_REG_SP;
	return true;
}

static __always_inline int sprof_step_by_rule(struct sprof_regs *regs,
					      const struct sprof_rule *rule,
					      sprof_read_fn *read, void *memory)
{
	__u32 valid = 1U << SPROF_REG_SP;
	__u64 cfa, pc, fp = 0, aux = 0;

	if (rule->flags & SPROF_RULE_F_CLONED && sprof_has_reg(regs, 0) &&
	    !regs->r[0])
		return SPROF_END_WHOLE;
	if (!sprof_has_reg(regs, rule->cfa_reg) &&
	    !(SPROF_HAS_LINK_REGISTER && sprof_recover_sp(regs, rule)))
		return SPROF_END_UNSUPPORTED;
	cfa = regs->r[rule->cfa_reg] + rule->cfa_offset;
	if (rule->flags & SPROF_RULE_F_DEREF) {
		if (!read(memory, cfa, &cfa))
			return SPROF_END_UNREADABLE;
		cfa += rule->cfa_addend;
	}

	/*
	 * The stack must rise, except that a handler or a runtime may have a
	 * stack of its own, and a return address in a register takes no room.
	 */
	if (cfa <= regs->r[SPROF_REG_SP] &&
	    !(rule->flags & (SPROF_RULE_F_SIGNAL | SPROF_RULE_F_SWITCH)) &&
	    (cfa < regs->r[SPROF_REG_SP] || rule->ra.how != SPROF_LOC_IN_REG))
		return SPROF_END_BAD_FRAME;

	if (!sprof_fetch(regs, rule->ra, cfa, read, memory, &pc))
		return rule->ra.how < SPROF_LOC_AT_CFA ? SPROF_END_UNSUPPORTED :
							 SPROF_END_UNREADABLE;
	if (sprof_fetch(regs, rule->fp, cfa, read, memory, &fp))
		valid |= 1U << SPROF_REG_FP;
	if (sprof_fetch(regs, rule->aux, cfa, read, memory, &aux))
		valid |= 1U << SPROF_REG_AUX;
	if (!(rule->flags & (SPROF_RULE_F_SIGNAL | SPROF_RULE_F_SWITCH)))
		valid |= regs->valid & SPROF_SCRATCH_REGS;
	/* The same return address twice would be a walk that stays in place. */
	if (rule->ra.how == SPROF_LOC_IN_REG)
		valid &= ~(1U << rule->ra.reg & SPROF_SCRATCH_REGS);

	regs->pc = sprof_code_address(pc);
	regs->r[SPROF_REG_SP] = cfa;
	regs->r[SPROF_REG_FP] = fp;
	regs->r[SPROF_REG_AUX] = aux;
	regs->valid = valid;
	return SPROF_STEPPED;
}

/*
 * No step restores the register that has the g, so it is believed only if the
 * stack pointer saved in that g is this frame's.
 */
static __always_inline int
sprof_step_to_goroutine(struct sprof_regs *regs, const struct sprof_rule *rule,
			sprof_read_fn *read, void *memory)
{
	__u64 g = regs->r[rule->cfa_reg], m, sp, pc;

	if (!sprof_has_reg(regs, SPROF_REG_SP))
		return SPROF_END_UNSUPPORTED;
	if (!read(memory, g + rule->aux.offset, &sp))
		return SPROF_END_UNREADABLE;
	if (sp != regs->r[SPROF_REG_SP])
		return SPROF_END_UNSUPPORTED;
	if (!read(memory, g + rule->cfa_offset, &m) ||
	    !read(memory, m + rule->cfa_addend, &g))
		return SPROF_END_UNREADABLE;
	if (!g)
		return SPROF_END_WHOLE;
	if (!read(memory, g + rule->aux.offset, &sp) ||
	    !read(memory, g + rule->ra.offset, &pc))
		return SPROF_END_UNREADABLE;
	regs->pc = sprof_code_address(pc);
	regs->r[SPROF_REG_SP] = sp;
	regs->valid = 1U << SPROF_REG_SP;
	return SPROF_STEPPED;
}

/*
 * Turn @regs into the caller's, or return the SPROF_END_* reason why not and
 * leave them this frame's. @rule is NULL for code that has no table. The caller bounds
 * the number of steps.
 */
static __always_inline int sprof_step(struct sprof_regs *regs,
				      const struct sprof_rule *rule,
				      sprof_read_fn *read, void *memory)
{
	if (rule && rule->flags & SPROF_RULE_F_GOROUTINE)
		return sprof_step_to_goroutine(regs, rule, read, memory);
	if (rule && rule->kind == SPROF_RULE_STEP)
		return sprof_step_by_rule(regs, rule, read, memory);
	if (!rule || rule->kind == SPROF_RULE_NONE)
		return sprof_step_by_fp(regs, read, memory);
	return rule->kind == SPROF_RULE_ROOT ? SPROF_END_WHOLE :
					       SPROF_END_UNSUPPORTED;
}

/* Why a walk ends when the frame with @flags turns out not to be in code. */
static inline int sprof_end_outside_code(const struct sprof_regs *regs,
					 __u64 flags)
{
	if (regs->flags & SPROF_REGS_COMPAT)
		return SPROF_END_COMPAT;
	return flags & SPROF_FRAME_GUESSED ? SPROF_END_NO_RULE :
					     SPROF_END_BAD_FRAME;
}

#endif /* SPROF_UNWIND_H */
