// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/backlog.h"

#include "record/capture/capture.h"

static bool read_copy(void *memory, __u64 address, __u64 *value)
{
	const struct sprof_copy *copy = memory;
	struct sprof_stack stack = { copy->address, copy->length, 0 };
	const char *bytes = (const char *)(copy + 1);

	for (uint32_t left = copy->nr_more;; left--) {
		uint64_t offset = address - stack.address;

		if (offset <= stack.length &&
		    stack.length - offset >= sizeof(*value)) {
			memcpy(value, bytes + offset, sizeof(*value));
			return true;
		}
		if (!left)
			return false;
		bytes += stack.length;
		memcpy(&stack, bytes, sizeof(stack));
		bytes += sizeof(stack);
	}
}

static int compare_mapping(const void *key, const void *element)
{
	const struct sprof_mapping *mapping = element;
	uint64_t address = *(const uint64_t *)key;

	return address < mapping->start ? -1 : address >= mapping->end;
}

/* Completes @frame, which holds its flags. False if @pc is not in code. */
static bool locate(const struct sprof_maps_record *maps, uint64_t pc,
		   __u64 *frame)
{
	uint64_t code = pc - sprof_frame_lag(*frame), offset;
	const struct sprof_mapping *mapping =
		bsearch(&code, (const char *)maps + maps->head.fixed,
			maps->nr_mappings, sizeof(*mapping), compare_mapping);

	if (!mapping)
		return false;
	offset = pc - mapping->start + mapping->offset;
	if (mapping->object && offset <= UINT32_MAX)
		*frame |= (uint64_t)mapping->object << 32 | offset;
	else
		*frame |= SPROF_FRAME_ADDRESS | SPROF_FRAME_VALUE(pc);
	return true;
}

/*
 * An epilogue's rule still names the slots that it has popped, and perf copies nothing
 * below the stack pointer. What was in such a slot is back in its register.
 */
static const struct sprof_rule *without_popped(const struct sprof_copy *copy,
					       const struct sprof_rule *rule,
					       struct sprof_rule *mended)
{
	const __u64 *r = copy->regs.r;
	int64_t cfa = r[rule->cfa_reg] + rule->cfa_offset - r[SPROF_REG_SP];

	if (copy->address != r[SPROF_REG_SP] || rule->flags)
		return rule;
	*mended = *rule;
	if (rule->fp.how == SPROF_LOC_AT_CFA && cfa < -rule->fp.offset)
		mended->fp =
			(struct sprof_loc){ SPROF_LOC_IN_REG, SPROF_REG_FP, 0 };
	if (rule->aux.how == SPROF_LOC_AT_CFA && cfa < -rule->aux.offset)
		mended->aux = (struct sprof_loc){ SPROF_LOC_IN_REG,
						  SPROF_REG_AUX, 0 };
	return mended;
}

/* NULL if the object's rows are not to be had. A search in a large table misses the cache. */
static const struct sprof_rule *find_rule(const struct walk *walk, __u64 frame)
{
	uint32_t offset = SPROF_FRAME_OFFSET(frame) - sprof_frame_lag(frame);
	uint64_t code = (uint64_t)SPROF_FRAME_OBJECT(frame) << 32 | offset;
	struct walk_slot *slot =
		&walk->cache->slots[code * 0x9e3779b97f4a7c15 >>
				    (64 - WALK_CACHE_BITS)];
	const struct sprof_rows *rows;

	if (code && slot->code == code)
		return &slot->rule;
	rows = walk->rows(walk->context, SPROF_FRAME_OBJECT(frame));
	if (!rows)
		return NULL;
	*slot = (struct walk_slot){ code, *sprof_rows_find(rows, offset) };
	return &slot->rule;
}

/* Walks on from the last of @frames, and returns how that ended. */
static int climb(const struct walk *walk, const struct sprof_copy *copy,
		 __u64 *frames, __u16 *count)
{
	struct sprof_regs regs = copy->regs;
	struct sprof_rule mended;

	for (;;) {
		__u64 *frame = &frames[*count - 1], next;
		const struct sprof_rule *rule = NULL;
		int end;

		if (walk->sps)
			walk->sps[*count - 1] = regs.r[SPROF_REG_SP];
		if (!(*frame & SPROF_FRAME_ADDRESS) &&
		    !(regs.flags & SPROF_REGS_COMPAT)) {
			rule = find_rule(walk, *frame);
			if (!rule)
				return SPROF_END_NO_TABLE;
			if (rule->flags & SPROF_RULE_F_SIGNAL)
				*frame |= SPROF_FRAME_SIGNAL;
			if (*count == 1)
				rule = without_popped(copy, rule, &mended);
		}
		end = sprof_step(&regs, rule, read_copy, (void *)copy);
		if (end != SPROF_STEPPED)
			return end;
		if (!walk->maps->nr_mappings)
			return SPROF_END_NO_MAPS;
		next = sprof_caller_flags(rule);
		if (!locate(walk->maps, regs.pc, &next))
			return sprof_end_outside_code(&regs, next);
		if (*count >= walk->depth)
			return SPROF_END_DEPTH;
		frames[(*count)++] = next;
	}
}

/* The module stopped at an address that it could not look up. */
static bool locate_last(const struct walk *walk, const struct sprof_regs *regs,
			__u64 *frames, struct sprof_sample *out)
{
	__u64 *last = &frames[out->nr_user - 1];
	__u64 frame = *last & (SPROF_FRAME_EXACT | SPROF_FRAME_GUESSED);

	if (locate(walk->maps, regs->pc, &frame)) {
		*last = frame;
		out->flags |= SPROF_SAMPLE_OLD_MAPS;
		return true;
	}
	/* The leaf was running, so it is the mappings that are wrong. */
	if (walk->maps->nr_mappings && out->nr_user > 1) {
		out->nr_user--;
		out->end = sprof_end_outside_code(regs, frame);
	}
	return false;
}

void walk_finish(const struct walk *walk, const struct sprof_sample *sample,
		 struct sprof_sample *out)
{
	const struct sprof_copy *copy = sample_copy(sample);
	__u64 *frames;

	memcpy(out, sample, sample_bare_size(sample));
	frames = (__u64 *)sample_user_frames(out);
	out->flags &= ~(SPROF_SAMPLE_COPY | SPROF_SAMPLE_INTERPRETED);
	if (sample->end != SPROF_END_NO_MAPS ||
	    locate_last(walk, &copy->regs, frames, out))
		out->end = climb(walk, copy, frames, &out->nr_user);
	/* The stack goes on past the copy; blame what made a copy necessary. */
	if (out->end == SPROF_END_UNREADABLE ||
	    (!copy->regs.valid && out->end != SPROF_END_WHOLE))
		out->end = sample->end;
	out->head.size = sample_bare_size(out);
}
