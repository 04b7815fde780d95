// SPDX-License-Identifier: GPL-2.0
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

static enum sprof_shape shape_of(const struct sprof_rule *rule)
{
	if (rule->kind != SPROF_RULE_STEP || rule->flags ||
	    rule->cfa_offset <= 0 || !returns_plainly(rule) ||
	    !saved_or_unchanged(rule->fp, SPROF_REG_FP))
		return SPROF_SHAPE_OTHER;
	if (rule->cfa_reg == SPROF_REG_SP)
		return SPROF_SHAPE_FROM_SP;
	return rule->cfa_reg == SPROF_REG_FP ? SPROF_SHAPE_FROM_FP :
					       SPROF_SHAPE_OTHER;
}

void sprof_cache_fill(struct sprof_cached_rule *entry,
		      const struct sprof_rows *rows, u64 place)
{
	const struct sprof_rule *rule =
		sprof_rows_find(rows, SPROF_FRAME_OFFSET(place));

	*entry = (struct sprof_cached_rule){
		.place = place,
		.rule = rule,
		.shape = shape_of(rule),
		.cfa_offset = rule->cfa_offset,
		.ra_offset = rule->ra.offset,
		.fp_offset = rule->fp.offset,
		.aux_offset = rule->aux.offset,
	};
}
