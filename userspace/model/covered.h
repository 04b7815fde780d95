/* SPDX-License-Identifier: GPL-2.0 */
/* The basic blocks of the kernel functions that each recording probed. */
#ifndef MODEL_COVERED_H
#define MODEL_COVERED_H

#include "model/builder.h"

#define COVERED_ONLY \
	"coverage and no samples; read it with 'sprofalyze coverage'"

/* Reasons for an unknown block that only the model knows. */
enum {
	COVERED_DOUBT_OTHER = PROF_DOUBT_UNDECODED + 1, /* a newer recorder's */
	COVERED_DOUBT_FILE, /* the row that marked it as run may be lost */
	COVERED_DOUBT_LIMIT,
};

struct covered_block {
	uint64_t start; /* as frames have addresses */
	uint64_t end;
	uint8_t state; /* enum prof_block_state */
	uint8_t doubt;
};

/* For the loader. Rows hold the model's numbers, or are dropped. */
uint32_t covered_add(struct builder *builder, const struct prof_covered *row);
void covered_add_block(struct builder *builder,
		       const struct prof_basic_block *row);
void covered_add_instruction(struct builder *builder,
			     const struct prof_instruction *row);

/* Whether any recording was made with --cover. */
bool covered_by_any(const struct model *model);

/* A word that also serves as a JSON key. */
const char *covered_doubt_name(unsigned int doubt);

#endif
