/* SPDX-License-Identifier: GPL-2.0 */
/* Who calls some code, and what it calls, from whole stacks. */
#ifndef ANALYSIS_BUTTERFLY_H
#define ANALYSIS_BUTTERFLY_H

#include "query/selection.h"

/* A sample counts once in a row, however often the call is on its stack. */
struct butterfly_row {
	uint32_t function; /* 0 among callers, for stacks that begin in the code */
	uint64_t weight;
};

/* Arrays of struct butterfly_row, heaviest first. */
struct butterfly {
	GArray *callers;
	GArray *members; /* the functions that the code is in */
	GArray *callees;
	uint64_t self;
	uint64_t total;
	/*
	 * Of stacks that enter the code again. Without any, the callers add up
	 * to @total, and so do @self and the callees.
	 */
	uint64_t recursive;
};

/* @code is by frame. Calls from one member to another are inside it. */
void butterfly_init(struct butterfly *butterfly,
		    const struct selection *selection, const bool *code);
void butterfly_deinit(struct butterfly *butterfly);

#endif
