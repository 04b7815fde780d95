/* SPDX-License-Identifier: GPL-2.0 */
/* An unwind table in the making: rows in rising order, each rule stored once. */
#ifndef ELF_ROWS_H
#define ELF_ROWS_H

#include "elf/digest.h"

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

/* The number of a STEP rule. */
uint16_t rows_intern(struct rows *rows, const struct sprof_rule *rule);

/* The rule for a CFA of @reg plus @offset, after a plain call. */
struct sprof_rule call_rule(uint8_t reg, int32_t offset, struct sprof_loc fp,
			    struct sprof_loc aux);

/* The number of such a rule. */
uint16_t rows_intern_call(struct rows *rows, uint8_t reg, int32_t offset,
			  struct sprof_loc fp, struct sprof_loc aux);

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

/*
 * For the code that a signal handler returns to. Its row starts a byte early,
 * where return addresses are looked up.
 */
extern const struct sprof_rule x86_signal_return;

#endif
