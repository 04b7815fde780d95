// SPDX-License-Identifier: GPL-2.0
#include "query/timeline.h"

#include <sprof/ticks.h>

#define MOST_DRAWN 64

struct entry {
	uint64_t time;
	const struct model_sample *sample;
};

#define entry_at(array, n) (&g_array_index(array, struct entry, n))

static void free_timeline(void *data)
{
	struct timeline *timeline = data;

	g_array_unref(timeline->waits);
	g_array_unref(timeline->points);
	g_array_unref(timeline->births);
	g_free(timeline);
}

struct timeline *timeline_of(struct timelines *timelines, uint32_t leader,
			     uint32_t row)
{
	uint32_t number =
		pairs_intern(&timelines->numbers, leader,
			     model_thread(timelines->model, row)->identity);
	struct timeline *timeline;

	if (number <= timelines->all->len)
		return timelines->all->pdata[number - 1];

	timeline = g_new(struct timeline, 1);
	*timeline = (struct timeline){
		.leader = leader,
		.row = row,
		.from = UINT64_MAX,
		.waits = array_of(struct entry),
		.points = array_of(struct entry),
		.births = array_of(struct prof_birth),
	};
	g_ptr_array_add(timelines->all, timeline);
	return timeline;
}

static void extend(struct timeline *timeline, uint64_t from, uint64_t until)
{
	timeline->from = MIN(timeline->from, from);
	timeline->until = MAX(timeline->until, until);
}

static void add_sample(struct timelines *timelines,
		       const struct model_sample *sample)
{
	const struct model_recording *recording =
		model_recording(timelines->model, sample->attr->recording);
	struct timeline *timeline =
		timeline_of(timelines, recording->leader, sample->attr->thread);
	struct entry entry = { model_since(sample), sample };
	/* Such a wait stands for others, which are not in the file. */
	bool is_point = sample->state == PROF_STATE_RUNNING ||
			(!recording->ticks.period &&
			 sample->weight > sample->attr->span);

	if (!timeline->followed || sample->time >= timeline->until)
		timeline->row = sample->attr->thread;
	timeline->followed = true;
	if (is_point) {
		entry.time = sample->time;
		g_array_append_val(timeline->points, entry);
		entry.time -= MIN(entry.time, sample->weight);
	} else if (sample->attr->span) {
		g_array_append_val(timeline->waits, entry);
	}
	extend(timeline, entry.time, sample->time);
}

static void add_births(struct timelines *timelines,
		       const struct model_recording *recording)
{
	for_each_item(const struct prof_birth, birth, recording->births) {
		struct timeline *timeline = timeline_of(
			timelines, recording->leader, birth->thread);

		g_array_append_vals(timeline->births, birth, 1);
		timeline->from = timeline->births->len == 1 ?
					 birth->time :
					 MIN(timeline->from, birth->time);
		timeline->followed = true;
		timeline_of(timelines, recording->leader, birth->creator)
			->followed = true;
	}
}

void timelines_init(struct timelines *timelines, const struct model *model,
		    unsigned int event)
{
	timelines->model = model;
	timelines->all = g_ptr_array_new_with_free_func(free_timeline);
	pairs_init(&timelines->numbers);
	for_each_sample(sample, model)
		if (sample->attr->event == event)
			add_sample(timelines, sample);
	for_each_recording(recording, model)
		add_births(timelines, recording);
}

void timelines_deinit(struct timelines *timelines)
{
	g_ptr_array_unref(timelines->all);
	pairs_deinit(&timelines->numbers);
}

/* How many of @array, one of @timeline's, are at or before @time. Few threads are asked. */
static size_t rank(struct timeline *timeline, GArray *array, uint64_t time)
{
	if (!timeline->sorted) {
		sort_by_key(timeline->waits);
		sort_by_key(timeline->points);
		sort_by_key(timeline->births);
		timeline->sorted = true;
	}
	return array_rank(array, time);
}

const struct model_sample *timeline_wait(struct timeline *timeline,
					 uint64_t time)
{
	size_t count = rank(timeline, timeline->waits, time);
	const struct model_sample *wait =
		count ? entry_at(timeline->waits, count - 1)->sample : NULL;

	return wait && time < wait->time ? wait : NULL;
}

static size_t points_before(struct timeline *timeline, uint64_t time)
{
	size_t count = rank(timeline, timeline->points, time - !!time);

	return time ? count : 0;
}

const struct model_sample *timeline_sample(struct timeline *timeline,
					   uint64_t time, uint64_t delay)
{
	size_t next = points_before(timeline, time);
	const struct model_sample *sample;

	if (next == timeline->points->len)
		return NULL;
	/* A late tick weighs as much as all that it stands for. */
	sample = entry_at(timeline->points, next)->sample;
	return sample->time - time <= MAX(delay, sample->weight) ? sample :
								   NULL;
}

const struct model_sample *timeline_nearest(struct timeline *timeline,
					    uint64_t time, uint64_t reach)
{
	size_t next = points_before(timeline, time);
	const struct model_sample *nearest = NULL;

	for (size_t i = next - !!next; i <= next && i < timeline->points->len;
	     i++) {
		const struct entry *entry = entry_at(timeline->points, i);
		uint64_t distance =
			MAX(entry->time, time) - MIN(entry->time, time);

		if (distance <= reach) {
			reach = distance;
			nearest = entry->sample;
		}
	}
	return nearest;
}

const struct model_sample *timeline_draw(struct timeline *timeline,
					 uint64_t time, uint64_t reach)
{
	size_t first = points_before(timeline, time - MIN(time, reach));
	size_t end = rank(timeline, timeline->points, time + reach);
	const struct model_sample *drawn = NULL;
	double sum = 0;

	for (size_t i = first; i < MIN(end, first + MOST_DRAWN); i++) {
		const struct model_sample *sample =
			entry_at(timeline->points, i)->sample;

		sum += sample->weight;
		if (sprof_tick_hash(time, i) * sum < 0x1p32 * sample->weight)
			drawn = sample;
	}
	return drawn;
}

const struct prof_birth *timeline_birth(struct timeline *timeline,
					uint64_t time)
{
	size_t count = rank(timeline, timeline->births, time);

	return count ? &g_array_index(timeline->births, struct prof_birth,
				      count - 1) :
		       NULL;
}
