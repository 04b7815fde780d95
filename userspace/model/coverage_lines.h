/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Coverage by source line. A line has the blocks that hold any instruction of it,
 * or of a call that was inlined on it. Lines with no instructions are not here.
 */
#ifndef MODEL_COVERAGE_LINES_H
#define MODEL_COVERAGE_LINES_H

#include "model/coverage.h"
#include "model/source.h"

struct coverage_line {
	uint64_t number;
	GByteArray *states; /* of its blocks, in the order of the code */
	const struct covered_block *last; /* of those */
};

/* The lines that one function, real or inlined, has in one file. */
struct coverage_sheet {
	const struct source_file *file;
	const char *inlined; /* its symbol; NULL for the covered function */
	uint32_t first; /* where it is declared, or else its first line */
	GArray *lines; /* by number */
};

#define coverage_line(sheet, n) \
	(&g_array_index((sheet)->lines, struct coverage_line, n))

/* Its own first, then what was inlined into it, in the order of the code. */
GPtrArray *coverage_sheets(const struct model *model,
			   const struct coverage_function *function);

/* One sheet for each file, with all that @functions have in it, by path. */
GPtrArray *coverage_files(const struct model *model,
			  const GPtrArray *functions);

/* The plain name of an inlined sheet's function. */
const char *coverage_sheet_name(const struct model *model,
				const struct coverage_sheet *sheet);

/* Partly run takes a block that is known not to have run: unknown is not that. */
enum coverage_state coverage_line_state(const struct coverage_line *line);

/* Adds the lines of @sheet. */
void coverage_count_lines(const struct coverage_sheet *sheet,
			  struct coverage_counts *counts);

/* Where @function is declared; zeroed if that is unknown. */
struct source_line coverage_place(const struct model *model, uint32_t function);

#endif
