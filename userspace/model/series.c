// SPDX-License-Identifier: GPL-2.0
#include "model/series.h"

#include "base/units.h"

/* Less is a matter of when each file was closed. */
#define LEAST_OVERLAP (50 * NS_PER_MS)

static uint64_t started(const struct model_recording *recording)
{
	return model_described_count(recording, "started");
}

static uint64_t part_of(const struct model_recording *recording)
{
	return model_described_count(recording, "part");
}

static bool has_offset(const struct model_recording *recording)
{
	return json_is_integer(
		json_object_get(recording->description, "offset"));
}

static uint64_t offset_of(const struct model_recording *recording)
{
	return model_described_count(recording, "offset");
}

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static uint64_t since(uint64_t earlier, uint64_t later)
{
	return later - MIN(earlier, later);
}

static const char *series_of(const struct model_recording *recording)
{
	return model_described(recording, "series");
}

static int in_order(const void *a, const void *b)
{
	const struct model_recording *x = *(void **)a, *y = *(void **)b;

	return strcmp(series_of(x), series_of(y))      ?:
		       compare(part_of(x), part_of(y)) ?:
		       compare(started(x), started(y));
}

static void delay(struct model_recording *recording, uint64_t by)
{
	struct prof_tally *tallies = (void *)recording->tallies->data;
	struct prof_note *notes = (void *)recording->notes->data;

	recording->begins = by;
	for (size_t i = 0; i < recording->tallies->len; i++) {
		tallies[i].since += by;
		tallies[i].time += by;
	}
	for (size_t i = 0; i < recording->notes->len; i++)
		notes[i].time += by;
}

static uint64_t ends(const struct model_recording *recording)
{
	return recording->begins + recording->duration;
}

/*
 * Where @part begins, which comes next after @before. The wall clock can step, so
 * it is used only for a stretch that no file accounts for.
 */
static uint64_t place(const struct model *model,
		      const struct model_recording *before,
		      const struct model_recording *part)
{
	uint64_t dated = before->begins + since(started(before), started(part));

	if (has_offset(before) && has_offset(part))
		return before->begins +
		       since(offset_of(before), offset_of(part));
	if (part_of(part) == part_of(before))
		return dated;
	if (part_of(part) == part_of(before) + 1 && before->end_reason)
		return ends(before);
	if (dated + LEAST_OVERLAP < ends(before))
		model_warn(
			model,
			"the clock was set back between %s and %s, so the time between them is unknown, and is taken as none",
			before->file, part->file);
	return MAX(dated, ends(before));
}

/* @parts are by series, and then in their order. */
static void line_up(const struct model *model, const GPtrArray *parts)
{
	const struct model_recording *first = NULL, *latest = NULL;
	bool warned = false;

	for (size_t i = 0; i < parts->len; i++) {
		struct model_recording *part = parts->pdata[i];

		if (!first || strcmp(series_of(first), series_of(part))) {
			first = latest = part;
			continue;
		}
		part->leader = first->leader;
		delay(part, place(model, parts->pdata[i - 1], part));
		if (!warned && part->begins + LEAST_OVERLAP < ends(latest)) {
			model_warn(
				model,
				"%s and %s overlap in time, so some samples count twice",
				latest->file, part->file);
			warned = true;
		}
		if (ends(part) > ends(latest))
			latest = part;
	}
}

void series_join(struct model *model)
{
	g_autoptr(GPtrArray) parts = g_ptr_array_new();

	for (size_t i = 0; i < model->recordings->len; i++) {
		struct model_recording *recording = model_recording(model, i);

		if (series_of(recording))
			g_ptr_array_add(parts, recording);
	}
	g_ptr_array_sort(parts, in_order);
	line_up(model, parts);
	for (size_t i = 0; parts->len > 1 && i < model->samples->len; i++) {
		struct model_sample *sample = model_sample(model, i);

		sample->time +=
			model_recording(model, sample->recording)->begins;
	}
}

static int by_clock(const void *a, const void *b)
{
	const struct model_recording *x = a, *y = b;

	return compare(x->leader, y->leader) ?: compare(x->begins, y->begins);
}

GArray *series_in_order(const struct model *model)
{
	GArray *sorted =
		g_array_new(false, false, sizeof(struct model_recording));

	g_array_append_vals(sorted, model->recordings->data,
			    model->recordings->len);
	g_array_sort(sorted, by_clock);
	return sorted;
}

bool series_is_all(const struct model *model)
{
	for (size_t i = 1; i < model->recordings->len; i++)
		if (model_recording(model, i)->leader !=
		    model_recording(model, 0)->leader)
			return false;
	return true;
}
