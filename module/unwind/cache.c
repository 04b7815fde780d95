// SPDX-License-Identifier: GPL-2.0
#include <linux/limits.h>

#include "unwind/cache.h"

static bool saved_or_unchanged(struct sprof_loc loc, unsigned int reg)
{
	if (loc.how == SPROF_LOC_AT_CFA)
		return loc.offset;
	return loc.how == SPROF_LOC_IN_REG && loc.reg == reg;
}

static bool returns_plainly(const struct sprof_rule *rule)
{
	if (rule->ra.how != SPROF_LOC_AT_CFA)
		return false;
	if (SPROF_HAS_LINK_REGISTER)
		return rule->aux.how == SPROF_LOC_LOST;
	return rule->ra.offset == -(int)sizeof(u64) &&
	       saved_or_unchanged(rule->aux, SPROF_REG_AUX);
}

/* The walk reads these slots having checked only the two ends of the frame. */
static bool is_in_frame(struct sprof_loc loc, const struct sprof_rule *rule)
{
	return loc.how != SPROF_LOC_AT_CFA ||
	       (loc.offset <= -(int)sizeof(u64) &&
		-loc.offset <= rule->cfa_offset);
}

/* How far above @reg the CFA is, if the rule is plain and based on that. */
static u32 height_above(const struct sprof_rule *rule, unsigned int reg)
{
	if (rule->kind != SPROF_RULE_STEP || rule->flags ||
	    rule->cfa_reg != reg || !returns_plainly(rule) ||
	    !saved_or_unchanged(rule->fp, SPROF_REG_FP) ||
	    !is_in_frame(rule->ra, rule) || !is_in_frame(rule->fp, rule) ||
	    !is_in_frame(rule->aux, rule))
		return 0;
	return rule->cfa_offset;
}

void sprof_cache_fill(struct sprof_cached_rule *entry,
		      const struct sprof_rows *rows, u64 after)
{
	const struct sprof_rule *rule =
		sprof_rows_find(rows, SPROF_FRAME_OFFSET(after - 1));
	u32 above_sp = height_above(rule, SPROF_REG_SP);
	u32 above_fp = height_above(rule, SPROF_REG_FP);

	*entry = (struct sprof_cached_rule){
		.after = after,
		.rule = rule,
		.above_sp = above_sp ?: SPROF_OUT_OF_REACH,
		.above_fp = above_fp <= U16_MAX ? above_fp : 0,
		.ra_offset = rule->ra.offset,
		.fp_offset = rule->fp.offset,
		.aux_offset = rule->aux.offset,
	};
}
