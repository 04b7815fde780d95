// SPDX-License-Identifier: GPL-2.0
#include "digest/rows.h"

void rows_init(struct rows *rows)
{
	static const struct sprof_rule fixed[FIXED_RULES] = {
		[RULE_NONE] = { .kind = SPROF_RULE_NONE },
		[RULE_ROOT] = { .kind = SPROF_RULE_ROOT },
		[RULE_UNSUPPORTED] = { .kind = SPROF_RULE_UNSUPPORTED },
	};

	*rows = (struct rows){
		.rules = g_array_new(false, false, sizeof(struct sprof_rule)),
		.buckets = g_new0(uint16_t, ROWS_BUCKETS),
	};
	g_array_append_vals(rows->rules, fixed, FIXED_RULES);
}

void rows_deinit(struct rows *rows)
{
	g_free(rows->offsets);
	g_free(rows->indices);
	g_free(rows->buckets);
	g_array_unref(rows->rules);
}

uint16_t rows_add_rule(struct rows *rows, uint16_t *bucket,
		       const struct sprof_rule *rule)
{
	if (rows->rules->len == DIGEST_MAX_RULES) {
		rows->full = true;
		return RULE_UNSUPPORTED;
	}
	*bucket = rows->rules->len;
	g_array_append_vals(rows->rules, rule, 1);
	return *bucket;
}

struct sprof_rule x86_plain_rule(int32_t depth)
{
	return (struct sprof_rule){
		.kind = SPROF_RULE_STEP,
		.cfa_reg = SPROF_X86_SP,
		.cfa_offset = depth,
		.ra = { SPROF_LOC_AT_CFA, 0, -8 },
		.fp = loc_in_reg(SPROF_X86_FP),
		.aux = loc_in_reg(SPROF_X86_BX),
	};
}

static bool grow(struct rows *rows)
{
	if (rows->capacity == DIGEST_MAX_ROWS) {
		rows->full = true;
		return false;
	}
	rows->capacity = rows->capacity ? 2 * rows->capacity : 4096;
	rows->offsets = g_renew(uint32_t, rows->offsets, rows->capacity);
	rows->indices = g_renew(uint16_t, rows->indices, rows->capacity);
	return true;
}

void rows_add(struct rows *rows, uint64_t address, uint16_t rule)
{
	uint32_t count = rows->count;
	uint32_t offset =
		rows->offset +
		(CLAMP(address, rows->start, rows->end) - rows->start);

	while (count && rows->offsets[count - 1] >= offset)
		count--;
	if (rule != (count ? rows->indices[count - 1] : RULE_NONE) &&
	    (count < rows->capacity || grow(rows))) {
		rows->offsets[count] = offset;
		rows->indices[count++] = rule;
	}
	rows->count = count;
}

/* The stack holds a ucontext_t. */
const struct sprof_rule x86_signal_return = {
	.kind = SPROF_RULE_STEP,
	.flags = SPROF_RULE_F_DEREF | SPROF_RULE_F_SIGNAL,
	.cfa_reg = SPROF_X86_SP,
	.cfa_offset = 160,
	.ra = { SPROF_LOC_AT_REG, SPROF_X86_SP, 168 },
	.fp = { SPROF_LOC_AT_REG, SPROF_X86_SP, 120 },
	.aux = { SPROF_LOC_AT_REG, SPROF_X86_SP, 128 },
};
