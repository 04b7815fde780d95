/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The analyser's interface to code coverage; the views of samples need none of it.
 * Every source gives functions, made of blocks that are run, not run or unknown:
 *
 * - Probes give basic blocks.
 * - Samples give a byte that has run for each frame. All between is unknown.
 * - Hooks give whole functions, and no blocks.
 *
 * coverage/by_line.h turns blocks into source lines.
 */
#ifndef COVERAGE_COVERAGE_H
#define COVERAGE_COVERAGE_H

#include "model/covered.h"
#include "query/selection.h"

/* Of samples catching code that ran for coverage.detectable. */
#define COVERAGE_CONFIDENCE_PERCENT 95

enum coverage_kind {
	COVERAGE_BLOCKS,
	COVERAGE_SAMPLES,
	COVERAGE_CALLS,
};

enum coverage_state {
	COVERAGE_NOT_RUN = PROF_BLOCK_NOT_RUN,
	COVERAGE_UNKNOWN = PROF_BLOCK_UNKNOWN,
	COVERAGE_RUN = PROF_BLOCK_RUN,
	COVERAGE_PARTLY_RUN, /* only of a line */
	COVERAGE_STATES,
};

/* By state. */
struct coverage_counts {
	uint64_t of[COVERAGE_STATES];
};

/* The code under one symbol. */
struct coverage_part {
	uint32_t function;
	GArray *blocks; /* struct covered_block, by address, never overlapping */
	GArray *instructions; /* as the recorder read them, or NULL */
};

struct coverage_function {
	uint32_t function;
	enum coverage_state state;
	uint64_t calls;
	GArray *parts; /* with its cold ones */
};

struct coverage {
	enum coverage_kind kind;
	struct model *model;
	GPtrArray *functions;
	GHashTable *by_number;
	bool partial; /* some that were not known to run are missing */
	const char *mixed; /* an object of which samples have several builds */
	size_t left_out; /* functions of the system's, unless they were asked for */

	/* Samples only. */
	uint64_t detectable; /* in the event's unit */

	/* Hooks only. */
	size_t uninstrumented; /* functions */
	const char
		*uncounted; /* why a function with no calls may have had some */
};

struct coverage_request {
	struct model *model; /* it gains the functions that no frame is in */
	const struct selection *selection;
	bool sampled; /* go by samples even if there are blocks */
	bool system; /* with the kernel, and the system's libraries and headers */
};

struct coverage *coverage_measure(const struct coverage_request *request,
				  GError **error);
void coverage_free(struct coverage *coverage);

#define coverage_part(function, n) \
	(&g_array_index((function)->parts, struct coverage_part, n))
#define coverage_block(part, n) \
	(&g_array_index((part)->blocks, struct covered_block, n))

/* These add to @counts. */
void coverage_count_blocks(const struct coverage_function *function,
			   struct coverage_counts *counts);
void coverage_count_doubts(const struct coverage_function *function,
			   uint64_t counts[COVERED_DOUBT_LIMIT]);

/* Of the blocks from @start to @end, that of the highest state; NULL if none. */
const struct covered_block *coverage_block_in(const struct coverage_part *part,
					      uint64_t start, uint64_t end);

static inline uint64_t coverage_total(const struct coverage_counts *counts)
{
	return counts->of[COVERAGE_NOT_RUN] + counts->of[COVERAGE_UNKNOWN] +
	       counts->of[COVERAGE_RUN] + counts->of[COVERAGE_PARTLY_RUN];
}

#endif
