/* SPDX-License-Identifier: GPL-2.0 */
/* Divides a file's code into functions, and names those that it can. */
#ifndef ELF_FUNCTIONS_H
#define ELF_FUNCTIONS_H

#include "elf/fde.h"

struct functions {
	GArray *list; /* struct digest_function, by address, never overlapping */
	GArray *labels; /* see functions_init_hollow() */
	GString *names;
	bool has_symtab;
};

void functions_init(struct functions *functions, const struct image *image,
		    const struct fdes *fdes);

/*
 * From the symbols alone, all that a debug file has. Those with no size are left
 * in @labels, each reaching to the next: no FDE says where they really end.
 */
void functions_init_hollow(struct functions *functions,
			   const struct image *image);
void functions_deinit(struct functions *functions);

#endif
