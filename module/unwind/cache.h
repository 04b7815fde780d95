/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A per-CPU cache of unwind rules. It is used in any context with interrupts
 * off.
 */
#ifndef SPROF_UNWIND_CACHE_H
#define SPROF_UNWIND_CACHE_H

#include <linux/bits.h>
#include <linux/hash.h>
#include <sprof/unwind.h>

#define SPROF_RULE_CACHE_BITS 11

/*
 * Nearly every rule is plain: the CFA is above the stack or frame pointer, the
 * return address lies between the two, and a register is either saved or unchanged.
 * An entry outlives its table harmlessly: an object's number is never met again.
 */
struct sprof_cached_rule {
	u64 after; /* object and offset of the next byte, as a return address gives them */
	const struct sprof_rule *rule;
	u64 above_sp; /* where a plain rule's CFA is, or SPROF_OUT_OF_REACH */
	u16 above_fp; /* likewise, or 0 */
	s16 ra_offset;
	union {
		struct {
			s16 fp_offset; /* from the CFA; 0 if it is unchanged */
			s16 aux_offset;
		};
		u32 saves_any;
	};
};

/* Beyond any user address, so that one test of the CFA finds this too. */
#define SPROF_OUT_OF_REACH BIT_ULL(62)

static inline bool sprof_cached_is_plain(const struct sprof_cached_rule *entry)
{
	return entry->above_sp != SPROF_OUT_OF_REACH || entry->above_fp;
}

/* From the CFA. Where a call pushes the return address, no load is needed. */
static inline long sprof_cached_ra_offset(const struct sprof_cached_rule *entry)
{
	return SPROF_HAS_LINK_REGISTER ? entry->ra_offset : -(long)sizeof(u64);
}

struct sprof_rule_cache {
	struct sprof_cached_rule entries[1 << SPROF_RULE_CACHE_BITS];
};

static inline struct sprof_cached_rule *
sprof_cache_slot(struct sprof_rule_cache *cache, u64 after)
{
	/* Objects seldom share a hot offset, and 32 bits take no register. */
	return &cache->entries[hash_32(after, SPROF_RULE_CACHE_BITS)];
}

void sprof_cache_fill(struct sprof_cached_rule *entry,
		      const struct sprof_rows *rows, u64 after);

#endif
