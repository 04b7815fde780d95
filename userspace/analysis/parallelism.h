/* SPDX-License-Identifier: GPL-2.0 */
/* How many threads ran, or wanted to, beside the critical path. */
#ifndef ANALYSIS_PARALLELISM_H
#define ANALYSIS_PARALLELISM_H

#include "query/selection.h"

/* Of a stretch of the path. */
struct overlap {
	uint64_t cpu_time; /* of all recorded threads, the path's own among them */
	uint64_t alone; /* while the others together wanted under half a CPU */
};

struct parallelism;

/* @selection has a path. */
struct parallelism *parallelism_create(const struct selection *selection);
void parallelism_destroy(struct parallelism *parallelism);

/* Adds the amounts for @pick, one of that selection's, to @sum. */
void parallelism_add(const struct parallelism *parallelism,
		     const struct pick *pick, struct overlap *sum);

#endif
