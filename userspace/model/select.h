/* SPDX-License-Identifier: GPL-2.0 */
/* The samples that pass a filter, weighed, and the totals that all views share. */
#ifndef MODEL_SELECT_H
#define MODEL_SELECT_H

#include "model/filter.h"

struct pick {
	const struct model_sample *sample;
	uint64_t weight; /* the sample's, clipped to the time range */
};

struct flawed {
	uint64_t count;
	uint64_t weight;
};

struct selection {
	const struct model *model;
	const struct filter *filter; /* with times in place of marks */
	const struct model_event *event;
	struct pick *picks; /* in the model's order */
	size_t count;

	uint64_t weight; /* of all picks: the 100% of every view */
	uint64_t user_weight; /* these four make up @weight */
	uint64_t kernel_weight;
	uint64_t guest_weight;
	uint64_t wait_weight;
	uint64_t irqs_off_weight;

	/* Counts of picks. */
	uint64_t waits;
	uint64_t ends[MODEL_END_LIMIT];

	/* The picks that are not all that they should be. */
	struct flawed truncated; /* the ends after PROF_END_NONE */
	struct flawed kernel_cut;
	struct flawed unnamed;
	struct flawed guessed_frame; /* a caller was found by frame pointer */
	struct flawed stale_maps; /* named from mappings of another moment */
	struct flawed guessed; /* either of those two */

	uint64_t waits_left_out; /* that counting wall-clock time would pick */

	/* Summed over the filter's CPUs and times, but over all tasks. */
	struct prof_tally tally;
	uint64_t kept_weight; /* of the samples that it does not count as lost */
	uint64_t waits_kept_weight;
	bool knows_idle; /* the picks, the lost and the idle are all there was */
	uint64_t duration; /* summed over recordings */

	struct filter resolved; /* what @filter points to */
};

/* @model and @filter must outlive it. Several may share a model. */
struct selection *selection_create(const struct model *model,
				   const struct filter *filter, GError **error);
void selection_destroy(struct selection *selection);

/* Adds the counts of @tally that fall in @filter's time range to @sum. */
void selection_add_tally(struct prof_tally *sum, const struct filter *filter,
			 const struct prof_tally *tally);

/* By frame: whether it is on a pick's stack. The caller frees it. */
bool *selection_frames(const struct selection *selection);

/*
 * @weight in samples at the nominal rate, rounded, but never to nothing. A probe's
 * hits stay as they are.
 */
uint64_t selection_samples(const struct selection *selection, uint64_t weight);

static inline bool selection_is_timed(const struct selection *selection)
{
	return !strcmp(selection->event->unit, "ns");
}

/* Compares weights for a sort. */
static inline int heavier_first(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

#endif
