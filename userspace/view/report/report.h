/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the report view share. */
#ifndef VIEW_REPORT_REPORT_H
#define VIEW_REPORT_REPORT_H

#include "analysis/ratios.h"
#include "query/calltree.h"
#include "view/view.h"

struct process {
	const char *name;
	uint64_t weight;
	uint64_t kernel_weight;
	GPtrArray *members; /* a struct model_thread of each */
	GArray *rows; /* struct calltree_sum, hottest first */
};

struct report {
	const struct request *request;
	const struct selection *selection;
	const struct model *model;
	struct ratios *ratios;
	struct process *processes; /* heaviest first */
	size_t nr_processes;
	GArray *rows; /* those of all processes */
	bool by_total;
};

static inline struct ratio_key report_key_of(const struct calltree_sum *row)
{
	return (struct ratio_key){ .process = row->key,
				   .function = row->label };
}

/*
 * All that follows the findings. @waited is what findings_print() returned. Unless @callee is
 * 0, the rows are its callers.
 */
void report_print(const struct report *report, double waited,
		  const char *callee);

#endif
