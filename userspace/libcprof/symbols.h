/* SPDX-License-Identifier: GPL-2.0 */
/* A private copy of a file's function names, which outlasts the file. */
#ifndef LIBCPROF_SYMBOLS_H
#define LIBCPROF_SYMBOLS_H

#include <link.h>
#include <sprof/calls.h>

#include "libcprof/map.h"

struct symbol_table {
	ElfW(Sym) * symbols;
	char *strings;
};

struct symbols {
	struct symbol_table tables[2]; /* the dynamic one, and the full one */
	struct map by_address; /* to a symbol's index and its table's */
};

/* Reads what it can, and sets the flags and the build ID of @object. */
void cprof_symbols_read(struct symbols *symbols, int fd,
			struct cprof_object *object);

/* Of the function that starts at @function's address, whose size it sets. */
const char *cprof_symbols_name(const struct symbols *symbols,
			       struct cprof_function *function);

#endif
