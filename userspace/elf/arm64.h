/* SPDX-License-Identifier: GPL-2.0 */
/* What an A64 instruction does to the stack, and where a PLT stub leads. */
#ifndef ELF_ARM64_H
#define ELF_ARM64_H

#include <sprof/arm64.h>
#include <sprof/unwind.h>

#include "base/cursor.h"

enum arm64_op {
	ARM64_PLAIN,
	ARM64_LOAD, /* of @regs from the stack */
	ARM64_STORE,
	ARM64_FP_FROM_SP, /* x29 = sp + @value */
	ARM64_SP_FROM_FP, /* sp = x29 + @value */
};

struct arm64_effect {
	enum arm64_op op;
	uint8_t regs[2]; /* in words that follow each other; 31 for none */
	int64_t value; /* the first word's address, less sp as it was */
	int64_t sp_change;
	/* Bit n: it may change register n in some other way. Exact from x29 up. */
	uint32_t clobbers;
};

struct arm64_effect arm64_effect(uint32_t insn);

/* Whether the next instruction may follow it. */
bool arm64_continues(uint32_t insn);

/*
 * Takes a PLT stub and its padding off @c, and moves @address past them. @slot
 * is where it loads its target from, or 0. False at the end.
 */
bool arm64_take_stub(struct cursor *c, uint64_t *address, uint64_t *slot);

#endif
