// SPDX-License-Identifier: GPL-2.0
#include "elf/rows.h"

#include <string.h>

#define BUCKET_BITS 17
#define BUCKETS (1U << BUCKET_BITS)
#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

void rows_init(struct rows *rows)
{
	static const struct sprof_rule fixed[FIXED_RULES] = {
		[RULE_NONE] = { .kind = SPROF_RULE_NONE },
		[RULE_ROOT] = { .kind = SPROF_RULE_ROOT },
		[RULE_UNSUPPORTED] = { .kind = SPROF_RULE_UNSUPPORTED },
	};

	*rows = (struct rows){
		.rules = g_array_new(false, false, sizeof(struct sprof_rule)),
		.buckets = g_new0(uint16_t, BUCKETS),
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

static uint32_t hash_rule(const struct sprof_rule *rule)
{
	uint64_t words[3], hash = 0;

	G_STATIC_ASSERT(sizeof(words) == sizeof(*rule));
	memcpy(words, rule, sizeof(words));
#pragma GCC unroll 3
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		hash = (hash ^ hash >> 32 ^ words[i]) * GOLDEN_RATIO;
	return hash >> (64 - BUCKET_BITS);
}

/* Out of line, so that finding a known rule saves no registers. */
static G_GNUC_NO_INLINE uint16_t add_rule(struct rows *rows, uint16_t *bucket,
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

uint16_t rows_intern(struct rows *rows, const struct sprof_rule *rule)
{
	const struct sprof_rule *known = (void *)rows->rules->data;
	uint32_t at = hash_rule(rule);

	for (; rows->buckets[at]; at = (at + 1) % BUCKETS)
		if (!memcmp(&known[rows->buckets[at]], rule, sizeof(*rule)))
			return rows->buckets[at];
	return add_rule(rows, &rows->buckets[at], rule);
}

struct sprof_rule call_rule(uint8_t reg, int32_t offset, struct sprof_loc fp,
			    struct sprof_loc aux)
{
	return (struct sprof_rule){
		.kind = SPROF_RULE_STEP,
		.cfa_reg = reg,
		.cfa_offset = offset,
		.ra = { SPROF_LOC_AT_CFA, 0, -8 },
		.fp = fp,
		.aux = aux,
	};
}

uint16_t rows_intern_call(struct rows *rows, uint8_t reg, int32_t offset,
			  struct sprof_loc fp, struct sprof_loc aux)
{
	struct sprof_rule rule = call_rule(reg, offset, fp, aux);

	return rows_intern(rows, &rule);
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
