/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules for x86-64 code that has no FDE, where its bytes prove them. */
#ifndef ELF_INFER_H
#define ELF_INFER_H

#include "elf/image.h"
#include "elf/rows.h"

/*
 * Adds rows for the code from @start to @end. @functions holds the file's
 * struct digest_function, by address. The caller says what follows @end.
 */
void infer_rows(struct rows *rows, const struct image *image, GArray *functions,
		uint64_t start, uint64_t end);

#endif
