// SPDX-License-Identifier: GPL-2.0
#include "analysis/parallelism.h"

/* A bin is wide enough for some samples of each busy CPU. */
#define BIN_PERIODS 8
#define MOST_BINS (1 << 20)

#define LITTLE_ELSE 0.5

/* Mean numbers of threads. While they are summed, each is the change from the last bin. */
struct bin {
	double running;
	double wanting; /* running or runnable */
	double on_path; /* likewise, at the end of the path */
};

struct parallelism {
	const struct model *model;
	uint64_t width;
	GArray **bins; /* by the leader of a series */
};

static GArray *bins_of(const struct parallelism *parallelism,
		       const struct model_sample *sample)
{
	return parallelism->bins[model_recording(parallelism->model,
						 sample->attr->recording)
					 ->leader];
}

/* From @time on, there are @change more threads. */
static void add_step(const struct parallelism *parallelism, GArray *bins,
		     uint64_t time, struct bin change)
{
	uint64_t width = parallelism->width, index = time / width;
	double later = (double)(time % width) / width;

	for (int i = 0; i < 2 && index + i < bins->len; i++) {
		struct bin *bin = array_slot(bins, index + i);

		bin->running += change.running * (i ? later : 1 - later);
		bin->wanting += change.wanting * (i ? later : 1 - later);
		bin->on_path += change.on_path * (i ? later : 1 - later);
	}
}

/* Spreads the weight of @sample over its time. */
static void add_sample(const struct parallelism *parallelism,
		       const struct model_sample *sample, bool on_path)
{
	uint64_t span = MIN(sample->attr->span ?: sample->weight, sample->time);
	double density = span ? (double)sample->weight / span : 0;
	GArray *bins = bins_of(parallelism, sample);
	struct bin threads = {};

	if (sample->state == PROF_STATE_BLOCKED)
		return;
	if (on_path)
		threads.on_path = density;
	else
		threads.wanting = density;
	if (sample->state == PROF_STATE_RUNNING)
		threads.running = threads.wanting;
	add_step(parallelism, bins, sample->time - span, threads);
	add_step(parallelism, bins, sample->time,
		 (struct bin){ -threads.running, -threads.wanting,
			       -threads.on_path });
}

static void make_bins(struct parallelism *parallelism, uint64_t period)
{
	const struct model *model = parallelism->model;
	g_autofree uint64_t *ends = g_new0(uint64_t, model->recordings->len);
	uint64_t least = 1;

	for_each_recording(recording, model)
		ends[recording->leader] =
			MAX(ends[recording->leader],
			    recording->begins + recording->duration);
	for (size_t i = 0; i < model->recordings->len; i++)
		least += ends[i] / MOST_BINS;
	parallelism->width = MAX(least, MIN(period, UINT32_MAX) * BIN_PERIODS);
	parallelism->bins = g_new(GArray *, model->recordings->len);
	for (size_t i = 0; i < model->recordings->len; i++)
		parallelism->bins[i] = g_array_set_size(
			array_of(struct bin), ends[i] / parallelism->width + 1);
}

static void add_up(GArray *bins)
{
	struct bin sum = {};

	for_each_item(struct bin, bin, bins) {
		sum.running += bin->running;
		sum.wanting += bin->wanting;
		sum.on_path += bin->on_path;
		*bin = sum;
	}
}

struct parallelism *parallelism_create(const struct selection *selection)
{
	struct parallelism *parallelism = g_new(struct parallelism, 1);
	const struct model *model = selection->model;

	parallelism->model = model;
	make_bins(parallelism, selection->event->period);
	for_each_sample(sample, model)
		if (model_event(model, sample->attr->event) == selection->event)
			add_sample(parallelism, sample, false);
	for_each_item(const struct path_piece, piece, selection->path->pieces)
		add_sample(parallelism, &piece->sample, true);
	for (size_t i = 0; i < model->recordings->len; i++)
		add_up(parallelism->bins[i]);
	return parallelism;
}

void parallelism_destroy(struct parallelism *parallelism)
{
	for (size_t i = 0; i < parallelism->model->recordings->len; i++)
		g_array_unref(parallelism->bins[i]);
	g_free(parallelism->bins);
	g_free(parallelism);
}

void parallelism_add(const struct parallelism *parallelism,
		     const struct pick *pick, struct overlap *sum)
{
	GArray *bins = bins_of(parallelism, pick->sample);
	uint64_t width = parallelism->width, until = pick->sample->time;

	for (uint64_t time = model_since(pick->sample); time < until;) {
		const struct bin *bin = array_slot(bins, time / width);
		uint64_t length = MIN(width - time % width, until - time);
		/* The paths of several starts may overlap. */
		double others = bin->wanting - MIN(bin->on_path, 1);

		sum->cpu_time += CLAMP(bin->running * length + 0.5, 0, 0x1p62);
		sum->alone += others < LITTLE_ELSE ? length : 0;
		time += length;
	}
}
