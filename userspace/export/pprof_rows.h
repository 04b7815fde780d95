/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rows of a pprof file: the samples, summed by call stack and by labels.
 *
 * To fit a store's limits, light rows are thinned. One row of a group is drawn, with a
 * chance in proportion to its weight, and gets the weight of all. That is what a lower
 * sampling rate would do: totals stay, and no call path is favoured, so a store's sum of
 * many files is right. Cutting rare paths short would instead lose them in every file.
 */
#ifndef EXPORT_PPROF_ROWS_H
#define EXPORT_PPROF_ROWS_H

#include "export/export.h"
#include "query/calltree.h"

/* The frame that stands for those that were taken out of a stack that is too deep. */
#define PPROF_ELIDED 0

/* One set of labels, which stores call a series. Those that are "" or 0 are left out. */
struct pprof_series {
	struct model_thread labels;
	uint64_t weight;
};

struct pprof_row {
	uint32_t series;
	uint32_t node; /* of the tree: the end of its stack */
	uint64_t count;
	uint64_t weight;
};

struct pprof_rows {
	const struct selection *selection;
	GArray *rows;
	GArray *series;
	bool by_line; /* frames on one line are one, so they have no address */

	uint32_t *series_of; /* by thread */
	struct calltree *tree; /* its labels are frames */
	uint32_t max_depth;
	GArray *unthinned; /* the rows, by series and function; NULL until needed */
	uint64_t least; /* a lighter row is thinned */

	/* For the notes. */
	uint32_t merged_series;
	uint64_t thinned_weight;
	uint64_t pooled_weight; /* the part of it that was drawn among several functions */
};

/* With a row for each thread and stack, or as @options asks if it has limits. */
void pprof_rows_init(struct pprof_rows *rows, const struct selection *selection,
		     const struct export_options *options);
void pprof_rows_deinit(struct pprof_rows *rows);

/* Makes the file a little smaller. Returns false if each series is down to one row already. */
bool pprof_rows_shrink(struct pprof_rows *rows);

/* Fills @frames, of uint32_t, with the stack of @row, leaf first. */
void pprof_rows_unwind(const struct pprof_rows *rows,
		       const struct pprof_row *row, GArray *frames);

/* Sentences, which the model keeps, that say what has been merged. */
GPtrArray *pprof_rows_notes(const struct pprof_rows *rows);

#endif
