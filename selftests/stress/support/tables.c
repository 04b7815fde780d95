// SPDX-License-Identifier: GPL-2.0
#include "tables.h"

#include "dice.h"

static uint8_t any_register(void)
{
	return PICK(SPROF_REG_SP, SPROF_REG_SP, SPROF_REG_SP, SPROF_REG_FP,
		    SPROF_REG_AUX, below(SPROF_NR_REGS));
}

/* Mostly a few words, where a stack does hold return addresses. */
static int32_t any_offset(void)
{
	return one_in(8) ? PICK(INT32_MIN, INT32_MAX, INT16_MIN, dice_roll()) :
			   8 * ((int)below(6) - 1);
}

static struct sprof_loc any_location(void)
{
	switch (below(8)) {
	case 0:
		return (struct sprof_loc){ SPROF_LOC_LOST };
	case 1:
		return (struct sprof_loc){ SPROF_LOC_IN_REG, any_register(),
					   0 };
	case 2:
		return (struct sprof_loc){ SPROF_LOC_AT_REG, any_register(),
					   any_offset() };
	}
	return (struct sprof_loc){ SPROF_LOC_AT_CFA, 0, -any_offset() };
}

static struct sprof_rule any_rule(void)
{
	struct sprof_rule rule = { .kind = below(SPROF_RULE_UNSUPPORTED + 1) };

	if (one_in(8) && rule.kind != SPROF_RULE_STEP)
		return rule;
	rule.kind = SPROF_RULE_STEP;
	rule.flags = one_in(3) ? below(2 * SPROF_RULE_F_GOROUTINE) : 0;
	rule.cfa_reg = any_register();
	rule.cfa_offset = any_offset();
	rule.cfa_addend = rule.flags & SPROF_RULE_F_DEREF ? any_offset() : 0;
	rule.ra = any_location();
	rule.fp = any_location();
	rule.aux = any_location();
	/* Many are right for some frame, or few walks would take a second step. */
	if (one_in(2)) {
		rule.cfa_reg = SPROF_REG_SP;
		rule.cfa_offset = PICK(8, 8, 16);
		rule.ra = (struct sprof_loc){ SPROF_LOC_AT_CFA, 0, -8 };
	}
	return rule;
}

void table_invent(struct random_table *table, struct sprof_table *arg)
{
	uint32_t offset = PICK(0, 4096), stride = PICK(4, 64, 8192, 1 << 23);

	arg->nr_rules = 1 + below(TABLE_RULES);
	arg->nr_rows = PICK(0, 1, below(TABLE_ROWS), TABLE_ROWS);
	arg->rules = (uintptr_t)table->rules;
	arg->offsets = (uintptr_t)table->offsets;
	arg->indices = (uintptr_t)table->indices;
	for (uint32_t i = 0; i < arg->nr_rules; i++)
		table->rules[i] = any_rule();
	for (uint32_t i = 0; i < arg->nr_rows; i++) {
		table->offsets[i] = offset;
		table->indices[i] = below(arg->nr_rules);
		offset += 1 + below(stride);
	}
}
