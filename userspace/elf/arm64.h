/* SPDX-License-Identifier: GPL-2.0 */
/* What an A64 instruction does to the stack, and where a PLT stub leads. */
#ifndef ELF_ARM64_H
#define ELF_ARM64_H

#include <sprof/arm64.h>
#include <sprof/unwind.h>

#include "base/cursor.h"
#include "elf/effect.h"

/* What @insn, which is at @address, does. */
struct effect arm64_effect(uint32_t insn, uint64_t address);

/* Whether the next instruction may follow it. */
bool arm64_continues(uint32_t insn);

/*
 * Takes a PLT stub and its padding off @c, and moves @address past them. @slot
 * is where it loads its target from, or 0. False at the end.
 */
bool arm64_take_stub(struct cursor *c, uint64_t *address, uint64_t *slot);

/* Disassembles @insn if it is one that Capstone 4 lacks. Free the strings. */
bool arm64_spell(uint32_t insn, char **mnemonic, char **operands);

#endif
