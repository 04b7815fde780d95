/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Coverage by source line. A line has the blocks that hold any instruction of it,
 * or of a call that was inlined on it. Lines with no instructions are not here.
 */
#ifndef COVERAGE_BY_LINE_H
#define COVERAGE_BY_LINE_H

#include "coverage/coverage.h"
#include "source/source.h"

struct coverage_line {
	uint64_t number;
	GByteArray *states; /* of its blocks, in the order of the code */
	const struct covered_block *last; /* of those */
};

/* The lines that one function, real or inlined, has in one file. */
struct coverage_section {
	const struct source_file *file;
	const char *inlined; /* its symbol; NULL for the covered function */
	uint32_t first; /* where it is declared, or else its first line */
	GArray *lines; /* by number */
};

#define coverage_line(section, n) \
	(&g_array_index((section)->lines, struct coverage_line, n))

/* Its own first, then what was inlined into it, in the order of the code. */
GPtrArray *coverage_sections(const struct model *model,
			     const struct coverage_function *function);

/* One section for each file, with all that @functions have in it, by path. */
GPtrArray *coverage_files(const struct model *model,
			  const GPtrArray *functions);

/* A line is partly run only if one of its blocks is known not to have run. */
enum coverage_state coverage_line_state(const struct coverage_line *line);

/* Adds the lines of @section. */
void coverage_count_lines(const struct coverage_section *section,
			  struct coverage_counts *counts);

/* Where @function is declared; zeroed if that is unknown. */
struct source_line coverage_place(const struct model *model, uint32_t function);

#endif
