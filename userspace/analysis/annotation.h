/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A selection's weight by source line, within chosen functions. The text of a line
 * comes from source/listing.h.
 */
#ifndef ANALYSIS_ANNOTATION_H
#define ANALYSIS_ANNOTATION_H

#include "query/shares.h"
#include "source/source.h"

struct annotation_line {
	uint32_t number;
	struct share share;
};

/* The lines that one function, real or inlined, has in one file. */
struct annotation_block {
	const char *inlined; /* its symbol; NULL for the annotated function */
	const struct source_file *file;
	uint32_t first; /* its extent, with the lines that have no samples */
	uint32_t last;
	struct share share;
	GPtrArray *lines; /* those that have samples, in source order */
};

/* The self weights of all lines, and of @unplaced, add up to the function's. */
struct annotation {
	uint32_t function;
	struct share share;
	struct share unplaced; /* at no known line */
	GPtrArray *
		blocks; /* its own, then those inlined into it, hottest first */
};

/*
 * A struct annotation for each of @functions, a list of distinct uint32_t, in
 * that order. Ask for all at once: the cost is that of one pass over the stacks.
 */
GPtrArray *annotations_create(const struct selection *selection,
			      const GArray *functions);

/* The plain name of the function that @block is from. */
const char *annotation_block_name(const struct model *model,
				  const struct annotation *annotation,
				  const struct annotation_block *block);

/* What is known of @number; the weights are 0 if it has no samples. */
struct share annotation_line_share(const struct annotation_block *block,
				   uint32_t number);

#endif
