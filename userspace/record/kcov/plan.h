/* SPDX-License-Identifier: GPL-2.0 */
/* What --cover is to probe: the chosen functions, divided into basic blocks. */
#ifndef RECORD_KCOV_PLAN_H
#define RECORD_KCOV_PLAN_H

#include "format/schema.h"
#include "record/kcov/blocks.h"

struct plan_request {
	const GPtrArray *patterns;
	unsigned int max_blocks;
	const char *kallsyms; /* paths */
	const char *kcore;
	/* The size of the function at @address, or 0 if it has gone. */
	uint32_t (*measure)(void *context, uint64_t address);
	void *context;
};

/* A function, or a cold part, which comes after its owner. */
struct planned {
	const char *module; /* "" for the kernel; equal names are one pointer */
	const char *name;
	uint64_t address;
	uint32_t size;
	uint32_t owner; /* an index, from 1; or 0 */
	uint32_t namesakes;
	uint32_t rank;
	guint first_block, nr_blocks;
	guint first_instruction, nr_instructions;
};

struct plan {
	GArray *functions; /* struct planned */
	GArray *blocks; /* struct block */
	GArray *instructions; /* struct prof_instruction */
	unsigned int nr_functions; /* not counting cold parts */
	unsigned int nr_undecoded; /* of those */
	GStringChunk *strings;
};

/* The error's code is ERANGE if the patterns match too little or too much. */
struct plan *plan_create(const struct plan_request *request, GError **error);
void plan_destroy(struct plan *plan);

/* choose.c. From the patterns of --cover to the functions that they mean. */

/*
 * Returns the families, each a GPtrArray that owns its parts, which have no sizes
 * yet. A pattern that matches nothing is an error, whose code is ERANGE.
 */
GPtrArray *choose_families(const struct kallsyms *kallsyms,
			   const GPtrArray *patterns, GError **error);

/* redact.c. Turns instructions into text that reveals no kernel address. */

/* Appends a struct prof_instruction for each step within @part's extent. */
void redact_part(const struct part *part, const struct kallsyms *kallsyms,
		 unsigned int machine, GStringChunk *strings, GArray *rows);

#endif
