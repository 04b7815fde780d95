/* SPDX-License-Identifier: GPL-2.0 */
/* The stubs through which code calls other objects, from any linker. */
#ifndef DIGEST_PLT_H
#define DIGEST_PLT_H

#include "digest/rows.h"
#include "elf/image.h"

struct plt_stub {
	uint64_t start;
	uint64_t end;
	uint32_t symbol; /* what it calls: an index into .dynsym, or 0 and ... */
	uint64_t resolver; /* ... the address of an indirect function */
};

bool plt_is(const struct code *code);

/* The struct plt_stub whose targets are known, by address. */
GArray *plt_stubs(const struct image *image);

/* Adds rows for a whole PLT: lld and mold give theirs no FDE. */
void plt_rows(struct rows *rows, const struct image *image,
	      const struct code *code);

#endif
