// SPDX-License-Identifier: GPL-2.0
/*
 * Whole samples, drawn at random by weight: what is on a third of them takes
 * about a third of the time. For that to hold, one may be drawn again.
 */
#include <inttypes.h>

#include "analysis/blame.h"
#include "base/sort.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/summary.h"

#define MAX_DRAWS 10000

static guint64 draws = 10, seed;
static bool seeded;

/* Of const struct model_sample. */
static GPtrArray *draw(const struct selection *selection)
{
	g_autofree uint64_t *ends = g_new0(uint64_t, selection->count);
	g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
	GPtrArray *samples = g_ptr_array_new();
	uint64_t sum = 0;

	for (size_t i = 0; i < selection->count; i++)
		ends[i] = sum += selection->picks[i].weight;
	while (selection->count && samples->len < draws) {
		uint64_t bits = (uint64_t)g_rand_int(dice) << 32, point;
		size_t index;

		bits |= g_rand_int(dice);
		point = (unsigned __int128)bits * sum >> 64;
		/* The first pick whose running sum is above the point. */
		index = sorted_rank(ends, selection->count, sizeof(*ends),
				    point);
		g_ptr_array_add(samples,
				(void *)selection->picks[index].sample);
	}
	return samples;
}

static char *ending(const struct model *model, const struct model_sample *wait)
{
	const struct model_thread *waker =
		model_thread(model, wait->attr->waker);

	switch (model_waker_of(wait)) {
	case MODEL_WAKER_THREAD:
		return g_strdup_printf("woken by %s (TID %u)", waker->name,
				       waker->tid);
	case MODEL_WAKER_INTERRUPT:
		return g_strdup(wait_timed_out(wait) ? "until a timeout" :
						       "woken by an interrupt");
	case MODEL_WAKER_UNKNOWN:
		return g_strdup("its waker is unknown");
	default:
		return g_strdup("not woken");
	}
}

static void print_state(const struct request *request,
			const struct model_sample *sample)
{
	const char *cause = activity_cause_name(activity_cause_of(sample));
	g_autofree char *end = ending(request->model, sample);
	g_autofree char *span = render_duration(sample->attr->span);

	if (sample->state == PROF_STATE_RUNNING &&
	    sample->attr->cpu == MODEL_NO_CPU)
		render_field(request, "State", "running in %s mode", cause);
	else if (sample->state == PROF_STATE_RUNNING)
		render_field(request, "State", "running on CPU %u, in %s mode",
			     sample->attr->cpu, cause);
	else if (sample->state == PROF_STATE_RUNNABLE)
		render_field(request, "State", "waiting for a CPU for %s",
			     span);
	else
		render_field(request, "State", "blocked (%s) for %s, %s", cause,
			     span, end);
}

static void print_sample(const struct request *request,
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
		place_add_text(table, model, line);
	}
	table_finish(table, request);
}

static void print_text(const struct request *request, const GPtrArray *samples)
{
	summary_print(request);
	render_field(request, "Drawn",
		     "%u at random, by weight; --seed %" PRIu64
		     " draws them again",
		     samples->len, seed);
	for (size_t i = 0; i < samples->len; i++) {
		const struct model_sample *sample = samples->pdata[i];
		const struct model_thread *thread =
			model_thread(request->model, sample->attr->thread);

		fputc('\n', request->out);
		render_field(request, "Sample",
			     "%zu, at %.3f s, in %s (TID %u) of %s (PID %u)%s",
			     i + 1, render_seconds(sample->time), thread->name,
			     thread->tid, thread->process, thread->pid,
			     model_on_host(request->model, thread->host));
		print_sample(request, sample);
	}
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

		json_extend(frame, "{s:b, s:b}", "kernel",
			    model_in_kernel(model, function), "inlined",
			    model_is_inlined(model, function));
		json_array_append_new(frames, frame);
	}
	return frames;
}

static json_t *sample_json(const struct model *model,
			   const struct model_sample *sample)
{
	json_t *json =
		model_thread_json(model_thread(model, sample->attr->thread));

	render_set_count(json, "weight", sample->weight);
	json_extend(
		json, "{s:f, s:f, s:o, s:s, s:s, s:o?, s:o}", "time",
		render_seconds(sample->time), "span",
		render_seconds(sample->attr->span), "cpu",
		model_cpu_json(sample), "state",
		model_state_name(sample->state), "cause",
		activity_cause_name(activity_coarse(activity_cause_of(sample))),
		"waker",
		sample->state == PROF_STATE_BLOCKED ?
			model_waker_json(model, sample) :
			NULL,
		"frames", frames_json(model, sample->stack));
	return json;
}

static void print_json(const struct request *request, const GPtrArray *samples)
{
	json_t *stacks = json_array(), *json;

	for (size_t i = 0; i < samples->len; i++)
		json_array_append_new(stacks, sample_json(request->model,
							  samples->pdata[i]));
	json = summary_json(request->selection);
	render_set_count(json, "seed", seed);
	json_object_set_new(json, "stacks", stacks);
	render_json(request, json);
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
		"  sprofalyze stacks --focus malloc  who spends time in malloc\n",
	.takes = VIEW_JSON | VIEW_INLINE,
	.options = options,
	.run = run,
};
