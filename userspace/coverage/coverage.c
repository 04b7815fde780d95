// SPDX-License-Identifier: GPL-2.0
#include "coverage/coverage.h"

void coverage_free(struct coverage *coverage)
{
	g_hash_table_unref(coverage->by_number);
	g_ptr_array_unref(coverage->functions);
	g_free(coverage);
}

void coverage_count_blocks(const struct coverage_function *function,
			   struct coverage_counts *counts)
{
	for_each_item(const struct coverage_part, part, function->parts)
		for_each_item(const struct covered_block, block, part->blocks)
			counts->of[block->state]++;
}

void coverage_count_doubts(const struct coverage_function *function,
			   uint64_t counts[COVERED_DOUBT_LIMIT])
{
	for_each_item(const struct coverage_part, part, function->parts)
		for_each_item(const struct covered_block, block, part->blocks)
			counts[block->doubt]++;
}

const struct covered_block *coverage_block_in(const struct coverage_part *part,
					      uint64_t start, uint64_t end)
{
	const struct covered_block *best = NULL;

	for (size_t i = array_rank(part->blocks, end - 1);
	     i-- && coverage_block(part, i)->end > start;)
		if (!best || coverage_block(part, i)->state > best->state)
			best = coverage_block(part, i);
	return best;
}
