// SPDX-License-Identifier: GPL-2.0
#include "record/kcov/blocks.h"

static void choose_sites(struct block *block, const struct step *step,
			 const struct step *end)
{
	for (; step < end && block->nr_sites < BLOCK_MAX_SITES; step++)
		if (!step->no_probe && !step->ftrace_site)
			block->sites[block->nr_sites++] = step->address;
}

static void add_block(GArray *blocks, const struct step *first,
		      const struct step *end, bool dominates_next)
{
	struct block block = { first->address,
			       .dominates_next = dominates_next };

	/* The nops after a BUG() never run, so they must not be chosen as probe sites. */
	while (end > first && step_is_padding(end - 1))
		end--;
	if (end == first)
		return;
	block.size = end[-1].address + end[-1].size - first->address;
	choose_sites(&block, first, end);
	g_array_append_val(blocks, block);
}

static bool ends_block(const struct step *step)
{
	return step->kind >= STEP_CALL || step->target;
}

static bool dominates_next(const struct part *part, guint next)
{
	for (; next < part->extent; next++) {
		const struct step *step = part_step(part, next);

		if (step->entered || !step->reached)
			break;
		if (!step_is_padding(step))
			return true;
	}
	return false;
}

void blocks_find(const struct part *part, GArray *blocks)
{
	guint first = 0;

	for (guint next = 1; next <= part->extent; next++) {
		const struct step *last = part_step(part, next - 1);

		if (next < part->extent && !ends_block(last) &&
		    !last[1].entered)
			continue;
		add_block(blocks, part_step(part, first), last + 1,
			  dominates_next(part, next));
		first = next;
	}
}
