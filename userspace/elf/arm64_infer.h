/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules for arm64 code that has no FDE, such as PLTs and the vDSO. */
#ifndef ELF_ARM64_INFER_H
#define ELF_ARM64_INFER_H

#include "elf/image.h"
#include "elf/rows.h"

/* As infer_rows(). */
void arm64_infer_rows(struct rows *rows, const struct image *image,
		      GArray *functions, uint64_t start, uint64_t end);

/* As plt_rows(). */
void arm64_plt_rows(struct rows *rows, const struct image *image,
		    const struct code *code);

#endif
