/* SPDX-License-Identifier: GPL-2.0 */
/* An instruction of any machine, reduced to what bears on unwinding. */
#ifndef ELF_EFFECT_H
#define ELF_EFFECT_H

#include <stdbool.h>
#include <stdint.h>

/* Registers are numbered as in instructions, and all are below this. */
#define EFFECT_NO_REG 32

enum control {
	CONTROL_NEXT,
	CONTROL_PADDING,
	CONTROL_SYSCALL,
	/* From here on, it ends a basic block. */
	CONTROL_CLONE, /* a system call that two threads come back from */
	CONTROL_BRANCH, /* perhaps to @value */
	CONTROL_CALL, /* @value is the callee or its slot, or 0 if unknown */
	/* From here on, the next instruction does not follow. */
	CONTROL_JUMP, /* to @value */
	CONTROL_INDIRECT, /* to @regs[0]: a switch, a tail call or a return */
	CONTROL_TAIL, /* likewise, in a form that is used for tail calls */
	CONTROL_RETURN,
	CONTROL_SIGRETURN,
	CONTROL_STOP, /* a trap, or a system call that ends the thread */
};

enum action {
	ACTION_NONE,
	ACTION_COPY, /* @regs[0] = @base + @value */
	ACTION_LOAD, /* of @regs, from the two words at @base + @value */
	ACTION_STORE,
	ACTION_SET, /* @regs[0] = @value */
	ACTION_ADDRESS, /* likewise, and that is an address in the file */
};

struct effect {
	uint64_t address;
	int64_t value;
	uint32_t clobbers; /* bit n: it may change register n */
	int32_t sp_change;
	bool moves_sp; /* last of all, to @base as it was plus @sp_change */
	uint8_t length;
	uint8_t control;
	uint8_t action;
	uint8_t base;
	uint8_t regs[2];
};

static inline uint64_t effect_end(const struct effect *effect)
{
	return effect->address + effect->length;
}

#endif
