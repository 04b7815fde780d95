/* SPDX-License-Identifier: GPL-2.0 */
/* The function and the source lines that a piece of generated code stands for. */
#ifndef LOAD_JIT_FUNCTIONS_H
#define LOAD_JIT_FUNCTIONS_H

#include "model/builder.h"

struct jit_line {
	uint64_t offset; /* first, as the key */
	const char *raw_file; /* interned */
	uint32_t number; /* 0 if unknown */
	const char *
		inlined; /* the symbol of the function that it is in, unless that is the code's */
};

/* All compilations of a function in one process, by whatever compiler, give one number. */
uint32_t jit_function(struct builder *builder, uint32_t pid,
		      const char *symbol);

/* The struct jit_line rows of @code; none if they are malformed. */
GArray *jit_lines(const struct model *model, const struct prof_code *code);

#endif
