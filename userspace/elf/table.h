/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a file's unwind table: from its FDEs, and between them its bytes. */
#ifndef ELF_TABLE_H
#define ELF_TABLE_H

#include "elf/fde.h"
#include "elf/rows.h"

/* @functions holds the file's struct digest_function, by address. */
bool table_compile(struct rows *rows, const struct image *image,
		   const struct fdes *fdes, GArray *functions, GError **error);

#endif
