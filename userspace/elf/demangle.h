/* SPDX-License-Identifier: GPL-2.0 */
#ifndef ELF_DEMANGLE_H
#define ELF_DEMANGLE_H

#include <stdbool.h>
#include <stddef.h>

/*
 * A C++ or Rust symbol as its source spells it, without parameters; any other
 * as it is. Suffixes such as "@plt" and ".cold" stay. The caller frees it.
 */
char *demangle_symbol(const char *symbol);

/* Likewise, with the types of the parameters, which tell overloads apart. */
char *demangle_signature(const char *symbol);

/* Likewise, but without the return type that a template's symbol has. */
char *demangle_overload(const char *symbol);

/* By its first letters alone. */
static inline bool demangle_is_mangled(const char *symbol)
{
	return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* The length of @name without the suffixes of a clone, as in "f.isra.0". */
size_t demangle_original_length(const char *name);

#endif
