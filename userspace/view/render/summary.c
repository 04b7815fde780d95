// SPDX-License-Identifier: GPL-2.0
#include "view/render/summary.h"

#include <inttypes.h>

#include "analysis/runtimes.h"
#include "base/units.h"
#include "source/missing.h"
#include "view/render/render.h"

struct part {
	const char *name;
	uint64_t weight;
	bool shown;
};

#define NR_PARTS 6
#define HOSTS_NAMED 4U

/*
 * Lost samples were not idle, so leaving them out would inflate the idle share.
 * Returns the sum of the parts that are shown.
 */
static uint64_t split(const struct selection *selection,
		      struct part parts[NR_PARTS])
{
	const struct prof_tally *tally = &selection->tally;
	bool idle = selection->knows_idle;
	uint64_t sum = 0;

	parts[0] = (struct part){ "user", selection->user_weight, true };
	parts[1] = (struct part){ "kernel", selection->kernel_weight, true };
	parts[2] = (struct part){ "guest", selection->guest_weight,
				  selection->guest_weight };
	parts[3] = (struct part){ "waiting", selection->wait_weight,
				  selection->filter->wall };
	parts[4] = (struct part){ "lost", tally->lost_weight,
				  idle && tally->lost };
	parts[5] = (struct part){ "idle", tally->idle_weight, idle };
	for (int i = 0; i < NR_PARTS; i++)
		sum += parts[i].shown ? parts[i].weight : 0;
	return sum;
}

static char *spell_rate(const struct model_event *event)
{
	if (!event->timed)
		return g_strdup_printf("one in %" PRIu64, event->period);
	return g_strdup_printf("at %s%.0f Hz", event->uneven ? "up to " : "",
			       (double)NS_PER_S / event->period);
}

static void print_amount(const struct request *request)
{
	const struct selection *selection = request->selection;
	const struct model_event *event = selection->event;
	g_autofree char *rate = spell_rate(event);

	render_field(request, "Samples", "%zu%s in %.2f s, by %s (%s) %s",
		     selection->count,
		     filter_narrows(selection->filter) ? " selected" : "",
		     render_seconds(selection->duration), event->name,
		     event->source, rate);
}

/* NULL if there is nothing to split. The caller frees it. */
static char *spell_split(const struct selection *selection, int decimals)
{
	struct part parts[NR_PARTS];
	uint64_t sum = split(selection, parts);
	GString *text;

	if (!sum || selection->event->probe)
		return NULL;
	text = g_string_new(NULL);
	for (int i = 0; i < NR_PARTS; i++)
		if (parts[i].shown)
			g_string_append_printf(text, "%s%.*f%% %s",
					       i ? ", " : "", decimals,
					       percent_of(parts[i].weight, sum),
					       parts[i].name);
	return g_string_free(text, false);
}

/* It counts samples at the nominal rate, as the tables below it do. */
static void print_amount_briefly(const struct request *request)
{
	const struct selection *selection = request->selection;
	const struct model_event *event = selection->event;
	g_autofree char *parts = spell_split(selection, 0);
	g_autofree char *rate = spell_rate(event);
	g_autofree char *by = NULL;

	if (strcmp(event->name, "timer") ||
	    selection_has(selection, MODEL_HAS_IRQS_OFF))
		by = g_strdup_printf(", by %s (%s)", event->name,
				     event->source);
	render_field(request, "Samples", "%" PRIu64 "%s in %.2f s%s %s%s%s",
		     selection_samples(selection, selection->weight),
		     filter_narrows(selection->filter) ? " selected" : "",
		     render_seconds(selection->duration), by ?: "", rate,
		     parts ? ": " : "", parts ?: "");
}

static void print_path(const struct request *request)
{
	const struct selection *selection = request->selection;
	g_autofree char *elapsed = render_duration(selection->path->elapsed);

	render_field(request, "Path",
		     "only the critical path counts: the %s of %s", elapsed,
		     path_start_text(selection));
}

void summary_print_split(const struct request *request)
{
	g_autofree char *text = spell_split(request->selection, 1);

	if (text)
		render_field(request, "Split", "%s", text);
}

bool summary_memory_was_ample(const struct model *model)
{
	for_each_recording(recording, model)
		if (json_integer_value(
			    json_object_get(recording->description, "memory")) <
		    (json_int_t)AMPLE_BUFFER)
			return false;
	return true;
}

/* Whether -c, and not -f, gave the event its rate. */
static bool has_fixed_period(const struct selection *selection)
{
	json_t *events = json_object_get(
		model_recording(selection->model, 0)->description, "events");
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event)
		if (!g_strcmp0(json_string_value(json_object_get(event, "name")),
			       selection->event->name) &&
		    json_object_get(event, "frequency"))
			return false;
	return !selection->event->timed;
}

static const char *remedy_for_loss(const struct selection *selection)
{
	return model_format(selection->model, "record with %s%s",
			    summary_memory_was_ample(selection->model) ?
				    "" :
				    "more memory (-m) or ",
			    has_fixed_period(selection) ?
				    "a longer period (-c)" :
				    "a lower rate (-f)");
}

static const char *why_unsampled(const struct model_event *event)
{
	if (!event->timed)
		return "counted at no known place, as the period changed";
	return strcmp(event->source, "nmi") ?
		       "run by threads after their last samples" :
		       "while one CPU alone was online, with none to send it an NMI";
}

static void print_probe_cautions(const struct request *request)
{
	const struct prof_tally *tally = &request->selection->tally;

	if (tally->lost)
		render_field(request, "Lost",
			     "%" PRIu64 " more hits, in %" PRIu64
			     " samples; %s",
			     tally->lost_weight, tally->lost,
			     remedy_for_loss(request->selection));
	if (tally->unsampled)
		render_field(
			request, "Missing",
			"%" PRIu64
			" more hits, by any process, have no stack: they came inside sprof, another probe's handler or the idle loop",
			tally->unsampled);
	if (tally->slowed)
		render_field(
			request, "Thinned",
			"%" PRIu64
			" samples stand for more hits than was asked, as sampling took too much of a CPU",
			tally->slowed);
}

static void print_cautions(const struct request *request, bool full)
{
	const struct selection *selection = request->selection;

	if (selection->tally.lost)
		render_field(request, "Lost",
			     "%" PRIu64 " of %" PRIu64 " samples; %s",
			     selection->tally.lost, selection->tally.taken,
			     remedy_for_loss(selection));
	if (selection->filter->wall && selection->tally.waits_lost)
		render_field(request, "Lost",
			     "%" PRIu64 " of %" PRIu64
			     " waits, worth %.2f s; %s",
			     selection->tally.waits_lost,
			     selection->tally.waits_taken,
			     render_seconds(selection->tally.waits_lost_weight),
			     remedy_for_loss(selection));
	if (selection->tally.unsampled &&
	    (full || percent_of(selection->tally.unsampled,
				selection->weight) >= QUALITY_NOTED_PERCENT)) {
		g_autofree char *amount =
			amount_text(selection, selection->tally.unsampled);

		render_field(request, "Missing", "%s, %s", amount,
			     why_unsampled(selection->event));
	}
	if (full && selection->tally.slowed)
		render_field(
			request, "Back-off",
			"%" PRIu64
			" ticks came at a lower rate, as sampling took too much of a CPU",
			selection->tally.slowed);
}

/* Of all the recordings: "mixed" if they differ, and NULL for counts of calls. */
static const char *backend_of(const struct model *model)
{
	const char *all = NULL;

	for_each_recording(recording, model) {
		if (all && recording->backend &&
		    strcmp(all, recording->backend))
			return "mixed";
		all = all ?: recording->backend;
	}
	return all ? model_text(model, all) : NULL;
}

static const char *spell_backend(const struct model *model,
				 const struct model_recording *recording)
{
	const char *name = model_text(model, recording->backend);

	if (!strcmp(name, "perf"))
		name = "perf events";
	return recording->lacks ?
		       model_format(model, "%s, without %s", name,
				    model_text(model, recording->lacks)) :
		       name;
}

void summary_print_backend(const struct request *request)
{
	const struct model *model = request->selection->model;
	g_autoptr(GPtrArray) ways = g_ptr_array_new();
	g_autofree char *text = NULL;

	if (!strcmp(backend_of(model) ?: "module", "module"))
		return;
	for_each_recording(recording, model) {
		const char *way = recording->backend ?
					  spell_backend(model, recording) :
					  NULL;

		if (way && !g_ptr_array_find_with_equal_func(ways, way,
							     g_str_equal, NULL))
			g_ptr_array_add(ways, (char *)way);
	}
	g_ptr_array_add(ways, NULL);
	text = g_strjoinv("; ", (char **)ways->pdata);
	render_field(request, "Backend", "%s%s",
		     ways->len > 2 ? "these files differ: " : "", text);
}

/* The command has a line of its own, unbroken, so that it can be pasted. */
static void print_runtimes(const struct request *request)
{
	g_autoptr(GArray) all = runtimes_advise(request->selection);

	for_each_item(const struct runtime_advice, advice, all) {
		render_field(request, "JIT",
			     "%.0f%% is unnamed code that %s generated; %s",
			     advice->percent, advice->runtime, advice->remedy);
		if (advice->command)
			fprintf(request->out, "%*s%s\n", RENDER_INDENT, "",
				advice->command);
	}
}

static void print_quality(const struct request *request, bool full)
{
	if (!selection_has(request->selection, MODEL_HAS_SAMPLING))
		return;
	summary_print_backend(request);
	if (full || quality_is_poor(request->selection))
		quality_print(request);
	print_runtimes(request);
	if (request->selection->path)
		path_quality_print(request);
	if (request->selection->event->probe)
		print_probe_cautions(request);
	else
		print_cautions(request, full);
}

void summary_print_quality(const struct request *request)
{
	print_quality(request, false);
}

static void print_calls(const struct request *request)
{
	const struct selection *selection = request->selection;
	g_autofree char *count = amount_count(selection, selection->weight);
	bool timed = selection->event->timed;

	render_field(request, timed ? "Time" : "Calls", "%s%s, %s", count,
		     filter_narrows(selection->filter) ? " selected" : "",
		     timed ? "by call hooks, waits included" :
			     "counted by call hooks");
}

static void print_hits(const struct request *request, bool full)
{
	const struct selection *selection = request->selection;

	render_field(request, "Hits", "%" PRIu64 "%s in %.2f s, of %s",
		     selection->weight,
		     filter_narrows(selection->filter) ? " selected" : "",
		     render_seconds(selection->duration),
		     selection->event->name);
	if (selection->weight != selection->count)
		render_field(
			request, "Samples",
			"%zu, one in %.1f hits; tables estimate hits from them",
			selection->count,
			(double)selection->weight / selection->count);
	print_quality(request, full);
}

static void print_hosts(const struct request *request)
{
	g_autoptr(GArray) hosts = hosts_of(request->selection);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const char *text;

	for_each_item(struct host, host, hosts)
		g_ptr_array_add(names, (char *)host->name);
	text = model_list(request->model, names, HOSTS_NAMED);
	if (hosts->len > 1)
		render_field(request, "Hosts", "%s; their times are summed",
			     text);
	else if (request->filter.hosts)
		render_field(request, "Host", "%s", text);
}

static void print(const struct request *request, bool full)
{
	const struct selection *selection = request->selection;
	uint64_t nominal = selection_samples(selection, selection->weight);

	print_hosts(request);
	if (selection_has(selection, MODEL_HAS_CALL_COUNTS)) {
		print_calls(request);
		return;
	}
	if (selection->event->probe) {
		print_hits(request, full);
		return;
	}
	if (full)
		print_amount(request);
	else
		print_amount_briefly(request);
	if (selection->path)
		print_path(request);
	if (full)
		summary_print_split(request);
	if (selection_has(selection, MODEL_HAS_IRQS_OFF) &&
	    (selection->irqs_off_weight ||
	     strcmp(selection->event->source, "software")))
		render_field(request, "IRQs",
			     "%.1f%% of the samples had interrupts off",
			     percent_of(selection->irqs_off_weight,
					selection->weight));
	print_quality(request, full);
	if (full && nominal != selection->count)
		render_field(request, "Weights",
			     "the samples stand for %" PRIu64
			     " at that rate, and tables count those",
			     nominal);
}

void summary_print(const struct request *request)
{
	print(request, false);
}

void summary_print_full(const struct request *request)
{
	print(request, true);
}

static void add_counts(json_t *json, const struct selection *selection)
{
	const struct prof_tally *tally = &selection->tally;

	render_set_count(json, "samples", selection->count - selection->waits);
	render_set_count(json, "wait_samples",
			 selection->waits + selection->waits_left_out);
	render_set_count(json, "waits_taken", tally->waits_taken);
	render_set_count(json, "waits_lost", tally->waits_lost);
	render_set_count(json, "nominal_samples",
			 selection_samples(selection, selection->weight));
	render_set_count(json, "weight", selection->weight);
	render_set_count(json, "taken", tally->taken);
	render_set_count(json, "lost", tally->lost);
	render_set_count(json, "lost_weight", tally->lost_weight);
	render_set_count(json, "idle", tally->idle);
	render_set_count(json, "late", tally->late);
	render_set_count(json, "slowed", tally->slowed);
	render_set_count(json, "unsampled_weight", tally->unsampled);
	render_set_count(json, "throttled", tally->throttled);
	if (selection_has(selection, MODEL_HAS_IRQS_OFF))
		render_set_count(json, "irqs_off_weight",
				 selection->irqs_off_weight);
	render_set_count(json, "whole", selection->ends[PROF_END_WHOLE]);
	render_set_count(json, "no_user_stack", selection->ends[PROF_END_NONE]);
	render_set_count(json, "truncated", selection->truncated.count);
	render_set_count(json, "stackless", selection->stackless.count);
	render_set_count(json, "kernel_truncated", selection->kernel_cut.count);
	render_set_count(json, "unnamed", selection->unnamed.count);
	render_set_count(json, "guessed", selection->guessed.count);
	render_set_count(json, "guessed_frame", selection->guessed_frame.count);
	render_set_count(json, "stale_maps", selection->stale_maps.count);
	json_object_set_new(json, "truncated_by_reason",
			    render_ends_json(selection->ends));
}

static json_t *split_json(const struct selection *selection)
{
	struct part parts[NR_PARTS];
	uint64_t sum = split(selection, parts);
	json_t *json = json_object();

	for (int i = 0; i < NR_PARTS; i++)
		if (parts[i].shown &&
		    selection_has(selection, MODEL_HAS_KERNEL))
			json_object_set_new(
				json, parts[i].name,
				json_real(percent_of(parts[i].weight, sum)));
	return json;
}

/* So many samples of equal weight would have the same sampling error. */
static double effective_samples(const struct selection *selection)
{
	double sum = selection->weight, squares = 0;

	for_each_pick(pick, selection)
		squares += (double)pick->weight * pick->weight;
	return squares ? sum * sum / squares : 0;
}

json_t *summary_json(const struct selection *selection)
{
	const struct model_event *event = selection->event;
	const struct model *model = selection->model;
	json_t *json = json_object(), *list = json_array();
	g_autoptr(GArray) hosts = hosts_of(selection);
	bool complete = !model->empty_file;

	source_warn(selection);
	for_each_recording(recording, model)
		complete &= model_is_complete(recording);
	for_each_item(struct host, host, hosts)
		json_array_append_new(list, render_host_json(host));

	add_counts(json, selection);
	json_object_set_new(json, "quality_percent", quality_json(selection));
	json_object_set_new(json, "effective_samples",
			    !selection_has(selection, MODEL_HAS_SAMPLING) ?
				    json_null() :
				    json_real(effective_samples(selection)));
	json_extend(json, "{s:o, s:f, s:f, s:b, s:{s:s, s:s, s:s, s:I}, s:o}",
		    "split_percent", split_json(selection), "duration",
		    render_seconds(selection->duration), "sampling_cost",
		    render_seconds(selection->tally.cost), "complete", complete,
		    "event", "name", event->name, "source", event->source,
		    "unit", event->unit, "period", (json_int_t)event->period,
		    "warnings", model_warnings_json(model));
	json_extend(json, "{s:o, s:s?}", "hosts", list, "backend",
		    backend_of(model));
	if (selection->path)
		json_object_set_new(json, "critical_path",
				    path_quality_json(selection));
	return json;
}
