/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of functions that Go's runtime keeps for its own tracebacks, in the
 * layout of Go 1.18 and later. Unlike symbols and FDEs, it survives stripping.
 */
#ifndef DIGEST_GOLANG_H
#define DIGEST_GOLANG_H

#include "digest/rows.h"

/* Less than this between two functions is padding. */
#define GOLANG_ALIGNMENT 32

struct golang_function {
	uint64_t start;
	uint64_t end;
	uint32_t name; /* index into the names */
	uint8_t flags;
	struct cursor depths; /* of the stack, along the code */
};

struct golang {
	GArray *functions; /* by address, never overlapping; empty if not Go */
	struct cursor names; /* ends with a NUL */
	size_t systemstack; /* that function's index plus 1, or 0 */
	unsigned int quantum; /* the unit of code, in bytes */
};

void golang_init(struct golang *golang, const struct image *image);
void golang_deinit(struct golang *golang);

/* Adds rows for an x86-64 function. The caller says what follows its end. */
void golang_rows(struct rows *rows, const struct image *image,
		 const struct golang *golang,
		 const struct golang_function *function);

#endif
