/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one x86-64 instruction does to the flow of control, and to the registers
 * that unwinding follows. This is no disassembler: it runs while a recording
 * starts, and knows only enough to be sure of those two things.
 */
#ifndef ELF_X86_H
#define ELF_X86_H

#include "base/cursor.h"

/* As instructions number them, which is not as DWARF does. */
enum {
	X86_AX,
	X86_CX,
	X86_DX,
	X86_BX,
	X86_SP,
	X86_BP,
	X86_SI,
	X86_DI,
	X86_R11 = 11,
	X86_IMMEDIATE = 16,
	X86_MEMORY
};

enum x86_op {
	X86_PLAIN, /* @value is its immediate, or the address of a lea */
	X86_PADDING,
	X86_SYSCALL,
	X86_CALL, /* of @value, or through the slot there; else that is 0 */
	X86_BRANCH, /* perhaps to @value; @reg is the opcode's condition */
	X86_PUSH, /* of @reg; an immediate is in @value */
	X86_POP, /* into @reg */
	X86_ADD_SP, /* sp += @value */
	X86_SP_FROM_BP, /* sp = bp + @value */
	X86_BP_FROM_SP, /* bp = sp + @value */
	X86_LEAVE,
	/* From here on, the next instruction does not follow. */
	X86_JUMP, /* to @value */
	X86_JUMP_SLOT, /* to the address stored at @value */
	X86_JUMP_COMPUTED, /* to the address in @reg */
	X86_RETURN,
	X86_TRAP,
};

/* What a plain instruction does with a whole register, where that is simple. */
enum x86_move {
	X86_NO_MOVE,
	X86_COPY, /* @reg = @base + @offset */
	X86_LOAD, /* @reg = the word at @base + @offset */
	X86_STORE,
	X86_COMPARE, /* of @reg with @base */
	X86_SET, /* @reg, or its low part, = @value */
	X86_ADDRESS, /* @reg = @value, which is relative to the code */
};

struct x86_insn {
	uint64_t address;
	int64_t value;
	int32_t offset;
	uint16_t writes; /* bit n: it may change register n beyond what @op says */
	uint8_t length;
	uint8_t op;
	uint8_t move;
	uint8_t reg;
	uint8_t base;
};

/* Takes the instruction at @address off @c. False if it is unknown or cut. */
bool x86_decode(struct cursor *c, uint64_t address, struct x86_insn *insn);

static inline bool x86_continues(const struct x86_insn *insn)
{
	return insn->op < X86_JUMP;
}

#endif
