/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, for the addresses of one recorded file. */
#ifndef DEBUGINFO_LINES_H
#define DEBUGINFO_LINES_H

#include "debuginfo/debuginfo.h"

/* The strings last until lines_close(), and are as the file spells them. */
struct lines_frame {
	const char *function; /* its linkage name, else its name, else NULL */
	const char *file; /* NULL if unknown */
	uint32_t line; /* 0 if unknown */
	uint32_t declared; /* the line where @function begins, or 0 */
	const char *declared_in; /* the file of that line, or NULL */
};

struct lines;

/* See search_build() for the search, @places and the error. */
struct lines *lines_open(const struct recorded_file *file,
			 const char *const *places, GError **error);
void lines_close(struct lines *lines);

/*
 * The frames at an ELF virtual address, and their number: 0 if the debug
 * information does not cover it. For a return address, ask about the byte before.
 *
 * The first frame is the innermost, with the line of the instruction. Each later
 * one has the line of the call that was inlined, and only the last is a real
 * function. The array lasts until the next call.
 */
size_t lines_find(struct lines *lines, uint64_t address,
		  const struct lines_frame **frames);

/* An address after @address, before which the line cannot change. */
uint64_t lines_next(struct lines *lines, uint64_t address);

/* Where a function of the kernel or a module starts; see ksyms_find_ranked(). */
bool lines_locate(const struct lines *lines, const char *name, uint32_t size,
		  uint32_t namesakes, uint32_t rank, uint64_t *address);

/*
 * The set of names of the functions that the source defines outside any class or
 * namespace. An alias is not among them. This reads every unit.
 */
GHashTable *lines_definitions(struct lines *lines);

const struct debuginfo *lines_debuginfo(const struct lines *lines);

/*
 * The .dwo files that look-ups have needed so far. Each name, as the DWARF gives
 * it, maps to where the file or its package is, or to NULL if it was not found.
 */
GHashTable *lines_split_files(const struct lines *lines);

/* The path of the .dwp package that they have needed, or NULL. */
const char *lines_package(const struct lines *lines);

#endif
