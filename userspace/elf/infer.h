/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules for x86-64 code that has no FDE, where its bytes prove them. */
#ifndef ELF_INFER_H
#define ELF_INFER_H

#include "elf/image.h"
#include "elf/rows.h"

/*
 * Adds rows for the code from @start to @end. @functions holds the file's
 * struct digest_function, by address. The caller says what follows @end.
 *
 * @before_root says that a thread's first frame follows. If the code starts with
 * a system call, it is then the part of clone() that parent and child both run.
 */
void infer_rows(struct rows *rows, const struct image *image, GArray *functions,
		uint64_t start, uint64_t end, bool before_root);

/*
 * The function that makecontext() plants as the return address on a new stack,
 * or 0. It is the only one whose address makecontext() takes.
 */
uint64_t infer_context_root(const struct image *image, GArray *functions,
			    const char *names);

#endif
