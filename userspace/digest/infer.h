/* SPDX-License-Identifier: GPL-2.0 */
/* Unwind rules for code that has no unwind data, from its instructions. */
#ifndef DIGEST_INFER_H
#define DIGEST_INFER_H

#include "digest/cfi_gaps.h"
#include "digest/functions.h"
#include "digest/rows.h"

struct inferred_row {
	uint64_t address;
	uint16_t rule;
};

struct inference {
	GArray *rows; /* struct inferred_row, by address */
	bool unfinished; /* a limit was reached, and the last gaps have no rows */
};

/* The rules are interned in @rows, which gets no row. */
void inference_init(struct inference *inference, struct rows *rows,
		    const struct image *image, const struct cfi_gaps *gaps,
		    const struct functions *functions);
void inference_deinit(struct inference *inference);

/* Adds the rows from @start to @end. The caller says what follows. */
void inference_add_rows(const struct inference *inference, struct rows *rows,
			uint64_t start, uint64_t end);

#endif
