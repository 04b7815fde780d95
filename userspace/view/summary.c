// SPDX-License-Identifier: GPL-2.0
#include "view/summary.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/events.h"
#include "model/source.h"
#include "view/amount.h"
#include "view/output.h"
#include "view/quality.h"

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

static void print_amount(const struct request *request)
{
	const struct selection *selection = request->selection;
	const struct model_event *event = selection->event;
	g_autofree char *rate =
		selection_is_timed(selection) ?
			g_strdup_printf("at %s%.0f Hz",
					event->uneven ? "up to " : "",
					(double)NS_PER_S / event->period) :
			g_strdup_printf("one in %" PRIu64, event->period);

	output_field(request, "Samples", "%zu%s in %.2f s, by %s (%s) %s",
		     selection->count,
		     filter_narrows(selection->filter) ? " selected" : "",
		     (double)selection->duration / NS_PER_S, event->name,
		     event->source, rate);
}

void summary_print_split(const struct request *request)
{
	g_autoptr(GString) text = g_string_new(NULL);
	struct part parts[NR_PARTS];
	uint64_t sum = split(request->selection, parts);

	for (int i = 0; i < NR_PARTS; i++)
		if (parts[i].shown)
			g_string_append_printf(text, "%s%.1f%% %s",
					       i ? ", " : "",
					       percent_of(parts[i].weight, sum),
					       parts[i].name);
	if (sum && !request->selection->event->probe)
		output_field(request, "Split", "%s", text->str);
}

static void print_probe_cautions(const struct request *request)
{
	const struct prof_tally *tally = &request->selection->tally;

	if (tally->lost)
		output_field(
			request, "Lost",
			"%" PRIu64 " more hits, in %" PRIu64
			" samples; record with more memory (-m) or a longer period (-c)",
			tally->lost_weight, tally->lost);
	if (tally->unsampled)
		output_field(
			request, "Missing",
			"%" PRIu64
			" more hits, by any process, have no stack: they came inside sprof, another probe's handler or the idle loop",
			tally->unsampled);
	if (tally->slowed)
		output_field(
			request, "Thinned",
			"%" PRIu64
			" samples stand for more hits than was asked, as sampling took too much of a CPU",
			tally->slowed);
}

static void print_cautions(const struct request *request)
{
	const struct selection *selection = request->selection;

	if (selection->tally.lost)
		output_field(
			request, "Lost",
			"%" PRIu64 " of %" PRIu64
			" samples; record with more memory (-m) or a lower rate (-f)",
			selection->tally.lost, selection->tally.taken);
	if (selection->filter->wall && selection->tally.waits_lost)
		output_field(
			request, "Lost",
			"%" PRIu64 " of %" PRIu64
			" waits, worth %.2f s; record with more memory (-m)",
			selection->tally.waits_lost,
			selection->tally.waits_taken,
			(double)selection->tally.waits_lost_weight / NS_PER_S);
	if (selection->tally.unsampled) {
		g_autofree char *amount =
			amount_text(selection, selection->tally.unsampled);

		output_field(
			request, "Missing", "%s, %s", amount,
			selection_is_timed(selection) ?
				"while one CPU alone was online, with none to send it an NMI" :
				"counted at no known place, as the period changed");
	}
	if (selection->tally.slowed)
		output_field(
			request, "Back-off",
			"%" PRIu64
			" ticks came at a lower rate, as sampling took too much of a CPU",
			selection->tally.slowed);
}

void summary_print_quality(const struct request *request)
{
	if (model_is_hooked(request->selection->event))
		return;
	quality_print(request);
	if (request->selection->event->probe)
		print_probe_cautions(request);
	else
		print_cautions(request);
}

static void print_calls(const struct request *request)
{
	const struct selection *selection = request->selection;
	g_autofree char *count = amount_count(selection, selection->weight);
	bool timed = selection_is_timed(selection);

	output_field(request, timed ? "Time" : "Calls", "%s%s, %s", count,
		     filter_narrows(selection->filter) ? " selected" : "",
		     timed ? "by call hooks, waits included" :
			     "counted by call hooks");
}

static void print_hits(const struct request *request)
{
	const struct selection *selection = request->selection;

	output_field(request, "Hits", "%" PRIu64 "%s in %.2f s, of %s",
		     selection->weight,
		     filter_narrows(selection->filter) ? " selected" : "",
		     output_seconds(selection->duration),
		     selection->event->name);
	if (selection->weight != selection->count)
		output_field(
			request, "Samples",
			"%zu, one in %.1f hits; tables estimate hits from them",
			selection->count,
			(double)selection->weight / selection->count);
	summary_print_quality(request);
}

static void print_hosts(const struct request *request)
{
	g_autoptr(GArray) hosts = hosts_of(request->selection);
	g_autoptr(GString) text = g_string_new(NULL);

	for (size_t i = 0; i < MIN(hosts->len, HOSTS_NAMED); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : "",
				       hosts_at(hosts, i)->name);
	if (hosts->len > HOSTS_NAMED)
		g_string_append_printf(text, " and %u more",
				       hosts->len - HOSTS_NAMED);
	if (hosts->len > 1)
		output_field(request, "Hosts", "%s; their times are summed",
			     text->str);
	else if (request->filter.hosts)
		output_field(request, "Host", "%s", text->str);
}

void summary_print(const struct request *request)
{
	const struct selection *selection = request->selection;
	uint64_t nominal = selection_samples(selection, selection->weight);

	print_hosts(request);
	if (model_is_hooked(selection->event)) {
		print_calls(request);
		return;
	}
	if (selection->event->probe) {
		print_hits(request);
		return;
	}
	print_amount(request);
	summary_print_split(request);
	if (model_sees_irqs_off(selection->event) &&
	    (selection->irqs_off_weight ||
	     strcmp(selection->event->source, "software")))
		output_field(request, "IRQs",
			     "%.1f%% of the samples had interrupts off",
			     percent_of(selection->irqs_off_weight,
					selection->weight));
	summary_print_quality(request);
	if (nominal != selection->count)
		output_field(request, "Weights",
			     "the samples stand for %" PRIu64
			     " at that rate, and tables count those",
			     nominal);
}

static void add_counts(json_t *json, const struct selection *selection)
{
	const struct prof_tally *tally = &selection->tally;
	json_t *reasons = json_object();

	output_set_count(json, "samples", selection->count - selection->waits);
	output_set_count(json, "wait_samples",
			 selection->waits + selection->waits_left_out);
	output_set_count(json, "waits_taken", tally->waits_taken);
	output_set_count(json, "waits_lost", tally->waits_lost);
	output_set_count(json, "nominal_samples",
			 selection_samples(selection, selection->weight));
	output_set_count(json, "weight", selection->weight);
	output_set_count(json, "taken", tally->taken);
	output_set_count(json, "lost", tally->lost);
	output_set_count(json, "lost_weight", tally->lost_weight);
	output_set_count(json, "idle", tally->idle);
	output_set_count(json, "late", tally->late);
	output_set_count(json, "slowed", tally->slowed);
	output_set_count(json, "unsampled_weight", tally->unsampled);
	output_set_count(json, "throttled", tally->throttled);
	if (model_sees_irqs_off(selection->event))
		output_set_count(json, "irqs_off_weight",
				 selection->irqs_off_weight);
	output_set_count(json, "whole", selection->ends[PROF_END_WHOLE]);
	output_set_count(json, "no_user_stack", selection->ends[PROF_END_NONE]);
	output_set_count(json, "truncated", selection->truncated.count);
	output_set_count(json, "kernel_truncated", selection->kernel_cut.count);
	output_set_count(json, "unnamed", selection->unnamed.count);
	output_set_count(json, "guessed", selection->guessed.count);
	output_set_count(json, "guessed_frame", selection->guessed_frame.count);
	output_set_count(json, "stale_maps", selection->stale_maps.count);

	for (int end = PROF_END_NONE + 1; end < MODEL_END_LIMIT; end++)
		if (selection->ends[end])
			output_set_count(reasons, model_end_name(end),
					 selection->ends[end]);
	json_object_set_new(json, "truncated_by_reason", reasons);
}

static json_t *split_json(const struct selection *selection)
{
	struct part parts[NR_PARTS];
	uint64_t sum = split(selection, parts);
	json_t *json = json_object();

	for (int i = 0; i < NR_PARTS; i++)
		if (parts[i].shown && !model_is_hooked(selection->event))
			json_object_set_new(
				json, parts[i].name,
				json_real(percent_of(parts[i].weight, sum)));
	return json;
}

/* So many samples of equal weight would have the same sampling error. */
static double effective_samples(const struct selection *selection)
{
	double sum = selection->weight, squares = 0;

	for (size_t i = 0; i < selection->count; i++)
		squares += (double)selection->picks[i].weight *
			   selection->picks[i].weight;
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
	for (size_t i = 0; i < model->recordings->len; i++)
		complete &= model_is_complete(model_recording(model, i));
	for (size_t i = 0; i < hosts->len; i++)
		json_array_append_new(list,
				      output_host_json(hosts_at(hosts, i)));

	add_counts(json, selection);
	json_object_set_new(json, "quality_percent", quality_json(selection));
	json_object_set_new(json, "effective_samples",
			    model_is_hooked(event) ?
				    json_null() :
				    json_real(effective_samples(selection)));
	json_object_update_new(
		json,
		json_pack("{s:o, s:f, s:f, s:b, s:{s:s, s:s, s:s, s:I}, s:o}",
			  "split_percent", split_json(selection), "duration",
			  (double)selection->duration / NS_PER_S,
			  "sampling_cost",
			  (double)selection->tally.cost / NS_PER_S, "complete",
			  complete, "event", "name", event->name, "source",
			  event->source, "unit", event->unit, "period",
			  (json_int_t)event->period, "warnings",
			  model_warnings_json(model)));
	json_object_set_new(json, "hosts", list);
	return json;
}
