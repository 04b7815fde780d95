/* SPDX-License-Identifier: GPL-2.0 */
/* An unwind table in the making: rows in rising order, each rule stored once. */
#ifndef DIGEST_ROWS_H
#define DIGEST_ROWS_H

#include <string.h>

#include "digest/digest.h"

#define ROWS_BUCKET_BITS 17
#define ROWS_BUCKETS (1U << ROWS_BUCKET_BITS)

/* The numbers of the rules that have no fields. */
enum {
	RULE_NONE,
	RULE_ROOT,
	RULE_UNSUPPORTED,
	FIXED_RULES
};

struct rows {
	uint32_t *offsets;
	uint16_t *indices;
	uint32_t count;
	uint32_t capacity;
	GArray *rules;
	uint16_t *buckets; /* rule numbers; 0 is free */
	bool full; /* a limit was passed: the table is of no use */
	bool unfinished; /* inference stopped at a limit; what is there is right */
	/* The addresses being compiled, and the file offset of the first. */
	uint64_t start;
	uint64_t end;
	uint64_t offset;
};

void rows_init(struct rows *rows);
void rows_deinit(struct rows *rows);

/* For rows_intern(). */
uint16_t rows_add_rule(struct rows *rows, uint16_t *bucket,
		       const struct sprof_rule *rule);

/* The number of a STEP rule. Inline, since a compiler has a million rows. */
static __always_inline uint16_t rows_intern(struct rows *rows,
					    const struct sprof_rule *rule)
{
	const struct sprof_rule *known = (void *)rows->rules->data;
	uint64_t words[3];
	uint32_t at;

	G_STATIC_ASSERT(sizeof(words) == sizeof(*rule));
	memcpy(words, rule, sizeof(words));
	at = (words[0] * 0x9e3779b97f4a7c15 + words[1] * 0xc2b2ae3d27d4eb4f +
	      words[2] * 0xbf58476d1ce4e5b9) >>
	     (64 - ROWS_BUCKET_BITS);
	for (; rows->buckets[at]; at = (at + 1) % ROWS_BUCKETS)
		if (!memcmp(&known[rows->buckets[at]], rule, sizeof(*rule)))
			return rows->buckets[at];
	return rows_add_rule(rows, &rows->buckets[at], rule);
}

/* The x86-64 rule for a CFA @depth bytes above the stack pointer, with nothing saved. */
struct sprof_rule x86_plain_rule(int32_t depth);

static inline struct sprof_loc loc_in_reg(uint8_t reg)
{
	return (struct sprof_loc){ SPROF_LOC_IN_REG, reg, 0 };
}

/* LOST if the offset does not fit. */
static inline struct sprof_loc loc_in_memory(uint8_t how, uint8_t reg,
					     int64_t offset)
{
	if (offset != (int16_t)offset)
		return (struct sprof_loc){ SPROF_LOC_LOST, 0, 0 };
	return (struct sprof_loc){ how, reg, offset };
}

/* @rule holds from @address on, in place of whatever did. */
void rows_add(struct rows *rows, uint64_t address, uint16_t rule);

/* The same, but quicker if @address is past the last row and before @rows->end. */
static __always_inline void rows_append(struct rows *rows, uint64_t address,
					uint16_t rule)
{
	uint32_t offset = rows->offset + (address - rows->start);
	size_t count = rows->count;

	if (address < rows->start || address > rows->end || !count ||
	    count == rows->capacity || rows->offsets[count - 1] >= offset) {
		rows_add(rows, address, rule);
	} else if (rows->indices[count - 1] != rule) {
		rows->offsets[count] = offset;
		rows->indices[count] = rule;
		rows->count = count + 1;
	}
}

/*
 * For the code that a signal handler returns to. Its row starts a byte early,
 * where return addresses are looked up.
 */
extern const struct sprof_rule x86_signal_return;

#endif
