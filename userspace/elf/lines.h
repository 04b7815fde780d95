/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined calls, for the addresses of one recorded file. */
#ifndef ELF_LINES_H
#define ELF_LINES_H

#include "elf/debuginfo.h"

/* The strings last until lines_close(), and are as the file spells them. */
struct lines_frame {
	const char *function; /* its linkage name, else its name, else NULL */
	const char *file; /* NULL if unknown */
	uint32_t line; /* 0 if unknown */
};

struct lines;

/* See debuginfo_open() for the search, @places and the error. */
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

#endif
