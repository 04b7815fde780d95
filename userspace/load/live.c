// SPDX-License-Identifier: GPL-2.0
#include "load/live.h"

#include "format/pairs.h"

/* The model's attributes do not last, so this has a copy. */
struct recent_sample {
	struct model_sample sample;
	struct sample_attr attr;
};

struct period {
	GArray *samples;
	GArray *tallies;
};

struct live {
	uint64_t window;
	const struct model *model;

	GArray *stacks; /* call paths, which the samples below refer to */
	struct pairs paths; /* numbers those, by parent and function */
	GArray *path_of; /* uint32_t, by the model's stack */
	struct pairs kinds; /* numbers the other fields that tell samples apart */
	struct pairs sums; /* numbers the samples of @all */
	struct pairs counters; /* and its tallies */
	struct attrs *attrs; /* of the samples of @all */
	struct period all;
	struct period recent; /* its samples are struct recent_sample */

	/* What live_select() lends. */
	GArray *few_stacks;
	GArray *few_samples;
	GArray *recordings;
	struct model shown;
	struct selection *selection;
};

struct live *live_create(uint64_t window)
{
	struct live *live = g_new(struct live, 1);

	*live = (struct live){
		.window = window,
		.path_of = array_of(uint32_t),
		.stacks = array_of(struct model_stack),
		.attrs = attrs_create(),
		.all = { array_of(struct model_sample),
			 array_of(struct prof_tally) },
		.recent = { array_of(struct recent_sample),
			    array_of(struct prof_tally) },
		.few_stacks = array_of(struct model_stack),
		.few_samples = array_of(struct model_sample),
		.recordings = array_of(struct model_recording),
	};
	g_array_set_size(live->path_of, 1);
	g_array_set_size(live->stacks, 1);
	g_array_set_size(live->recordings, 1);
	pairs_init(&live->paths);
	pairs_init(&live->kinds);
	pairs_init(&live->sums);
	pairs_init(&live->counters);
	return live;
}

void live_destroy(struct live *live)
{
	selection_destroy(live->selection);
	pairs_deinit(&live->paths);
	pairs_deinit(&live->kinds);
	pairs_deinit(&live->sums);
	pairs_deinit(&live->counters);
	attrs_destroy(live->attrs);
	g_array_unref(live->path_of);
	g_array_unref(live->stacks);
	g_array_unref(live->all.samples);
	g_array_unref(live->all.tallies);
	g_array_unref(live->recent.samples);
	g_array_unref(live->recent.tallies);
	g_array_unref(live->few_stacks);
	g_array_unref(live->few_samples);
	g_array_unref(live->recordings);
	g_free(live);
}

static uint32_t path_of(const struct live *live, uint32_t stack)
{
	return g_array_index(live->path_of, uint32_t, stack);
}

/* A path's frame is the first that was seen there in its function. */
static void add_paths(struct live *live)
{
	const struct model *model = live->model;

	for (uint32_t i = live->path_of->len; i < model->stacks->len; i++) {
		struct model_stack stack = *model_stack(model, i);
		uint32_t path;

		stack.parent = path_of(live, stack.parent);
		path = pairs_intern(&live->paths, stack.parent,
				    model_leaf(model, i));
		if (path == live->stacks->len)
			g_array_append_val(live->stacks, stack);
		g_array_append_val(live->path_of, path);
	}
}

static void sum_sample(struct live *live, struct model_sample sample)
{
	struct sample_attr attr = *sample.attr;
	uint32_t where = (uint32_t)attr.cpu << 16 | attr.event;
	uint32_t how = (uint32_t)sample.flags << 16 | sample.end << 8 |
		       sample.state;
	uint32_t kind = pairs_intern(&live->kinds,
				     pairs_intern(&live->kinds, where, how),
				     attr.thread);
	uint32_t index = pairs_intern(&live->sums, sample.stack, kind) - 1;
	GArray *sums = live->all.samples;

	if (index < sums->len) {
		g_array_index(sums, struct model_sample, index).weight +=
			sample.weight;
		return;
	}
	sample.time = attr.span = 0;
	sample.attr = attrs_share(live->attrs, &attr);
	g_array_append_val(sums, sample);
}

static void sum_tally(struct live *live, const struct prof_tally *tally)
{
	uint32_t index =
		pairs_intern(&live->counters, tally->cpu, tally->event) - 1;
	struct prof_tally first = { .cpu = tally->cpu, .event = tally->event };
	GArray *sums = live->all.tallies;

	if (index == sums->len)
		g_array_append_val(sums, first);
	selection_add_tally(&g_array_index(sums, struct prof_tally, index),
			    &(struct filter){}, tally);
}

static uint64_t window_start(const struct live *live)
{
	uint64_t duration = model_recording(live->model, 0)->duration;

	return duration - MIN(live->window, duration);
}

/* Rows are in no strict order of the time that is at @offset in each. */
static void drop_before(GArray *rows, size_t offset, uint64_t start)
{
	size_t size = g_array_get_element_size(rows), kept = 0;

	for (size_t i = 0; i < rows->len; i++) {
		const char *row = rows->data + i * size;

		if (G_STRUCT_MEMBER(uint64_t, row, offset) >= start)
			memmove(rows->data + kept++ * size, row, size);
	}
	g_array_set_size(rows, kept);
}

void live_absorb(struct live *live, struct model *model)
{
	GArray *tallies = model_recording(model, 0)->tallies;
	uint64_t start;

	live->model = model;
	start = window_start(live);
	add_paths(live);
	for (size_t i = 0; i < model->samples->len; i++) {
		struct model_sample sample = *model_sample(model, i);

		sample.stack = path_of(live, sample.stack);
		sum_sample(live, sample);
		if (sample.time >= start)
			g_array_append_vals(
				live->recent.samples,
				&(struct recent_sample){ sample, *sample.attr },
				1);
	}
	for (size_t i = 0; i < tallies->len; i++)
		sum_tally(live, &g_array_index(tallies, struct prof_tally, i));
	g_array_append_vals(live->recent.tallies, tallies->data, tallies->len);

	drop_before(live->recent.samples,
		    offsetof(struct recent_sample, sample.time), start);
	drop_before(live->recent.tallies, offsetof(struct prof_tally, time),
		    start);
	g_array_set_size(model->samples, 0);
	attrs_clear(model->attrs);
	g_array_set_size(tallies, 0);
}

/* @copies has the number in @few_stacks of each path that is there. */
static uint32_t copy_path(struct live *live, GHashTable *copies,
			  GArray *missing, uint32_t path)
{
	for_each_new_stack(at, live->stacks, path, missing,
			   number_of(copies, GUINT_TO_POINTER(at))) {
		struct model_stack stack =
			g_array_index(live->stacks, struct model_stack, at);

		stack.parent =
			number_of(copies, GUINT_TO_POINTER(stack.parent));
		intern_number(copies, GUINT_TO_POINTER(at),
			      live->few_stacks->len);
		g_array_append_val(live->few_stacks, stack);
	}
	return number_of(copies, GUINT_TO_POINTER(path));
}

/*
 * Copies only the recent stacks, as filters and call trees visit all of a model's.
 */
static void show_recent(struct live *live)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) missing = array_of(uint32_t);

	g_array_set_size(live->few_stacks, 1);
	g_array_set_size(live->few_samples, 0);
	for_each_item(const struct recent_sample, recent,
		      live->recent.samples) {
		struct model_sample sample = recent->sample;

		sample.attr = &recent->attr;
		sample.stack = copy_path(live, copies, missing, sample.stack);
		g_array_append_val(live->few_samples, sample);
	}
	live->shown.stacks = live->few_stacks;
	live->shown.samples = live->few_samples;
}

struct selection *live_select(struct live *live, const struct filter *filter,
			      bool all, GError **error)
{
	struct filter ranged = *filter;
	struct model_recording *recording;

	live->shown = *live->model;
	live->shown.recordings = live->recordings;
	recording = model_recording(&live->shown, 0);
	*recording = *model_recording(live->model, 0);
	recording->tallies = all ? live->all.tallies : live->recent.tallies;
	if (all) {
		live->shown.stacks = live->stacks;
		live->shown.samples = live->all.samples;
	} else {
		ranged.from = window_start(live);
		show_recent(live);
	}
	selection_destroy(live->selection);
	live->selection = selection_create(&live->shown, &ranged, error);
	return live->selection;
}
