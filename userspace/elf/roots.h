/* SPDX-License-Identifier: GPL-2.0 */
/* Code that has no caller, and no unwind data to say so. */
#ifndef ELF_ROOTS_H
#define ELF_ROOTS_H

#include "elf/blocks.h"
#include "elf/functions.h"
#include "elf/gaps.h"

/* Marks where a process, a thread or a fiber starts. */
void roots_mark(struct blocks *blocks, const struct image *image,
		const struct gaps *gaps);

/*
 * The function that makecontext() plants as the return address on a new stack,
 * or 0. It is the only one whose address makecontext() takes. For x86-64.
 */
uint64_t roots_of_context(const struct image *image,
			  const struct functions *functions);

#endif
