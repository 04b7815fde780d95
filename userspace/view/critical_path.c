// SPDX-License-Identifier: GPL-2.0
/* Divides one thread's elapsed time among whatever it waited for, in any process. */
#include "view/critical_path.h"

#include "analysis/hops.h"
#include "base/text.h"
#include "model/waits.h"
#include "view/render/code.h"
#include "view/render/render.h"
#include "view/render/summary.h"

/* Processes that each have less of the path are folded, unless -p is given. */
#define FOLD_PERCENT 5
/* A place with so much of a hop is the only one that is named. */
#define MAIN_PLACE_PERCENT 90
/* Otherwise, those with this much get rows. */
#define PLACE_PERCENT 10
#define PLACES_SHOWN 4U
#define ENDS_SHOWN 8
#define SHARE_WIDTH 7

static void find_hops(const struct request *request, struct hops *hops)
{
	hops_init(hops, request->selection,
		  request->min_percent_given ? request->min_percent :
					       FOLD_PERCENT);
}

static double share_of(const struct request *request, uint64_t weight)
{
	return percent_of(weight, request->selection->weight);
}

static bool is_shown(const struct request *request, uint64_t weight)
{
	return weight && share_of(request, weight) >= request->min_percent;
}

static double cpus_during(const struct hop *hop)
{
	return hop->weight ? (double)hop->overlap.cpu_time / hop->weight : 0;
}

/* The program of @hop, with its arguments if all its processes have the same. */
static const char *label_of(const struct model *model, const struct hop *hop)
{
	const struct model_thread *first = hop->threads->pdata[0];

	for_each_pointer(const struct model_thread, thread, hop->threads)
		if (thread->args != first->args)
			return first->process;
	return model_process_label(model, first);
}

static const char *threads_text(const struct model *model,
				const struct hop *hop)
{
	const struct model_thread *first = hop->threads->pdata[0];
	const char *host = model_on_host(model, first->host);
	const char *label = label_of(model, hop);

	if (hop->nr_processes > 1)
		return model_format(model, "%u %s processes", hop->nr_processes,
				    label);
	if (hop->threads->len == 1 && first->tid == first->pid)
		return model_format(model, "%s %u%s", label, first->pid, host);
	if (hop->threads->len == 1)
		return model_format(model, "%s %u of %s%s",
				    first->name == first->process ? "thread" :
								    first->name,
				    first->tid, label, host);
	return model_format(model, "%u %s%sthreads of %s %u%s",
			    hop->threads->len,
			    first->name == first->process ? "" : first->name,
			    first->name == first->process ? "" : " ", label,
			    first->pid, host);
}

static const char *place_text(const struct model *model,
			      const struct hop_place *place)
{
	const struct blame_place *blamed = &place->blamed;
	g_autofree char *line =
		blamed->line ? place_label(model, blamed->line) : NULL;

	if (line)
		return model_format(model, "%s, %s", blamed->function, line);
	if (place->caller)
		return model_format(model, "%s, in %s", blamed->function,
				    place->caller);
	return place_spell_function(model, blamed);
}

/* NULL unless nearly all of @hop was at one place. */
static const char *main_place(const struct model *model, const struct hop *hop)
{
	const struct hop_place *first = (struct hop_place *)hop->places->data;

	if (!hop->places->len ||
	    percent_of(first->blamed.weight, hop->weight) < MAIN_PLACE_PERCENT)
		return NULL;
	return place_text(model, first);
}

/* @place goes in brackets, on a line of its own if need be. */
static void print_row(const struct request *request, int indent,
		      uint64_t weight, const char *text, const char *place)
{
	double share = share_of(request, weight);
	bool fits = place && indent + SHARE_WIDTH + text_width(text) +
					     text_width(place) +
					     strlen(" ()") <=
				     (size_t)request->width;

	if (fits)
		text = model_format(request->model, "%s (%s)", text, place);
	render_line(request, "%*s%5.1f%% %s", indent, "", share, text);
	if (place && !fits)
		render_line(request, "%*s(%s)", indent + SHARE_WIDTH, "",
			    place);
}

static const char *hop_text(const struct model *model, const struct hop *hop)
{
	const char *queue = hop->queued > hop->weight / 2 ? ", behind others" :
							    "";

	if (hop->depth == 1)
		return model_format(model, "it %s%s", hop_phrase(hop), queue);
	/* A place names any other wait well enough, but the GIL is awaited on any line. */
	if (hop->step == PATH_WAITED && hop->sample->kind != WAIT_GIL)
		return model_format(model, "waiting for %s%s",
				    threads_text(model, hop), queue);
	return model_format(model, "waiting for %s, which %s",
			    threads_text(model, hop), hop_phrase(hop));
}

static void print_places(const struct request *request, const struct hop *hop,
			 int indent)
{
	for (size_t i = 0; i < MIN(hop->places->len, PLACES_SHOWN); i++) {
		const struct hop_place *place = array_slot(hop->places, i);

		if (is_shown(request, place->blamed.weight) &&
		    percent_of(place->blamed.weight, hop->weight) >=
			    PLACE_PERCENT)
			print_row(
				request, indent, place->blamed.weight,
				model_format(request->model, "in %s",
					     place_text(request->model, place)),
				NULL);
	}
}

/* The start's wait, if it has only one to show. The heading then tells of it. */
static const struct hop *only_wait(const struct request *request,
				   const struct hop *root)
{
	const struct hop *only = NULL;

	for_each_pointer(const struct hop, hop, root->children) {
		if (hop->step != PATH_WAITED || !is_shown(request, hop->weight))
			continue;
		if (only)
			return NULL;
		only = hop;
	}
	return only;
}

/* The children of @skipped stand in its place. The depth of hops is limited. */
static void print_hops(const struct request *request, const struct hop *parent,
		       const struct hop *skipped, int indent)
{
	uint64_t hidden = 0;

	for_each_pointer(const struct hop, hop, parent->children) {
		const char *place = main_place(request->model, hop);

		if (!is_shown(request, hop->weight)) {
			hidden += hop->weight;
		} else if (hop == skipped) {
			print_hops(request, hop, NULL, indent);
		} else {
			print_row(request, indent, hop->weight,
				  hop_text(request->model, hop), place);
			if (!place)
				print_places(request, hop, indent + 2);
			print_hops(request, hop, NULL, indent + 2);
		}
	}
	if (is_shown(request, hidden) &&
	    (hidden < parent->weight || parent->depth < 2))
		print_row(request, indent, hidden, "in smaller chains", NULL);
}

static void print_chains(const struct request *request, const struct hop *root)
{
	const struct selection *selection = request->selection;
	g_autofree char *elapsed = render_duration(selection->path->elapsed);
	g_autofree char *selected = render_duration(selection->weight);
	g_autoptr(GString) text = g_string_new(path_start_text(selection));
	const struct hop *wait = only_wait(request, root);

	g_string_append_printf(text, " took %s", elapsed);
	if (selection->path->starts->len > 1)
		g_string_append(text, " in all");
	if (filter_picks_times(selection->filter))
		g_string_append(text, " of the chosen time");
	if (selection->weight != selection->path->elapsed)
		g_string_append_printf(text, ", of which %s pass the filters",
				       selected);
	if (wait) {
		const char *place = model_format(
			request->model, "it waited%s at %s",
			wait->sample->kind == WAIT_GIL ? " for the GIL" : "",
			main_place(request->model, wait));

		if (text_width(text->str) + strlen("; ") + text_width(place) >
		    (size_t)request->width) {
			render_line(request, "%s;", text->str);
			g_string_assign(text, place);
		} else {
			g_string_append_printf(text, "; %s", place);
		}
	}
	render_line(request, "%s", text->str);
	print_hops(request, root, wait, 1);
}

static void print_ends(const struct request *request, const struct hop *ends)
{
	static const struct table_column columns[] = {
		{ "On path", .right = true },
		{ "Alone", .right = true },
		{ "CPUs", .right = true },
		{ "Where the path ends", .share = 1, .least = 20,
		  .prose = true },
	};
	struct table *table = table_create(columns, G_N_ELEMENTS(columns));
	size_t shown = 0;

	for_each_pointer(const struct hop, end, ends->children) {
		if (!is_shown(request, end->weight))
			continue;
		if (shown++ == ENDS_SHOWN && !request->min_percent_given)
			break;
		table_take(table, render_duration(end->weight));
		table_add_percent(table, end->overlap.alone, end->weight);
		table_add(table, "%.1f", cpus_during(end));
		table_add(table, "%s %s", threads_text(request->model, end),
			  hop_phrase(end));
	}
	table_finish(table, request);
}

/* 0 if the recordings do not agree, or do not say. */
static uint64_t cpu_count(const struct model *model)
{
	uint64_t count = model_recording(model, 0)->cpu_count;

	for_each_recording(recording, model)
		if (recording->cpu_count != count)
			return 0;
	return count;
}

static void print_parallelism(const struct request *request,
			      const struct hop *ends)
{
	unsigned int count = cpu_count(request->model);

	render_line(
		request,
		"Parallelism: %.1f%s CPUs were used; for %.0f%% of the time, little else ran",
		cpus_during(ends),
		count ? model_format(request->model, " of %u", count) : "",
		share_of(request, ends->overlap.alone));
	print_ends(request, ends);
}

void critical_path_print(const struct request *request)
{
	struct hops hops;

	find_hops(request, &hops);
	print_chains(request, hops.chains);
	if (request->selection->weight) {
		fputc('\n', request->out);
		print_parallelism(request, hops.ends);
	}
	hops_deinit(&hops);
}

static json_t *places_json(const struct request *request, const struct hop *hop)
{
	json_t *list = json_array();

	for_each_item(const struct hop_place, place, hop->places) {
		const struct blame_place *blamed = &place->blamed;
		json_t *json;

		if (!is_shown(request, blamed->weight))
			break;
		json = place_json(request->model, blamed->function,
				  blamed->object, blamed->line);
		json_extend(json, "{s:s?, s:f}", "caller", place->caller,
			    "seconds", render_seconds(blamed->weight));
		json_array_append_new(list, json);
	}
	return list;
}

static json_t *hop_json(const struct request *request, const struct hop *hop)
{
	const struct model_sample *sample = hop->sample;
	json_t *threads = json_array();

	for_each_pointer(const struct model_thread, thread, hop->threads)
		json_array_append_new(threads, model_thread_json(thread));
	return json_pack("{s:s, s:o, s:s, s:s?, s:s?, s:b, s:f, s:f, s:o}",
			 "label", label_of(request->model, hop), "threads",
			 threads, "step", path_step_name(hop->step), "state",
			 sample ? model_state_name(sample->state) : NULL,
			 "cause",
			 sample && sample->cause ?
				 model_cause_name(sample->cause) :
				 NULL,
			 "timed_out", sample && wait_timed_out(sample),
			 "seconds", render_seconds(hop->weight), "percent",
			 share_of(request, hop->weight), "places",
			 places_json(request, hop));
}

/* Appends the hops after @parent, each before its own. */
static void add_hops(const struct request *request, json_t *list,
		     const struct hop *parent, json_t *parent_id)
{
	for_each_pointer(const struct hop, hop, parent->children) {
		json_t *json, *id;

		if (!is_shown(request, hop->weight))
			continue;
		json = hop_json(request, hop);
		id = json_integer(json_array_size(list));
		json_extend(json, "{s:o, s:O?, s:i, s:f}", "id", id, "parent",
			    parent_id, "depth", hop->depth - 1,
			    "queued_seconds", render_seconds(hop->queued));
		json_array_append_new(list, json);
		add_hops(request, list, hop, id);
	}
}

static json_t *with_overlap(json_t *json, const struct hop *hop)
{
	json_extend(json, "{s:f, s:f}", "cpus_busy", cpus_during(hop),
		    "alone_seconds", render_seconds(hop->overlap.alone));
	return json;
}

static void print_json(const struct request *request)
{
	json_t *chains = json_array(), *ends = json_array(), *json;
	struct hops hops;

	find_hops(request, &hops);
	add_hops(request, chains, hops.chains, NULL);
	for_each_pointer(const struct hop, end, hops.ends->children)
		if (is_shown(request, end->weight))
			json_array_append_new(
				ends,
				with_overlap(hop_json(request, end), end));
	json = with_overlap(summary_json(request->selection), hops.ends);
	json_extend(json, "{s:o, s:o}", "hops", chains, "ends", ends);
	render_json(request, json);
	hops_deinit(&hops);
}

static bool run(const struct request *request, GError **error)
{
	if (request->json) {
		print_json(request);
		return true;
	}
	critical_path_print(request);
	fputc('\n', request->out);
	summary_print_quality(request);
	return true;
}

static bool prepare(struct request *request, GError **error)
{
	request->filter.wall = request->filter.critical_path = true;
	return true;
}

const struct view critical_path_view = {
	.name = "critical-path",
	.summary = "what a command waited for, across threads and processes",
	.examples =
		"  sprofalyze critical-path                 why the command took so long\n"
		"  sprofalyze critical-path --comm curl     in a recording of the whole system\n"
		"  sprofalyze critical-path --tid 4711 --time 12s,19s    one stall\n"
		"  sprofalyze lines --critical-path         the same time in another view\n",
	.takes = VIEW_JSON | VIEW_MIN_PERCENT,
	.prepare = prepare,
	.run = run,
};
