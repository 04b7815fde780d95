/* SPDX-License-Identifier: GPL-2.0 */
/* The entries of .eh_frame and .debug_frame: which code each one describes. */
#ifndef DIGEST_FDE_H
#define DIGEST_FDE_H

#include "elf/image.h"

struct cie {
	struct cursor program;
	uint64_t code_align;
	int64_t data_align;
	uint64_t ra_column;
	uint8_t encoding; /* of its FDEs' addresses */
	bool augmented;
	bool signal;
	bool usable;
};

struct fde {
	uint64_t start;
	uint64_t end;
	const struct cie *cie;
	const uint8_t *program;
	size_t program_size;
};

struct fdes {
	GArray *list; /* struct fde, by address, never overlapping */
	GPtrArray *cies;
};

/* Takes a length and that many bytes off @c. */
static inline struct cursor take_block(struct cursor *c)
{
	return cursor_slice(c, cursor_uleb(c));
}

/* Damaged entries are left out, so their code counts as having none. */
void fdes_init(struct fdes *fdes, const struct image *image);
void fdes_deinit(struct fdes *fdes);

#endif
