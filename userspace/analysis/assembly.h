/* SPDX-License-Identifier: GPL-2.0 */
/* A selection's weight by instruction, within chosen functions. */
#ifndef ANALYSIS_ASSEMBLY_H
#define ANALYSIS_ASSEMBLY_H

#include "debuginfo/disassemble.h"
#include "query/shares.h"

struct assembly_row {
	uint64_t address; /* as frames have it */
	const struct instruction *instruction; /* NULL if the code is unknown */
	bool call_end; /* then: whether this is the last byte of a call */
	bool jumped_to; /* from within the function */
	struct share share;
};

/* Inlined calls are part of the function, whether or not they are frames. */
struct assembly {
	uint32_t function;
	GArray *rows; /* by address */
	GArray *instructions; /* or NULL, and then ... */
	GError *problem; /* ... why; it is printable */
};

/* With no shares. Unless @instructions are given, they are read from its file. */
struct assembly *assembly_create(const struct model *model, uint32_t function,
				 GArray *instructions);
void assembly_destroy(void *data);

/*
 * A struct assembly for each of @functions, a list of distinct uint32_t, in that
 * order. None may be an inlined function, which has no code of its own.
 */
GPtrArray *assemblies_create(const struct selection *selection,
			     const GArray *functions);

/*
 * What @row jumps to, calls or uses, printable, as in "memcpy@plt" or "f+0x1c";
 * NULL if that has no name. The caller frees it.
 */
char *assembly_target(const struct model *model,
		      const struct assembly *assembly,
		      const struct assembly_row *row);

#endif
