/* SPDX-License-Identifier: GPL-2.0 */
/* What the coverage view shows, for its text and its JSON. */
#ifndef VIEW_COVERAGE_COVERAGE_H
#define VIEW_COVERAGE_COVERAGE_H

#include "analysis/assembly.h"
#include "coverage/by_line.h"
#include "source/listing.h"
#include "view/view.h"

/* One function. */
struct coverage_entry {
	const struct coverage_function *function;
	const char *name;
	const char *object;
	struct coverage_counts blocks;
	struct coverage_counts lines; /* its own, if it has @sections */
	GPtrArray *sections; /* or NULL */
	GPtrArray *assemblies; /* by part: with -a, or for want of source */
	const char *no_source; /* why the source is not there, or NULL */
};

struct coverage_report {
	const struct request *request;
	const struct coverage *coverage;
	GArray *entries;
	bool listed; /* entries have their source or instructions */
	bool all; /* text folds nothing */
	/* If an inlined function was asked for: whether @section is of that. */
	bool (*inlined)(const struct model *model,
			const struct coverage_section *section);
	struct coverage_counts functions; /* totals over the entries */
	struct coverage_counts blocks;
	struct coverage_counts lines; /* each once, inlined ones included */
};

#define coverage_entry(report, n) \
	(&g_array_index((report)->entries, struct coverage_entry, n))

/* As in "not run"; NULL if that kind of coverage has no such state. */
const char *coverage_word(enum coverage_kind kind, enum coverage_state state);

/* "3 run, 2 not run, 0 unknown". The caller frees it. */
char *coverage_counts_text(enum coverage_kind kind,
			   const struct coverage_counts *counts);

/* The block that decides the mark of @row, or NULL if it is padding. */
const struct covered_block *coverage_row_block(const struct coverage_part *part,
					       const struct assembly_row *row);

void coverage_print_summary(const struct coverage_report *report);
void coverage_print_table(const struct coverage_report *report);
void coverage_print_listings(const struct coverage_report *report);
void coverage_print_json(const struct coverage_report *report);

#endif
