/* SPDX-License-Identifier: GPL-2.0 */
/* Divides a file's code into functions, and names those that it can. */
#ifndef DIGEST_FUNCTIONS_H
#define DIGEST_FUNCTIONS_H

#include "digest/digest.h"
#include "digest/fde.h"

struct functions {
	GArray *list; /* struct digest_function, by address, never overlapping */
	GArray *labels; /* see functions_init_debug_file() */
	GString *names;
	bool has_symtab;
};

void functions_init(struct functions *functions, const struct image *image,
		    const struct fdes *fdes);

/*
 * Uses only the symbols, which is all that a debug file has. Those with no size
 * go in @labels, each reaching to the next, because no FDE says where they
 * really end.
 */
void functions_init_debug_file(struct functions *functions,
			       const struct image *image);
void functions_deinit(struct functions *functions);

/* The function in @list, one of the two above, that covers @address; or NULL. */
static inline const struct digest_function *functions_at(const GArray *list,
							 uint64_t address)
{
	return digest_function_in((void *)list->data, list->len, address);
}

#endif
