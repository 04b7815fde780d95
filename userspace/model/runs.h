/* SPDX-License-Identifier: GPL-2.0 */
/* A model's files, as runs before and after a change. */
#ifndef MODEL_RUNS_H
#define MODEL_RUNS_H

#include "model/select.h"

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
	double grain; /* what one tick weighs, on average */
	bool complete; /* neither cut nor damaged */
	bool command; /* it lasted as long as some work, and not a set time */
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

/* The steps in which sampling could have changed @sample's weight. */
double runs_grain(const struct selection *selection,
		  const struct model_sample *sample);

#endif
