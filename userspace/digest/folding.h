/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Identical code folding: a linker or a compiler keeps one copy of functions that
 * compile alike, and gives it all their symbols. A symbol table does not tell those
 * from aliases, such as malloc and __libc_malloc, so this goes by their spelling.
 */
#ifndef DIGEST_FOLDING_H
#define DIGEST_FOLDING_H

#include "elf/image.h"

struct folding_symbol {
	const char *name;
	bool weak;
	bool is_static;
};

/* Whether @image was made by a linker that can fold, which GNU ld cannot. */
bool folding_by_linker(const struct image *image);

/*
 * Of the @count symbols of one function's code, appends to @others those that are
 * of other functions than @chosen is, one a line. They may yet be aliases, if the
 * program's author gave one function two ordinary names.
 */
void folding_list(const struct folding_symbol *symbols, size_t count,
		  const char *chosen, bool by_linker, GString *others);

#endif
