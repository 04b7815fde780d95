/* SPDX-License-Identifier: GPL-2.0 */
/* The common A64 instructions that are newer than Capstone 4. */
#ifndef ELF_ARM64_TEXT_H
#define ELF_ARM64_TEXT_H

#include <stdbool.h>
#include <stdint.h>

/* False if @insn is none of them. The caller frees the strings. */
bool arm64_spell(uint32_t insn, char **mnemonic, char **operands);

#endif
