/* SPDX-License-Identifier: GPL-2.0 */
/* The samples that pass a filter, weighed, and the totals that all views share. */
#ifndef QUERY_SELECTION_H
#define QUERY_SELECTION_H

#include "query/path.h"

/* Views count @weight, never the sample's own, so an analysis may weigh picks anew. */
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
	bool *taken; /* by sample, in place of @picks; see selection_create_unlisted() */
	size_t count;
	struct path
		*path; /* with --critical-path; the picks are then its pieces */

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
	struct flawed truncated;
	struct flawed stackless;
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
/*
 * The same in a sixteenth of the memory, but it may have no @picks. Only for_each_pick()
 * can visit them, and each is then valid only until the next.
 */
struct selection *selection_create_unlisted(const struct model *model,
					    const struct filter *filter,
					    GError **error);
/*
 * The same filter with another @wall and, unless it is NULL, another @event. A critical
 * path has only time, so for that it fails.
 */
struct selection *selection_vary(const struct selection *like,
				 const char *event, bool wall, GError **error);
/* The same with waits. NULL if none were recorded, or the filter passes an arbitrary part. */
struct selection *selection_with_waits(const struct selection *like);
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

/* Picks have rising positions, which are their indices unless they are unlisted. */
static inline size_t selection_position(const struct selection *selection,
					const struct pick *pick)
{
	return selection->taken ?
		       pick->sample - model_sample(selection->model, 0) :
		       pick - selection->picks;
}

/* The first pick at @position or after it, or NULL. It may be made in @room. */
static inline struct pick *selection_from(const struct selection *selection,
					  size_t position, struct pick *room)
{
	const struct filter *filter = selection->filter;
	const struct model *model = selection->model;
	const struct model_sample *sample;

	if (!selection->taken)
		return position < selection->count ?
			       &selection->picks[position] :
			       NULL;
	while (position < model->samples->len && !selection->taken[position])
		position++;
	if (position == model->samples->len)
		return NULL;
	sample = model_sample(model, position);
	*room = (struct pick){ sample, filter_clip_sample(filter, sample) };
	return room;
}

#define for_each_pick_from(each, selection, position)                       \
	for (struct pick each##_room,                                       \
	     *each = selection_from(selection, position, &each##_room);     \
	     each;                                                          \
	     each = selection_from(selection,                               \
				   selection_position(selection, each) + 1, \
				   &each##_room))

#define for_each_pick(each, selection) for_each_pick_from(each, selection, 0)

/* Whether its event has @capability, one of MODEL_HAS_*. */
static inline bool selection_has(const struct selection *selection,
				 unsigned int capability)
{
	return selection->event->has & capability;
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * part / whole : 0;
}

#endif
