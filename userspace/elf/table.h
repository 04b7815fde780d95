/* SPDX-License-Identifier: GPL-2.0 */
/* Compiles a file's unwind table: from its FDEs, and between them its bytes. */
#ifndef ELF_TABLE_H
#define ELF_TABLE_H

#include "elf/functions.h"
#include "elf/gaps.h"
#include "elf/rows.h"

bool table_compile(struct rows *rows, const struct image *image,
		   const struct fdes *fdes, const struct gaps *gaps,
		   const struct functions *functions, GError **error);

#endif
