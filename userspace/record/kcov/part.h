/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A part is the code under one symbol: a function, or its cold section. A family is all
 * the parts that share a name in one module. They may jump into each other.
 */
#ifndef RECORD_KCOV_PART_H
#define RECORD_KCOV_PART_H

#include "base/sort.h"
#include "debuginfo/disassemble.h"
#include "elf/kallsyms.h"
#include "record/kcov/kcore.h"

enum step_kind {
	STEP_PLAIN,
	STEP_NOP,
	STEP_TRAP, /* of WARN(), which goes on, or BUG() */
	/* From here on, a block ends with it. */
	STEP_CALL,
	STEP_BRANCH,
	STEP_KEY, /* a static key's site: a nop at times, and at times a jump */
	/* From here on, the next instruction does not follow. */
	STEP_JUMP,
	STEP_COMPUTED, /* a jump that may lead anywhere in the family */
	STEP_LEAVE, /* a return, or a jump whose targets are all marked */
	STEP_BREAK, /* padding, or else somebody's probe */
	STEP_FILL, /* zeros */
	STEP_BAD,
};

/* What an instruction means for the flow of control. */
struct step {
	uint64_t address;
	uint64_t target; /* where else it may lead, or 0 */
	uint8_t size;
	uint8_t kind;
	bool no_probe; /* a kprobe must not go here */
	bool ftrace_site; /* ftrace's site, which the module refuses */
	bool entered; /* it is an entry point or a jump target */
	bool reached;
};

struct part {
	const struct kallsym *symbol;
	uint32_t size;
	bool cold;
	struct part *owner; /* of a cold part */
	uint32_t namesakes;
	uint32_t rank;

	uint8_t *bytes;
	GArray *instructions; /* struct instruction */
	GArray *steps; /* struct step, one for each instruction */
	guint extent; /* how many of the steps belong to the function */
};

/* Reads and decodes @part->size bytes. */
bool part_read(struct part *part, const struct kcore *kcore, GError **error);
void part_destroy(void *data);

static inline struct step *part_step(const struct part *part, guint index)
{
	return &g_array_index(part->steps, struct step, index);
}

static inline const uint8_t *part_bytes(const struct part *part,
					const struct step *step)
{
	return part->bytes + (step->address - part->symbol->address);
}

/* For arm64. */
static inline uint32_t part_word(const struct part *part, guint index)
{
	return ((const uint32_t *)part->bytes)[index];
}

/* The member that holds @address, or NULL. */
struct part *family_part_at(const GPtrArray *family, uint64_t address);
/* The instruction that begins at @address, or NULL. */
struct step *family_step_at(const GPtrArray *family, uint64_t address);

#endif
