/* SPDX-License-Identifier: GPL-2.0 */
/* Every hit of a probe ends in the same few functions, so only their callers are of interest. */
#ifndef ANALYSIS_PROBE_CALLERS_H
#define ANALYSIS_PROBE_CALLERS_H

#include "query/selection.h"

struct probe_callers {
	struct selection
		selection; /* the same hits, with their stacks shortened */
	struct model_sample *samples; /* what its picks point to */
	const char *callee; /* what was taken off last, or NULL */
};

/* Takes off the probed function, and then any other that is not the user's and ends nearly all. */
void probe_callers_init(struct probe_callers *callers,
			const struct selection *hits);
void probe_callers_deinit(struct probe_callers *callers);

#endif
