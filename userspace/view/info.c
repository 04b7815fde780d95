// SPDX-License-Identifier: GPL-2.0
/* How and where a profile was recorded, and how far it can be trusted. */
#include <inttypes.h>
#include <time.h>

#include "base/text.h"
#include "base/units.h"
#include "model/covered.h"
#include "model/series.h"
#include "view/info.h"
#include "view/render/efficiency.h"
#include "view/render/render.h"
#include "view/render/summary.h"
#include "view/request.h"

static const char *const cut_reasons[MODEL_END_LIMIT] = {
	[PROF_END_DEPTH] = "at the depth limit (raise --depth)",
	[PROF_END_NO_RULE] = "in code with no unwind data or frame pointer",
	[PROF_END_UNSUPPORTED] = "at an unwind rule that sprof cannot follow",
	[PROF_END_UNREADABLE] = "where the stack could not be read",
	[PROF_END_BAD_FRAME] = "at a frame that made no sense",
	[PROF_END_NO_TABLE] = "before an unwind table was ready",
	[PROF_END_NO_MAPS] = "where the process's mappings were not known",
	[PROF_END_COMPAT] = "in 32-bit code",
	[PROF_END_MOVED] = "as the thread ran on before its stack was read",
	[PROF_END_ENTRY] = "in the midst of a kernel entry, exit or switch",
	[PROF_END_COPY] = "where perf's copy of the stack ended",
	[PROF_END_CHAIN] =
		"where frame pointers ran out, with no copy of the stack",
	[PROF_END_ABSENT] = "as perf took no call stack",
	[PROF_END_INTERPRETED] =
		"where Python's frames were changing, or could not be read",
	[MODEL_END_OTHER] = "for a reason that only a newer sprof knows",
	[MODEL_END_DAMAGED] = "by damage to the file",
};

/* A string or a whole number; a file may hold anything under any key. */
static const char *word_of(const struct model *model, json_t *value)
{
	if (json_is_string(value))
		return model_text(model, json_string_value(value));
	if (!json_is_integer(value))
		return "?";
	return model_format(model, "%" JSON_INTEGER_FORMAT,
			    json_integer_value(value));
}

/* One word, or a list as a shell would take it. Prints nothing for neither. */
static void print_words(const struct request *request, const char *label,
			json_t *value)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (json_is_string(value) || json_is_integer(value))
		g_string_append(text, word_of(request->model, value));
	for (size_t i = 0; i < json_array_size(value); i++) {
		const char *word =
			word_of(request->model, json_array_get(value, i));
		g_autofree char *quoted = text_for_shell(word);

		g_string_append_printf(text, "%s%s", i ? " " : "", quoted);
	}
	if (text->len)
		render_field(request, label, "%s", text->str);
}

static void print_start(const struct request *request, json_t *started)
{
	time_t seconds = json_integer_value(started) / (json_int_t)NS_PER_S;
	struct tm local;
	char text[64];

	if (seconds && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%F %T %z", &local))
		render_field(request, "Started", "%s", text);
}

static void print_event(const struct request *request, json_t *event)
{
	const struct model *model = request->model;
	json_t *period = json_object_get(event, "period");
	const char *unit = word_of(model, json_object_get(event, "unit"));
	g_autofree char *rate = NULL;

	if (!period)
		rate = g_strdup_printf(
			"%s a second",
			word_of(model, json_object_get(event, "frequency")));
	else if (!strcmp(unit, "count"))
		rate = g_strdup_printf("one in %s", word_of(model, period));
	else
		rate = g_strdup_printf("every %s %s", word_of(model, period),
				       unit);
	render_field(request, "Event", "%s (%s), %s",
		     word_of(model, json_object_get(event, "name")),
		     word_of(model, json_object_get(event, "source")), rate);
}

static void print_description(const struct request *request,
			      json_t *description)
{
	static const struct {
		const char *label;
		const char *key;
	} fields[] = {
		{ "Host", "host" },	   { "Kernel", "kernel" },
		{ "Machine", "arch" },	   { "CPU", "cpu_model" },
		{ "CPUs", "cpus" },	   { "Recorder", "recorder" },
		{ "Version", "version" },  { "Scope", "scope" },
		{ "Command", "command" },  { "PIDs", "pids" },
		{ "On CPUs", "cpu_list" }, { "Depth", "depth" },
		{ "Cover", "cover" },
	};
	json_int_t memory =
		json_integer_value(json_object_get(description, "memory"));
	json_t *events = json_object_get(description, "events");
	g_autofree char *size = units_format_size(memory);

	print_start(request, json_object_get(description, "started"));
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		print_words(request, fields[i].label,
			    json_object_get(description, fields[i].key));
	if (memory > 0)
		render_field(request, "Buffers", "%s", size);

	for (size_t i = 0; i < json_array_size(events); i++) {
		json_t *event = json_array_get(events, i);

		if (!selection_has(request->selection, MODEL_HAS_SAMPLING)) {
			print_words(request, "Event",
				    json_object_get(event, "name"));
			continue;
		}
		print_event(request, event);
		print_words(request, "Probed", json_object_get(event, "file"));
	}
}

static json_t *marks_json(const struct model_recording *recording)
{
	json_t *list = json_array();

	for_each_mark(mark, recording)
		json_push(list, "{s:f, s:s}", "time",
			  render_seconds(mark->time), "text", mark->text);
	return list;
}

static void print_end(const struct request *request,
		      const struct model_recording *recording)
{
	double seconds =
		render_seconds(recording->begins + recording->duration);

	if (recording->end_reason)
		render_field(request, "Ended", "after %.2f s: %s", seconds,
			     recording->end_reason);
	else
		render_field(request, "Ended",
			     "not within the file, which holds %.2f s",
			     render_seconds(recording->duration));
}

/* How many recordings from @first on are parts of one series, in their order. */
static size_t count_parts(const GArray *recordings, size_t first)
{
	const struct model_recording *part =
		&g_array_index(recordings, struct model_recording, first);
	size_t count = 1;

	while (first + count < recordings->len &&
	       part[count].leader == part->leader && !part[count].damaged &&
	       !part[count - 1].damaged &&
	       part[count].begins > part[count - 1].begins)
		count++;
	return count;
}

/* The @count parts of a series were all recorded in one way. */
static void print_recording(const struct request *request,
			    const struct model_recording *recording,
			    size_t count)
{
	if (count > 1)
		render_field(request, "Files", "%zu of a series, from %s to %s",
			     count, recording->file, recording[count - 1].file);
	else
		render_field(request, "File", "%s%s", recording->file,
			     recording->damaged ? " (damaged)" : "");
	print_description(request, recording->description);
	if (recording->wall)
		render_field(request, "Waits", "recorded; --wall counts them");
	for (size_t i = 0; i < count; i++)
		for_each_mark(mark, &recording[i])
			render_field(request, "Mark", "at %.3f s: %s",
				     render_seconds(mark->time), mark->text);
	print_end(request, &recording[count - 1]);
	fputc('\n', request->out);
}

static void print_recordings(const struct request *request)
{
	g_autoptr(GArray) recordings = series_in_order(request->model);

	for (size_t i = 0, count; i < recordings->len; i += count) {
		count = count_parts(recordings, i);
		print_recording(request,
				&g_array_index(recordings,
					       struct model_recording, i),
				count);
	}
}

static void print_counts(const struct request *request)
{
	const struct selection *selection = request->selection;
	const struct prof_tally *tally = &selection->tally;

	render_field(request, "Stacks",
		     "%" PRIu64 " whole, %" PRIu64 " cut, %" PRIu64
		     " with no user part",
		     selection->ends[PROF_END_WHOLE],
		     selection->truncated.count,
		     selection->ends[PROF_END_NONE]);
	if (selection->stackless.count)
		render_field(request, "No stack",
			     "%" PRIu64
			     " waits, whose stacks perf events could not take",
			     selection->stackless.count);
	for (int end = PROF_END_NONE + 1; model_end_is_cut(end); end++)
		if (selection->ends[end])
			render_field(request, "Cut", "%" PRIu64 " %s",
				     selection->ends[end], cut_reasons[end]);
	if (!selection->event->probe)
		render_field(request, "Ticks",
			     "%" PRIu64 " taken, %" PRIu64 " lost, %" PRIu64
			     " idle, %" PRIu64 " late, %" PRIu64 " slowed",
			     tally->taken, tally->lost, tally->idle,
			     tally->late, tally->slowed);
	if (tally->waits_taken)
		render_field(request, "Waits",
			     "%" PRIu64 " taken, %" PRIu64 " lost",
			     tally->waits_taken, tally->waits_lost);
	if (selection->event->timed) {
		struct ratios *ratios = ratios_create(selection);

		stalls_print(ratios, request, NULL);
		ratios_destroy(ratios);
	}
	if (tally->cost)
		render_field(request, "Cost",
			     "%.1f ms spent sampling, in the kernel",
			     (double)tally->cost / NS_PER_MS);
}

static json_t *info_json(const struct request *request)
{
	json_t *json = summary_json(request->selection), *list = json_array();
	g_autoptr(GArray) recordings = series_in_order(request->model);

	for_each_item(const struct model_recording, recording, recordings)
		json_push(list, "{s:s, s:s, s:f, s:f, s:s?, s:b, s:O?, s:o}",
			  "file", recording->file, "host", recording->host,
			  "time", render_seconds(recording->begins), "duration",
			  render_seconds(recording->duration), "end_reason",
			  recording->end_reason, "damaged", recording->damaged,
			  "description", recording->description, "marks",
			  marks_json(recording));
	json_object_set_new(json, "recordings", list);
	json_object_set_new(json, "guesses", guesses_json(request));
	json_object_set_new(json, "objects", objects_json(request));
	return json;
}

/* A program that only waited lacks names and lines all the same. */
static void print_objects(const struct request *request)
{
	const struct selection *selection = request->selection;
	struct selection *wall = !selection->count &&
						 selection->waits_left_out ?
					 selection_with_waits(selection) :
					 NULL;
	struct request shown = *request;

	if (wall) {
		shown.selection = wall;
		render_field(request, "Table",
			     "shares of the waits, since nothing ran");
	}
	objects_print(&shown, cut_reasons);
	selection_destroy(wall);
}

static bool run(const struct request *request, GError **error)
{
	if (request->json) {
		render_json(request, info_json(request));
		return true;
	}

	print_recordings(request);
	if (covered_by_any(request->model))
		render_field(request, "Coverage",
			     "recorded; 'sprofalyze coverage' shows it");
	if (request_has_only_blocks(request))
		return true;
	summary_print_full(request);
	if (selection_has(request->selection, MODEL_HAS_SAMPLING))
		print_counts(request);
	print_objects(request);
	guesses_print(request);
	return true;
}

const struct view info_view = {
	.name = "info",
	.summary = "how it was recorded, what is missing, and how to mend that",
	.examples = "  sprofalyze info build.out\n"
		    "  sprofalyze info --json | jq .lost\n",
	.takes = VIEW_JSON | VIEW_CALLS | VIEW_BLOCKS | VIEW_MIN_PERCENT |
		 VIEW_BACK_OFF,
	.run = run,
};
