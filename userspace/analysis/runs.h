/* SPDX-License-Identifier: GPL-2.0 */
/* A model's files, as runs before and after a change. */
#ifndef ANALYSIS_RUNS_H
#define ANALYSIS_RUNS_H

#include "query/selection.h"

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
	NR_SIDES
};

struct run {
	const char *file;
	const char *host;
	enum side side;
	uint64_t picks;
	uint64_t weight; /* of those */
	uint64_t duration; /* within the filter's times */
	double lost_percent; /* of the weight that was sampled */
	double variance_unit; /* the mean weight of a tick */
	bool complete; /* neither cut nor damaged */
	bool command; /* it lasted as long as a command, not a set time */
};

struct runs {
	struct run *all; /* those before, then those after */
	size_t count;
	size_t per_side[NR_SIDES];
	uint32_t *of_recording;
};

/* The first @before files that were given are one side, and the rest the other. */
void runs_init(struct runs *runs, const struct selection *selection,
	       size_t before);
void runs_deinit(struct runs *runs);

/* The variance that sampling adds for each unit of @sample's weight. */
double runs_variance_unit(const struct selection *selection,
			  const struct model_sample *sample);

#define MATCH_UNNAMED "[unnamed]"

struct match {
	const char *function;
	const char *object; /* as it is called afterwards, if it is there */
};

/*
 * Appends a struct match to @matches for each function that was sampled, and
 * returns their indices by function. The caller frees that.
 */
uint32_t *match_functions(const struct selection *selection,
			  const struct runs *runs, GArray *matches);

#endif
