/* SPDX-License-Identifier: GPL-2.0 */
/* The gaps in a file's call frame information: code that no FDE describes. */
#ifndef DIGEST_CFI_GAPS_H
#define DIGEST_CFI_GAPS_H

#include "digest/fde.h"

enum gap_kind {
	GAP_PLAIN,
	GAP_BEFORE_ROOT, /* a thread's first frame follows */
	GAP_LAZY_BINDING, /* arm64's, entered with what the PLT has pushed */
};

struct cfi_gap {
	uint64_t start;
	uint64_t end;
	enum gap_kind kind;
};

struct cfi_gaps {
	GArray *list; /* struct cfi_gap, by address; without padding and PLTs */
	uint64_t bytes;
	bool unfinished; /* there are more than these, past a limit */
};

void cfi_gaps_init(struct cfi_gaps *gaps, const struct image *image,
		   const struct fdes *fdes);
void cfi_gaps_deinit(struct cfi_gaps *gaps);

bool cfi_gaps_contain(const struct cfi_gaps *gaps, uint64_t address);

#endif
