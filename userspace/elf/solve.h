/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the frame of every block whose code gives enough evidence for one. */
#ifndef ELF_SOLVE_H
#define ELF_SOLVE_H

#include "elf/blocks.h"
#include "elf/gaps.h"

/* False if it stopped at @deadline; the blocks that it settled are still right. */
bool solve(struct blocks *blocks, const struct gaps *gaps, int64_t deadline);

#endif
