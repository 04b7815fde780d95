/* SPDX-License-Identifier: GPL-2.0 */
/* Where the selected stacks rest on a guess. */
#ifndef ANALYSIS_GUESSES_H
#define ANALYSIS_GUESSES_H

#include "query/selection.h"

/* One of @function and @process is set. A stack may count in several rows. */
struct guess {
	/* It had no unwind rule, so its caller was found by frame pointer. */
	uint32_t function;
	/* Its mappings were locked, so those of another moment were used. */
	const char *process;
	uint64_t weight;
};

/* Of struct guess, heaviest first. */
GArray *guesses_find(const struct selection *selection);

#endif
