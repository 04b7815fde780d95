/* SPDX-License-Identifier: GPL-2.0 */
/* The names that were stripped from a recorded file, from its debug file. */
#ifndef DEBUGINFO_SYMBOLS_H
#define DEBUGINFO_SYMBOLS_H

#include "debuginfo/objfile.h"

struct symbols;

/*
 * NULL if there are none. With @any, those of the file that ran will do. See
 * search_build() for the search and @places.
 */
struct symbols *symbols_open(const struct recorded_file *file,
			     const char *const *places, bool any);
void symbols_close(struct symbols *symbols);

/*
 * Replaces @function, the bounds known for the code at @address or else zero, by
 * the symbol that covers it. The name lasts until symbols_close().
 */
bool symbols_find(const struct symbols *symbols, uint64_t address,
		  struct recorded_function *function);

#endif
