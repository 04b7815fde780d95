/* SPDX-License-Identifier: GPL-2.0 */
/* Walks a user stack in the current address space, without faulting. */
#ifndef SPROF_UNWIND_USER_H
#define SPROF_UNWIND_USER_H

#include "object/maps.h"
#include "unwind/cache.h"
#include "unwind/mmap_unlock.h"
#include "unwind/vma_cache.h"

/* An interpreter, as one address space has it. */
struct sprof_runtime {
	const struct sprof_layout *layout; /* NULL if there is none */
	u64 address;
	u32 object;
};

#define SPROF_RUNTIME_CACHE_BITS 6

/* What a walk keeps for a session that walks interpreted frames too. */
struct sprof_runtime_search {
	const unsigned int *nr_layouts; /* of the session */
	/* For walks that are cut before they get to the interpreter. */
	struct sprof_known_runtime {
		u64 space;
		struct sprof_runtime runtime;
	} known[1 << SPROF_RUNTIME_CACHE_BITS];
	/* The stack pointer of each frame, from the first that is in an interpreter. */
	unsigned int first;
	u64 *sps;
};

/* A stack goes back and forth between a few mappings. */
#define SPROF_KNOWN_SPANS 4

/* A mapping, in the form that makes a frame of an address fastest. */
struct sprof_span {
	unsigned long start;
	unsigned long size;
	u64 bias; /* address + bias = frame */
	const struct sprof_unwind_table *table;
	struct sprof_object *object;
};

struct sprof_walk {
	/* In. */
	struct sprof_maps *maps;
	struct sprof_rule_cache *cache;
	struct sprof_runtime_search *search; /* or NULL */
	struct task_struct *task; /* whose address space is the current one */
	struct pt_regs *user; /* its saved registers */
	u64 *frames;
	unsigned int max_frames;
	bool more_stacks; /* SPROF_SETUP_MORE_STACKS */
	bool may_wake; /* false in an NMI and under scheduler locks */
	struct sprof_mmap_unlock unlock; /* used unless @may_wake */

	/* The walk's own. On the stack, many kernels would clear @spans each time. */
	struct sprof_vma_cache vmas;
	struct sprof_span spans[SPROF_KNOWN_SPANS];

	/* Out. */
	unsigned int nr_frames;
	u32 flags; /* SPROF_SAMPLE_* */
	struct sprof_regs regs; /* of the last frame */
	struct sprof_runtime runtime;
	struct sprof_object *lacking; /* its table, after SPROF_END_NO_TABLE */

	/* Out, for a walk that the reader could finish. */
	u64 snapshot; /* an ID, or 0 if there is no recent one */
	unsigned long stack_end; /* of the stack's mapping; 0 if unknown */
};

/* Returns a SPROF_END_* value. Any context with interrupts off. */
int sprof_walk_user(struct sprof_walk *walk);

#endif
