/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A basic block is a run of instructions that all execute, or none. A call ends a block,
 * because it may not return before the recording ends.
 */
#ifndef RECORD_KCOV_BLOCKS_H
#define RECORD_KCOV_BLOCKS_H

#include "record/kcov/part.h"

#define BLOCK_MAX_SITES 4

struct block {
	uint64_t address;
	uint32_t size;
	bool undecoded; /* the block is a whole part that could not be decoded */
	bool dominates_next; /* the next block is reached only through it */
	/* Candidate addresses. A probe on any one shows whether the block ran. */
	uint8_t nr_sites;
	uint64_t sites[BLOCK_MAX_SITES];
};

/* Appends the blocks of @part, which flow_trace() has analysed. */
void blocks_find(const struct part *part, GArray *blocks);

/*
 * edges.c. Finds the jumps that no instruction shows: from a static key's site while it is
 * a nop, and from an instruction that faults to its exception fixup.
 */

struct edge {
	uint64_t from;
	uint64_t to;
};

/*
 * Returns the edges of @module ("" for the kernel), sorted by @from. Some may be false
 * positives, which only split a block needlessly.
 */
GArray *edges_find(const struct kcore *kcore, const struct kallsyms *kallsyms,
		   const char *module, GError **error);

/* flow.c. Follows a family's control flow, to find its jump targets and its end. */

/*
 * Completes the steps, and sets each part's extent and owner. False if the code
 * makes no sense, as when another tool's probe has overwritten some of it.
 */
bool flow_trace(const GPtrArray *family, GArray *edges,
		const struct kcore *kcore);

static inline bool step_is_padding(const struct step *step)
{
	return (step->kind == STEP_NOP && !step->ftrace_site) ||
	       step->kind == STEP_BREAK || step->kind == STEP_FILL;
}

/* switch.c. The jump tables of switch statements, as GCC makes them for the kernel. */

/*
 * Marks the known targets of the indirect jump @index of @part as entered. If those are
 * certainly all of its targets, the jump becomes a STEP_LEAVE.
 */
void switch_follow(const GPtrArray *family, const struct part *part,
		   guint index, const struct kcore *kcore);

#endif
