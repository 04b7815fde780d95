// SPDX-License-Identifier: GPL-2.0
/*
 * Whole samples, drawn at random by weight: what is on a third of them takes
 * about a third of the time. For that to hold, one may be drawn again.
 */
#include <inttypes.h>

#include "model/blame.h"
#include "view/output.h"
#include "view/place.h"
#include "view/summary.h"

#define MAX_DRAWS 10000

static guint64 draws = 10, seed;
static bool seeded;

/* The first pick whose running sum in @ends is above @point. */
static size_t pick_at(const uint64_t *ends, size_t count, uint64_t point)
{
	size_t low = 0, high = count - 1;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ends[middle] > point)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* Of const struct model_sample. */
static GPtrArray *draw(const struct selection *selection)
{
	g_autofree uint64_t *ends = g_new(uint64_t, selection->count);
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
	GPtrArray *samples = g_ptr_array_new();
	uint64_t sum = 0;

	for (size_t i = 0; i < selection->count; i++)
		ends[i] = sum += selection->picks[i].weight;
	while (selection->count && samples->len < draws) {
		uint64_t bits = (uint64_t)g_rand_int(dice) << 32, point;

		bits |= g_rand_int(dice);
		point = (unsigned __int128)bits * sum >> 64;
		g_ptr_array_add(
			samples,
			(void *)selection
				->picks[pick_at(ends, selection->count, point)]
				.sample);
	}
	return samples;
}

static char *ending(const struct model *model, const struct model_sample *wait)
{
	const struct model_thread *waker = model_thread(model, wait->waker);

	switch (blame_waker_kind(wait)) {
	case BLAME_THREAD:
		return g_strdup_printf("woken by %s (TID %u)", waker->name,
				       waker->tid);
	case BLAME_INTERRUPT:
		return g_strdup("woken by an interrupt");
	default:
		return g_strdup("not woken");
	}
}

static void print_state(const struct request *request,
			const struct model_sample *sample)
{
	const char *cause = activity_cause_name(activity_cause_of(sample));
	g_autofree char *end = ending(request->model, sample);
	g_autofree char *span = output_duration(sample->span);

	if (sample->state == PROF_STATE_RUNNING)
		output_field(request, "State", "running on CPU %u, in %s mode",
			     sample->cpu, cause);
	else if (sample->state == PROF_STATE_RUNNABLE)
		output_field(request, "State", "waiting for a CPU for %s",
			     span);
	else
		output_field(request, "State", "blocked (%s) for %s, %s", cause,
			     span, end);
}

static void print_sample(const struct request *request,
			 struct listings *listings,
			 const struct model_sample *sample)
{
	static const struct table_column columns[] = {
		{ .title = "" },
		{ .title = "", .share = 4 },
		{ .title = "", .share = 3 },
		{ .title = "", .share = 3, .prose = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	const struct model *model = request->model;

	print_state(request, sample);
	for (uint32_t at = sample->stack; at;
	     at = model_stack(model, at)->parent) {
		uint32_t frame = model_stack(model, at)->frame;
		uint32_t line = source_line_of(model, frame);
		uint32_t function = model_leaf(model, at);

		table_add(table, " ");
		table_add(table, "%s",
			  model_is_inlined(model, function) ?
				  model_function_name(model, function) :
				  source_frame_name(model, frame));
		place_add_label(table, model, line,
				model_object_name(model, function));
		place_add_text(table, model, listings, line);
	}
	table_print(table, request->out, request->width);
	table_destroy(table);
}

static void print_text(const struct request *request, const GPtrArray *samples)
{
	struct listings *listings =
		listings_create(request->model, request->sources);

	summary_print(request);
	output_field(request, "Drawn",
		     "%u at random, by weight; --seed %" PRIu64
		     " draws them again",
		     samples->len, seed);
	for (size_t i = 0; i < samples->len; i++) {
		const struct model_sample *sample = samples->pdata[i];
		const struct model_thread *thread =
			model_thread(request->model, sample->thread);

		fputc('\n', request->out);
		output_field(request, "Sample",
			     "%zu, at %.3f s, in %s (TID %u) of %s (PID %u)%s",
			     i + 1, output_seconds(sample->time), thread->name,
			     thread->tid, thread->process, thread->pid,
			     model_on_host(request->model, thread->host));
		print_sample(request, listings, sample);
	}
	listings_destroy(listings);
}

static json_t *frames_json(const struct model *model, uint32_t stack)
{
	json_t *frames = json_array();

	for (; stack; stack = model_stack(model, stack)->parent) {
		uint32_t number = model_stack(model, stack)->frame;
		uint32_t function = model_leaf(model, stack);
		json_t *frame = place_json(model,
					   source_frame_name(model, number),
					   model_object_name(model, function),
					   source_line_of(model, number));

		json_object_update_new(
			frame,
			json_pack("{s:b, s:b}", "kernel",
				  model_in_kernel(model, function), "inlined",
				  model_is_inlined(model, function)));
		json_array_append_new(frames, frame);
	}
	return frames;
}

static json_t *sample_json(const struct model *model,
			   const struct model_sample *sample)
{
	json_t *json = model_thread_json(model_thread(model, sample->thread));

	output_set_count(json, "weight", sample->weight);
	json_object_update_new(
		json,
		json_pack("{s:f, s:f, s:i, s:s, s:s, s:o?, s:o}", "time",
			  output_seconds(sample->time), "span",
			  output_seconds(sample->span), "cpu", sample->cpu,
			  "state", model_state_name(sample->state), "cause",
			  activity_cause_name(activity_cause_of(sample)),
			  "waker",
			  sample->state == PROF_STATE_BLOCKED ?
				  model_waker_json(model, sample) :
				  NULL,
			  "frames", frames_json(model, sample->stack)));
	return json;
}

static void print_json(const struct request *request, const GPtrArray *samples)
{
	json_t *stacks = json_array(), *json;

	for (size_t i = 0; i < samples->len; i++)
		json_array_append_new(stacks, sample_json(request->model,
							  samples->pdata[i]));
	json = summary_json(request->selection);
	output_set_count(json, "seed", seed);
	json_object_set_new(json, "stacks", stacks);
	output_json(request, json);
}

static bool run(const struct request *request, GError **error)
{
	g_autoptr(GPtrArray) samples = NULL;

	if (!seeded)
		seed = g_random_int();
	samples = draw(request->selection);
	if (request->json)
		print_json(request, samples);
	else
		print_text(request, samples);
	return true;
}

static gboolean parse_number(const char *option, const char *value, void *data,
			     GError **error)
{
	return g_ascii_string_to_unsigned(value, 10, 1, MAX_DRAWS, &draws,
					  NULL) ||
	       fail(error,
		    "%s takes a number from 1 to %d; 'export' gives all samples",
		    option, MAX_DRAWS);
}

static gboolean parse_seed(const char *option, const char *value, void *data,
			   GError **error)
{
	seeded = true;
	return g_ascii_string_to_unsigned(value, 10, 0, UINT32_MAX, &seed,
					  NULL) ||
	       fail(error, "%s takes a number from 0 to %u", option,
		    UINT32_MAX);
}

static const GOptionEntry options[] = {
	{ "number", 'n', PARSED_BY(parse_number), "Draw this many (default 10)",
	  "N" },
	{ "seed", 0, PARSED_BY(parse_seed), "Draw the same ones every time",
	  "SEED" },
	{}
};

const struct view stacks_view = {
	.name = "stacks",
	.summary = "samples drawn at random, in full, with lines and state",
	.examples =
		"  sprofalyze stacks -n 20 --wall    as if paused 20 times in a debugger\n"
		"  sprofalyze stacks --focus malloc  who allocates\n",
	.takes = VIEW_JSON | VIEW_INLINE,
	.options = options,
	.run = run,
};
