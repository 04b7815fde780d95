/* SPDX-License-Identifier: GPL-2.0 */
#ifndef MODEL_DEMANGLE_H
#define MODEL_DEMANGLE_H

/*
 * A C++ or Rust symbol as its source spells it, without parameters; any other
 * as it is. Suffixes such as "@plt" and ".cold" stay. The caller frees it.
 */
char *demangle_symbol(const char *symbol);

#endif
