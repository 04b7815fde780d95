/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's memory of recent rule look-ups. */
#ifndef SPROF_UNWIND_CACHE_H
#define SPROF_UNWIND_CACHE_H

#include <linux/hash.h>
#include <sprof/unwind.h>

#define SPROF_RULE_CACHE_BITS 11

/*
 * Nearly every rule is plain: the CFA is above the stack or frame pointer, the
 * return address is in the frame, and a register is either saved or unchanged.
 */
enum sprof_shape {
	SPROF_SHAPE_OTHER,
	SPROF_SHAPE_FROM_SP,
	SPROF_SHAPE_FROM_FP,
};

/* Outlives its table harmlessly: an object's number is never met again. */
struct sprof_cached_rule {
	u64 place; /* object and offset, as in a frame */
	const struct sprof_rule *rule;
	enum sprof_shape shape;
	u32 cfa_offset;
	s16 ra_offset;
	s16 fp_offset; /* from the CFA; 0 if the register is unchanged */
	s16 aux_offset;
};

/* From the CFA. Where a call pushes the return address, no load is needed. */
static inline long sprof_cached_ra_offset(const struct sprof_cached_rule *entry)
{
	return SPROF_HAS_LINK_REGISTER ? entry->ra_offset : -(long)sizeof(u64);
}

struct sprof_rule_cache {
	struct sprof_cached_rule entries[1 << SPROF_RULE_CACHE_BITS];
};

static inline struct sprof_cached_rule *
sprof_cache_slot(struct sprof_rule_cache *cache, u64 place)
{
	return &cache->entries[hash_64(place, SPROF_RULE_CACHE_BITS)];
}

void sprof_cache_fill(struct sprof_cached_rule *entry,
		      const struct sprof_rows *rows, u64 place);

#endif
