/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How each function's self weight changed, and whether chance explains it.
 *
 * A change must be beyond sampling error, taken as that of a Poisson count. With
 * several runs a side it must pass Welch's test too: alone, that would take a few
 * runs that happen to agree for certainty.
 *
 * A call profile has no sampling error. Its counts differ or do not; its times can
 * only be judged by several runs.
 *
 * The risk of any false alarm is divided among the rows, half evenly and half by
 * their size (a weighted Bonferroni correction), so that a thousand rows of one
 * sample do not hide a change in a hot one.
 */
#ifndef ANALYSIS_COMPARE_H
#define ANALYSIS_COMPARE_H

#include "analysis/runs.h"
#include "base/stats.h"

struct change {
	struct match name; /* NULLs for the total */
	double mean[NR_SIDES]; /* weight a run */
	double percent[NR_SIDES]; /* of the side's total */
	double p_value; /* corrected for the other rows */
	bool significant;

	double part; /* of the risk */
	struct stats_noise sampling;
	struct stats_noise spread; /* between runs; zero without Welch's test */
};

struct comparison {
	struct runs runs;
	double risk;
	bool welch;
	bool exact; /* the weights have no sampling error */
	bool noise_unknown; /* they are times, and nothing tells how much those vary */
	struct change total;
	GArray *changes; /* the significant first, then by size of change */
};

/* @before is as for runs_init(). */
void comparison_init(struct comparison *comparison,
		     const struct selection *selection, size_t before,
		     double risk);
void comparison_deinit(struct comparison *comparison);

static inline double change_growth(const struct change *change)
{
	return change->mean[SIDE_AFTER] - change->mean[SIDE_BEFORE];
}

/* The weight by which it must grow or shrink to be significant. */
double change_margin(const struct comparison *comparison,
		     const struct change *change);

#endif
