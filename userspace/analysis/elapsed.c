// SPDX-License-Identifier: GPL-2.0
#include "analysis/elapsed.h"

#include <sprof/ticks.h>

/* Samples that cover less of the duration than this are divided by themselves. */
#define COVERED_PERCENT 85

/* Without shared ticks, a sample may move by this many periods to avoid an overlap. */
#define DRIFT 8

/* A level is a tier, and within that a cause. */
enum tier {
	TIER_BUSY, /* running, or wanting to */
	TIER_HELD_UP, /* by a disk or a lock */
	TIER_OUTSIDE, /* waiting for something that was not recorded */
	TIER_TIMER, /* or for nothing that is known */
	TIER_INSIDE, /* waiting for another of the threads, which says why */
	TIER_IDLE,
	TIER_IDLE_INSIDE,
	TIERS,
};

/* Is added to all times, as an interval may begin a little before 0. */
#define MARGIN (1ULL << 32)

#define LEVELS (TIERS * ACTIVITY_CAUSES)

struct interval {
	uint64_t start;
	uint64_t end;
	unsigned int level;
};

static enum tier tier_of(const struct activity *activity,
			 const struct model_sample *sample)
{
	bool inside = wait_is_join(sample) ||
		      activity_thread(activity, sample->attr->waker)->picks;

	if (sample->state != PROF_STATE_BLOCKED)
		return TIER_BUSY;
	if (activity_thread(activity, sample->attr->thread)->idle)
		return inside ? TIER_IDLE_INSIDE : TIER_IDLE;
	if (activity_is_held_up(sample))
		return TIER_HELD_UP;
	if (inside)
		return TIER_INSIDE;
	if (sample->cause == PROF_CAUSE_SLEEP || wait_timed_out(sample))
		return TIER_TIMER;
	if (model_knows_waker(sample) || sample->cause == PROF_CAUSE_NETWORK)
		return TIER_OUTSIDE;
	return sample->kind ? TIER_INSIDE : TIER_TIMER;
}

unsigned int elapsed_level(const struct activity *activity,
			   const struct model_sample *sample)
{
	return tier_of(activity, sample) * ACTIVITY_CAUSES +
	       (sample->cause ? activity_cause_of(sample) : ACTIVITY_USER);
}

/* Rounds @time to the edge of its interval that keeps it on its side of the tick. */
static uint64_t snap(const struct model_ticks *ticks, unsigned int shift,
		     uint64_t time)
{
	uint64_t width = ticks->period << shift, n = time / width;

	return width * (n + (sprof_tick_time(ticks->seed, ticks->period, shift,
					     n) <= time));
}

/* A sample has the intervals of the waits' ticks that it covers, which may be none. */
static struct interval at_ticks(const struct model_recording *recording,
				const struct pick *pick, uint64_t end)
{
	const struct model_ticks *ticks = &recording->ticks;
	uint64_t offset = ticks->origin - recording->begins;
	uint64_t start;

	end += offset;
	if (pick->sample->state == PROF_STATE_RUNNING)
		end = snap(ticks, 0, end);
	else if (pick->sample->attr->span < pick->sample->weight)
		end = snap(ticks, ticks->shift, end);
	start = snap(ticks, ticks->shift, end - MIN(pick->weight, end));
	end = snap(ticks, ticks->shift, end);
	return (struct interval){ .start = start + MARGIN - offset,
				  .end = end + MARGIN - offset };
}

/* @cursor is where the last interval of the pick's thread ended. */
static struct interval interval_of(const struct selection *selection,
				   const struct pick *pick, uint64_t *cursor)
{
	const struct model_recording *recording = model_recording(
		selection->model, pick->sample->attr->recording);
	uint64_t end =
		MIN(pick->sample->time, selection->filter->until ?: UINT64_MAX);
	uint64_t start = end + MARGIN - MIN(pick->weight, end + MARGIN);

	if (recording->ticks.period)
		return at_ticks(recording, pick, end);
	if (*cursor > start &&
	    *cursor - start <= DRIFT * selection->event->period)
		start = *cursor;
	*cursor = start + pick->weight;
	return (struct interval){ .start = start, .end = *cursor };
}

/* By recording: what to add to its times so that separate runs follow one another. */
static uint64_t *lay_out(const struct model *model)
{
	uint64_t *bases = g_new0(uint64_t, model->recordings->len), next = 0;

	for_each_recording(recording, model)
		bases[recording->leader] =
			MAX(bases[recording->leader],
			    recording->begins + recording->duration);
	for (size_t i = 0; i < model->recordings->len; i++) {
		next += bases[i];
		bases[i] = next - bases[i];
	}
	return bases;
}

static int by_start(const void *a, const void *b)
{
	return smaller_first(((const struct interval *)a)->start,
			     ((const struct interval *)b)->start);
}

/* Extends the thread's last interval if it can. @last is that one's index plus 1. */
static void add_interval(GArray *intervals, uint32_t *last, struct interval new)
{
	struct interval *old =
		*last ? &g_array_index(intervals, struct interval, *last - 1) :
			NULL;

	if (new.start >= new.end)
		return;
	if (old && old->level == new.level && old->end == new.start)
		old->end = new.end;
	else
		*last = g_array_append_val(intervals, new)->len;
}

static GArray *list_intervals(const struct activity *activity)
{
	const struct selection *selection = activity->selection;
	const struct model *model = selection->model;
	g_autofree uint64_t *cursors = g_new0(uint64_t, model->threads->len);
	g_autofree uint32_t *lasts = g_new0(uint32_t, model->threads->len);
	g_autofree uint64_t *bases = lay_out(model);
	GArray *intervals = array_of(struct interval);

	for_each_pick(pick, selection) {
		const struct model_sample *sample = pick->sample;
		struct interval interval = interval_of(
			selection, pick,
			&cursors[model_thread(model, sample->attr->thread)
					 ->identity]);
		uint64_t base =
			bases[model_recording(model, sample->attr->recording)
				      ->leader];

		interval.start += base;
		interval.end += base;
		interval.level = elapsed_level(activity, sample);
		add_interval(intervals, &lasts[sample->attr->thread], interval);
	}
	g_array_sort(intervals, by_start);
	return intervals;
}

/* By level: the length of the union of the intervals of that level and those below. */
static void measure(const GArray *intervals, uint64_t covered[LEVELS])
{
	uint64_t reach[LEVELS] = {};

	for_each_item(const struct interval, interval, intervals) {
		for (unsigned int level = interval->level;
		     level < LEVELS && reach[level] < interval->end; level++) {
			covered[level] += interval->end -
					  MAX(interval->start, reach[level]);
			reach[level] = interval->end;
		}
	}
}

void elapsed_divide(struct elapsed *elapsed, const struct activity *activity)
{
	g_autoptr(GArray) intervals = list_intervals(activity);
	uint64_t covered[LEVELS] = {}, most[ACTIVITY_CAUSES] = {}, below = 0;
	uint64_t duration = activity->selection->duration;

	*elapsed = (struct elapsed){};
	measure(intervals, covered);
	for (unsigned int level = 0; level < LEVELS; level++) {
		unsigned int cause = level % ACTIVITY_CAUSES;
		struct elapsed_part *part = &elapsed->parts[cause];
		uint64_t time = covered[level] - below;

		part->cause = cause;
		part->time += time;
		if (time > most[cause]) {
			most[cause] = time;
			part->level = level;
		}
		below = covered[level];
	}
	g_qsort_with_data(elapsed->parts, ACTIVITY_CAUSES,
			  sizeof(*elapsed->parts), heavier_item,
			  (void *)offsetof(struct elapsed_part, time));
	elapsed->partial = percent_of(below, duration) < COVERED_PERCENT;
	elapsed->total = elapsed->partial ? below : MAX(below, duration);
}

uint64_t elapsed_own_time(const struct activity *activity,
			  const struct activity_process *process)
{
	uint64_t time = 0;

	for_each_pointer(const struct activity_thread, thread, process->active)
		for_each_pointer(const struct pick, pick, thread->picks)
			if (tier_of(activity, pick->sample) < TIER_INSIDE)
				time += pick->weight;
	return time;
}

double elapsed_waited_percent(const struct elapsed *elapsed)
{
	uint64_t waited = 0;

	for (int i = 0; i < ACTIVITY_CAUSES; i++)
		if (elapsed->parts[i].cause != ACTIVITY_USER)
			waited += elapsed->parts[i].time;
	return percent_of(waited, elapsed->total);
}
