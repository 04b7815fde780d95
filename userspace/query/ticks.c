// SPDX-License-Identifier: GPL-2.0
#include "query/ticks.h"

#include <sprof/ticks.h>

#define LONGEST_TICK (1ULL << 62)

struct stretch {
	uint64_t from;
	uint64_t until;
};

/* A wait is tallied when it ends, and so may have begun @earlier than the tally did. */
static void add_stretch(GArray *stretches, const struct prof_tally *tally,
			uint64_t earlier)
{
	struct stretch stretch = { tally->since - MIN(tally->since, earlier),
				   tally->time };

	g_array_append_val(stretches, stretch);
}

/* Sorts them, and makes each end no sooner than those before it. */
static void settle(GArray *stretches)
{
	uint64_t until = 0;

	sort_by_key(stretches);
	for_each_item(struct stretch, stretch, stretches)
		until = stretch->until = MAX(until, stretch->until);
}

static bool overlaps(GArray *stretches, uint64_t from, uint64_t last)
{
	size_t count = array_rank(stretches, last);

	return count &&
	       g_array_index(stretches, struct stretch, count - 1).until > from;
}

static bool can_double(const struct model_ticks *clock, unsigned int shift)
{
	return shift < 62 && clock->period <= LONGEST_TICK >> (shift + 1);
}

/* @thinned is how often the clock has been doubled already, beyond the recording's. */
static void add_tally(struct ticks *ticks, const struct prof_tally *tally,
		      unsigned int thinned)
{
	const struct model_ticks *clock = &ticks->clock;

	if (tally->waits_lost || tally->lost)
		add_stretch(ticks->lossy, tally, tally->waits_lost_weight);
	for (unsigned int i = 0;
	     i + thinned < tally->wait_shift && i < TICKS_SHIFTS &&
	     can_double(clock, clock->shift + i);
	     i++) {
		if (i == ticks->nr_slowed)
			ticks->slowed[ticks->nr_slowed++] =
				array_of(struct stretch);
		add_stretch(ticks->slowed[i], tally,
			    clock->period << (clock->shift + i + 1));
	}
}

void ticks_init(struct ticks *ticks, const struct model *model,
		const struct model_recording *recording, unsigned int event,
		uint64_t least)
{
	struct model_ticks *clock = &ticks->clock;
	unsigned int thinned = 0;

	*ticks = (struct ticks){ .clock = recording->ticks,
				 .shared = recording->ticks.period,
				 .begins = recording->begins,
				 .lossy = array_of(struct stretch) };
	if (!ticks->shared)
		*clock = (struct model_ticks){
			.period = MIN(model_event(model, event)->period,
				      UINT32_MAX)
		};
	for (; clock->period << clock->shift < least &&
	       can_double(clock, clock->shift);
	     thinned++)
		clock->shift++;

	/* A wait at the end of this file is tallied in the next. */
	for_each_recording(part, model) {
		if (part->leader != recording->leader ||
		    part->begins < recording->begins ||
		    part->begins > recording->begins + recording->duration)
			continue;
		for_each_item(const struct prof_tally, tally, part->tallies)
			add_tally(ticks, tally, thinned);
	}
	settle(ticks->lossy);
	for (unsigned int i = 0; i < ticks->nr_slowed; i++)
		settle(ticks->slowed[i]);
}

void ticks_deinit(struct ticks *ticks)
{
	for (unsigned int i = 0; i < ticks->nr_slowed; i++)
		g_array_unref(ticks->slowed[i]);
	g_array_unref(ticks->lossy);
}

/*
 * The longest interval around @moment that back-off touched. Intervals nest, so every
 * moment in it gets the same answer. @elapsed is @moment on the ticks' clock.
 */
static unsigned int shift_at(const struct ticks *ticks, uint64_t moment,
			     uint64_t elapsed)
{
	const struct model_ticks *clock = &ticks->clock;
	unsigned int more = ticks->nr_slowed;

	for (; more; more--) {
		uint64_t length = clock->period << (clock->shift + more);
		uint64_t past = elapsed % length;

		if (overlaps(ticks->slowed[more - 1],
			     moment - MIN(moment, past),
			     moment + (length - past - 1)))
			break;
	}
	return clock->shift + more;
}

struct tick ticks_at(const struct ticks *ticks, uint64_t moment)
{
	const struct model_ticks *clock = &ticks->clock;
	uint64_t elapsed = moment - ticks->begins + clock->origin;
	unsigned int shift = shift_at(ticks, moment, elapsed);
	uint64_t length = clock->period << shift;
	uint64_t time = sprof_tick_time(clock->seed, clock->period, shift,
					elapsed / length);

	return (struct tick){
		.time = time < clock->origin ?
				UINT64_MAX :
				time - clock->origin + ticks->begins,
		.length = length,
		.left = length - elapsed % length,
	};
}

bool ticks_are_lossy(const struct ticks *ticks, uint64_t time)
{
	return overlaps(ticks->lossy, time, time);
}
