/* SPDX-License-Identifier: GPL-2.0 */
/* Divides a file's code into functions, and names those that it can. */
#ifndef ELF_FUNCTIONS_H
#define ELF_FUNCTIONS_H

#include "elf/fde.h"

struct functions {
	GArray *list; /* struct digest_function, by address, never overlapping */
	GString *names;
	bool has_symtab;
};

void functions_init(struct functions *functions, const struct image *image,
		    const struct fdes *fdes);
void functions_deinit(struct functions *functions);

#endif
