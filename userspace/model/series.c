// SPDX-License-Identifier: GPL-2.0
#include "model/series.h"

#include "base/units.h"

/* Less is a matter of when each file was closed. */
#define LEAST_OVERLAP (50 * NS_PER_MS)

static uint64_t started(const struct model_recording *recording)
{
	return model_described_count(recording, "started");
}

static const char *series_of(const struct model_recording *recording)
{
	return model_described(recording, "series");
}

static int in_order(const void *a, const void *b)
{
	const struct model_recording *x = *(void **)a, *y = *(void **)b;

	return strcmp(series_of(x), series_of(y)) ?:
		       (started(x) > started(y)) - (started(x) < started(y));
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

/* @parts are by series, and then by time. */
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
		delay(part, started(part) - started(first));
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

		if (series_of(recording) && started(recording))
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

bool series_is_all(const struct model *model)
{
	for (size_t i = 1; i < model->recordings->len; i++)
		if (model_recording(model, i)->leader !=
		    model_recording(model, 0)->leader)
			return false;
	return true;
}
