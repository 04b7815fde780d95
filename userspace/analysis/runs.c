// SPDX-License-Identifier: GPL-2.0
#include "analysis/runs.h"

/* Over all tasks, as a filter changes neither the rate nor what was lost. */
struct sums {
	double variance_units;
	uint64_t samples;
	uint64_t kept;
	uint64_t lost;
};

/*
 * A late tick is a single observation, however much it weighs. A long wait is
 * measured and not sampled, so its error is at most that of the ticks that it
 * spans. The critical path is observed once a tick.
 */
double runs_variance_unit(const struct selection *selection,
			  const struct model_sample *sample)
{
	if (selection->path)
		return selection->path->period;
	if (sample->attr->span < sample->weight)
		return sample->weight;
	return MIN(sample->weight, selection->event->period);
}

/* A file may hold several recordings, or none from the chosen hosts. */
static void number_recordings(struct runs *runs, const struct model *model,
			      size_t before)
{
	runs->of_recording = g_new0(uint32_t, model->recordings->len);
	for (size_t i = 0; i < model->recordings->len; i++) {
		uint32_t input = model_recording(model, i)->input;

		if (!i || input != model_recording(model, i - 1)->input) {
			runs->per_side[input >= before]++;
			runs->count++;
		}
		runs->of_recording[i] = runs->count - 1;
	}
}

static bool is_counted(const struct selection *selection, uint32_t event)
{
	return model_event(selection->model, event) == selection->event;
}

static void add_recording(struct run *run, struct sums *sums,
			  const struct selection *selection,
			  const struct model_recording *recording)
{
	const struct filter *filter = selection->filter;

	run->file = recording->file;
	run->host = recording->host;
	run->complete &= model_is_complete(recording);
	run->command = recording->of_command;
	run->duration += filter_duration(filter, recording);
	for_each_item(const struct prof_tally, tally, recording->tallies) {
		uint64_t lost = tally->lost_weight +
				(filter->wall ? tally->waits_lost_weight : 0);

		if (is_counted(selection, tally->event))
			sums->lost += filter_clip(filter, lost, tally->since,
						  tally->time);
	}
}

static void add_sample(struct sums *sums, const struct selection *selection,
		       const struct model_sample *sample)
{
	if (!is_counted(selection, sample->attr->event) ||
	    (sample->state != PROF_STATE_RUNNING && !selection->filter->wall))
		return;

	sums->variance_units += runs_variance_unit(selection, sample);
	sums->samples++;
	sums->kept += filter_clip(selection->filter, sample->weight,
				  model_since(sample), sample->time);
}

void runs_init(struct runs *runs, const struct selection *selection,
	       size_t before)
{
	g_autofree struct sums *sums = NULL;
	const struct model *model = selection->model;
	struct run *all;
	const uint32_t *index;

	*runs = (struct runs){};
	number_recordings(runs, model, before);
	sums = g_new0(struct sums, runs->count);
	all = runs->all = g_new0(struct run, runs->count);
	index = runs->of_recording;
	for (size_t i = 0; i < runs->count; i++)
		all[i] = (struct run){ .side = i >= runs->per_side[SIDE_BEFORE],
				       .complete = true };
	for (size_t i = 0; i < model->recordings->len; i++)
		add_recording(&all[index[i]], &sums[index[i]], selection,
			      model_recording(model, i));
	for (size_t i = 0; i < model->samples->len; i++)
		add_sample(
			&sums[index[model_sample(model, i)->attr->recording]],
			selection, model_sample(model, i));
	for_each_pick(pick, selection) {
		all[index[pick->sample->attr->recording]].picks++;
		all[index[pick->sample->attr->recording]].weight +=
			pick->weight;
	}
	for (size_t i = 0; i < runs->count; i++) {
		all[i].variance_unit =
			sums[i].variance_units ?
				sums[i].variance_units / sums[i].samples :
				selection->event->period;
		all[i].lost_percent =
			percent_of(sums[i].lost, sums[i].lost + sums[i].kept);
	}
}

void runs_deinit(struct runs *runs)
{
	g_free(runs->of_recording);
	g_free(runs->all);
}
