// SPDX-License-Identifier: GPL-2.0
/* How and where a profile was recorded, and how far it can be trusted. */
#include <inttypes.h>
#include <time.h>

#include "base/units.h"
#include "model/covered.h"
#include "model/marks.h"
#include "model/series.h"
#include "view/guesses.h"
#include "view/objects.h"
#include "view/output.h"
#include "view/request.h"
#include "view/summary.h"

#define PLAIN_IN_SHELL G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_"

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
	[MODEL_END_OTHER] = "for a reason that only a newer sprof knows",
	[MODEL_END_DAMAGED] = "by damage to the file",
};

/* A string or a whole number; a file may hold anything under any key. */
static const char *word_of(const struct model *model, json_t *value)
{
	char number[24];

	if (json_is_string(value))
		return model_text(model, json_string_value(value));
	if (!json_is_integer(value))
		return "?";

	snprintf(number, sizeof(number), "%" JSON_INTEGER_FORMAT,
		 json_integer_value(value));
	return model_text(model, number);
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
		g_autofree char *quoted = g_shell_quote(word);
		bool plain = *word && !word[strspn(word, PLAIN_IN_SHELL)];

		g_string_append_printf(text, "%s%s", i ? " " : "",
				       plain ? word : quoted);
	}
	if (text->len)
		output_field(request, label, "%s", text->str);
}

static void print_start(const struct request *request, json_t *started)
{
	time_t seconds = json_integer_value(started) / (json_int_t)NS_PER_S;
	struct tm local;
	char text[64];

	if (seconds && localtime_r(&seconds, &local) &&
	    strftime(text, sizeof(text), "%F %T %z", &local))
		output_field(request, "Started", "%s", text);
}

static void print_event(const struct request *request, json_t *event)
{
	const struct model *model = request->model;
	json_t *period = json_object_get(event, "period");
	const char *unit = word_of(model, json_object_get(event, "unit"));
	g_autofree char *pace = NULL;

	if (!period)
		pace = g_strdup_printf(
			"%s a second",
			word_of(model, json_object_get(event, "frequency")));
	else if (!strcmp(unit, "count"))
		pace = g_strdup_printf("one in %s", word_of(model, period));
	else
		pace = g_strdup_printf("every %s %s", word_of(model, period),
				       unit);
	output_field(request, "Event", "%s (%s), %s",
		     word_of(model, json_object_get(event, "name")),
		     word_of(model, json_object_get(event, "source")), pace);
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
		output_field(request, "Buffers", "%s", size);

	for (size_t i = 0; i < json_array_size(events); i++) {
		json_t *event = json_array_get(events, i);

		if (model_is_hooked(request->selection->event)) {
			print_words(request, "Event",
				    json_object_get(event, "name"));
			continue;
		}
		print_event(request, event);
		print_words(request, "Probed", json_object_get(event, "file"));
	}
}

static void print_marks(const struct request *request,
			const struct model_recording *recording)
{
	g_autoptr(GArray) marks = marks_of(recording);

	for (size_t i = 0; i < marks->len; i++)
		output_field(request, "Mark", "at %.3f s: %s",
			     output_seconds(marks_at(marks, i)->time),
			     marks_at(marks, i)->text);
}

static json_t *marks_json(const struct model_recording *recording)
{
	g_autoptr(GArray) marks = marks_of(recording);
	json_t *list = json_array();

	for (size_t i = 0; i < marks->len; i++)
		json_array_append_new(
			list,
			json_pack("{s:f, s:s}", "time",
				  output_seconds(marks_at(marks, i)->time),
				  "text", marks_at(marks, i)->text));
	return list;
}

static void print_end(const struct request *request,
		      const struct model_recording *recording)
{
	double seconds =
		output_seconds(recording->begins + recording->duration);

	if (recording->end_reason)
		output_field(request, "Ended", "after %.2f s: %s", seconds,
			     recording->end_reason);
	else
		output_field(request, "Ended",
			     "not within the file, which holds %.2f s",
			     output_seconds(recording->duration));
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
		output_field(request, "Files", "%zu of a series, from %s to %s",
			     count, recording->file, recording[count - 1].file);
	else
		output_field(request, "File", "%s%s", recording->file,
			     recording->damaged ? " (damaged)" : "");
	print_description(request, recording->description);
	if (recording->wall)
		output_field(request, "Waits", "recorded; --wall counts them");
	for (size_t i = 0; i < count; i++)
		print_marks(request, &recording[i]);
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

	output_field(request, "Stacks",
		     "%" PRIu64 " whole, %" PRIu64 " cut, %" PRIu64
		     " with no user part",
		     selection->ends[PROF_END_WHOLE],
		     selection->truncated.count,
		     selection->ends[PROF_END_NONE]);
	for (int end = PROF_END_NONE + 1; end < MODEL_END_LIMIT; end++)
		if (selection->ends[end])
			output_field(request, "Cut", "%" PRIu64 " %s",
				     selection->ends[end], cut_reasons[end]);
	if (!selection->event->probe)
		output_field(request, "Ticks",
			     "%" PRIu64 " taken, %" PRIu64 " lost, %" PRIu64
			     " idle, %" PRIu64 " late, %" PRIu64 " slowed",
			     tally->taken, tally->lost, tally->idle,
			     tally->late, tally->slowed);
	if (tally->waits_taken)
		output_field(request, "Waits",
			     "%" PRIu64 " taken, %" PRIu64 " lost",
			     tally->waits_taken, tally->waits_lost);
	if (tally->cost)
		output_field(request, "Cost",
			     "%.1f ms spent sampling, in the kernel",
			     (double)tally->cost / NS_PER_MS);
}

static json_t *info_json(const struct request *request)
{
	json_t *json = summary_json(request->selection), *list = json_array();
	g_autoptr(GArray) recordings = series_in_order(request->model);

	for (size_t i = 0; i < recordings->len; i++) {
		const struct model_recording *recording =
			&g_array_index(recordings, struct model_recording, i);

		json_array_append_new(
			list,
			json_pack("{s:s, s:s, s:f, s:f, s:s?, s:b, s:O?, s:o}",
				  "file", recording->file, "host",
				  recording->host, "time",
				  output_seconds(recording->begins), "duration",
				  output_seconds(recording->duration),
				  "end_reason", recording->end_reason,
				  "damaged", recording->damaged, "description",
				  recording->description, "marks",
				  marks_json(recording)));
	}
	json_object_set_new(json, "recordings", list);
	json_object_set_new(json, "guesses", guesses_json(request));
	json_object_set_new(json, "objects", objects_json(request));
	return json;
}

static bool run(const struct request *request, GError **error)
{
	if (request->json) {
		output_json(request, info_json(request));
		return true;
	}

	print_recordings(request);
	if (covered_by_any(request->model))
		output_field(request, "Coverage",
			     "recorded; 'sprofalyze coverage' shows it");
	if (request_has_only_blocks(request))
		return true;
	summary_print(request);
	if (!model_is_hooked(request->selection->event))
		print_counts(request);
	objects_print(request, cut_reasons);
	guesses_print(request);
	return true;
}

const struct view info_view = {
	.name = "info",
	.summary = "how it was recorded, what is missing, and how to mend that",
	.examples = "  sprofalyze info build.out\n"
		    "  sprofalyze info --json | jq .lost\n",
	.takes = VIEW_JSON | VIEW_CALLS | VIEW_BLOCKS | VIEW_MIN_PERCENT,
	.run = run,
};
