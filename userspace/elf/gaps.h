/* SPDX-License-Identifier: GPL-2.0 */
/* The code of a file that no unwind data describes. */
#ifndef ELF_GAPS_H
#define ELF_GAPS_H

#include "elf/fde.h"

enum gap_kind {
	GAP_PLAIN,
	GAP_BEFORE_ROOT, /* a thread's first frame follows */
	GAP_LAZY_BINDING, /* arm64's, entered with what the PLT has pushed */
};

struct gap {
	uint64_t start;
	uint64_t end;
	enum gap_kind kind;
};

struct gaps {
	GArray *list; /* struct gap, by address; without padding and PLTs */
	uint64_t bytes;
	bool unfinished; /* there are more than these, past a limit */
};

void gaps_init(struct gaps *gaps, const struct image *image,
	       const struct fdes *fdes);
void gaps_deinit(struct gaps *gaps);

bool gaps_hold(const struct gaps *gaps, uint64_t address);

#endif
