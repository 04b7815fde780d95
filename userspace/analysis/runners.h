/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The threads that ran, but for the profiler's own, and the programs that they make up.
 * On a critical path, their waits count too.
 */
#ifndef ANALYSIS_RUNNERS_H
#define ANALYSIS_RUNNERS_H

#include "query/selection.h"

struct runners {
	const struct selection *selection;
	GArray *threads;
	uint64_t weight;
};

struct runners *runners_create(const struct selection *selection);
void runners_destroy(struct runners *runners);

/* Whether no program has nearly all of the weight. */
bool runners_are_several(const struct runners *runners, bool by_arguments);

/*
 * Takes the heaviest program out of @runners. If one command line has most of that
 * program's weight, it alone is taken, and is the @name.
 */
struct runners *runners_take_program(struct runners *runners,
				     const char **name);

/* The name of the process of a @program that has any weight. */
const char *runners_process(const struct runners *program);

/* By stack. The caller frees it. */
uint64_t *runners_weigh_stacks(const struct runners *runners);

#endif
