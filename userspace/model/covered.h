/* SPDX-License-Identifier: GPL-2.0 */
/* What each recording says of the functions that it probed block by block. */
#ifndef MODEL_COVERED_H
#define MODEL_COVERED_H

#include "model/model.h"

#define COVERED_ONLY \
	"coverage and no samples; read it with 'sprofalyze coverage'"

/* Reasons for an unknown block that only the model knows. */
enum {
	COVERED_DOUBT_OTHER = PROF_DOUBT_UNDECODED + 1, /* a newer recorder's */
	COVERED_DOUBT_FILE, /* the row that said that it ran may be lost */
	COVERED_DOUBT_LIMIT,
};

struct covered_block {
	uint64_t start; /* as frames have addresses */
	uint64_t end;
	uint8_t state; /* enum prof_block_state */
	uint8_t doubt;
};

struct covered {
	uint32_t recording;
	uint32_t function; /* namesakes have one each */
	uint32_t owner; /* the function that this is a cold part of, or 0 */
	GArray *blocks; /* by address */
	GArray *instructions; /* struct instruction, likewise */
};

/* Only load.c calls these. Rows hold the model's numbers, or are dropped. */
struct covered_loader {
	struct model *model;
	GHashTable *numbers; /* of the model's covered, and of its namesakes */
};

void covered_loader_init(struct covered_loader *loader, struct model *model);
void covered_loader_deinit(struct covered_loader *loader);
uint32_t covered_add(struct covered_loader *loader,
		     const struct prof_covered *row);
void covered_add_block(struct covered_loader *loader,
		       const struct prof_basic_block *row);
void covered_add_instruction(struct covered_loader *loader,
			     const struct prof_instruction *row);

/* Only model.c calls this. */
void covered_free(void *data);

/* Whether @recording was made with --cover, even if it got no further. */
bool covered_by(const struct model *model, uint32_t recording);

/* Whether any was. */
bool covered_by_any(const struct model *model);

/* A word that also serves as a JSON key. */
const char *covered_doubt_name(unsigned int doubt);

#endif
