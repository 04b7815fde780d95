// SPDX-License-Identifier: GPL-2.0
#include "record/walk.h"

#include "record/device.h"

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

/* Walks on from the last of @frames, and returns how that ended. */
static int climb(const struct walk *walk, const struct sprof_copy *copy,
		 __u64 *frames, __u16 *count)
{
	struct sprof_regs regs = copy->regs;

	for (;;) {
		__u64 *frame = &frames[*count - 1], next;
		const struct sprof_rule *rule = NULL;
		int end;

		if (!(*frame & SPROF_FRAME_ADDRESS) &&
		    !(regs.flags & SPROF_REGS_COMPAT)) {
			const struct sprof_rows *rows = walk->rows(
				walk->context, SPROF_FRAME_OBJECT(*frame));

			if (!rows)
				return SPROF_END_NO_TABLE;
			rule = sprof_rows_find(rows,
					       SPROF_FRAME_OFFSET(*frame) -
						       sprof_frame_lag(*frame));
			if (rule->flags & SPROF_RULE_F_SIGNAL)
				*frame |= SPROF_FRAME_SIGNAL;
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
	out->flags &= ~SPROF_SAMPLE_COPY;
	if (sample->end != SPROF_END_NO_MAPS ||
	    locate_last(walk, &copy->regs, frames, out))
		out->end = climb(walk, copy, frames, &out->nr_user);
	/* The stack goes on past the copy; blame what made a copy necessary. */
	if (out->end == SPROF_END_UNREADABLE)
		out->end = sample->end;
	out->head.size = sample_bare_size(out);
}
