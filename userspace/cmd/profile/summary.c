// SPDX-License-Identifier: GPL-2.0
/* Prints what recorder_status() describes. */
#include "base/text.h"
#include "cmd/profile/profile.h"
#include "record/recorder.h"

static json_int_t number(const json_t *status, const char *key)
{
	return json_integer_value(json_object_get(status, key));
}

static char *text(const json_t *value)
{
	return text_printable(json_string_value(value) ?: "");
}

static char *field(const json_t *status, const char *key)
{
	return text(json_object_get(status, key));
}

static void print_coverage(FILE *to, const json_t *status, const char *indent)
{
	const json_t *coverage = json_object_get(status, "coverage");
	json_int_t functions = number(coverage, "functions");
	g_autofree char *file = field(status, "file");
	g_autofree char *word = NULL;

	if (!coverage)
		return;
	word = file[strspn(file,
			   G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "/._-")] ?
		       g_shell_quote(file) :
		       g_strdup(file);
	fprintf(to,
		"%s%lld of %lld blocks in %lld function%s have run; %lld unknown.\n",
		indent, number(coverage, "run"), number(coverage, "blocks"),
		functions, functions == 1 ? "" : "s",
		number(coverage, "unknown"));
	if (json_is_true(json_object_get(coverage, "selective")))
		fprintf(to,
			"%sOnly the recorded processes count, not what kernel threads did for them.\n",
			indent);
	fprintf(to, "%sSee the blocks with: sprofalyze coverage -i %s\n",
		indent, word);
}

static void print_figures(FILE *to, const json_t *status)
{
	g_autofree char *size = units_format_size(number(status, "bytes"));
	g_autofree char *file = field(status, "file");
	const json_t *coverage = json_object_get(status, "coverage");
	json_int_t files = number(json_object_get(status, "series"), "files");

	if (json_object_get(status, "held"))
		fprintf(to, "the latest %.1f s in %s of memory; in all ",
			(double)number(status, "held") / NS_PER_S, size);
	else if (files)
		fprintf(to, "%s: %lld file%s written, %s, ", file, files,
			files == 1 ? "" : "s", size);
	else
		fprintf(to, "%s: %s, ", file, size);
	fprintf(to, "%.1f s", (double)number(status, "duration") / NS_PER_S);
	if (!coverage || json_array_size(json_object_get(status, "events")))
		fprintf(to, ", %lld samples kept, %lld lost",
			number(status, "kept"), number(status, "lost"));
	if (json_object_get(status, "waits"))
		fprintf(to, "; %lld waits kept, %lld lost",
			number(status, "waits"), number(status, "waits_lost"));
	fputc('\n', to);
}

/* What would make the samples fewer. */
static const char *thinning_flag(const json_t *events)
{
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event)
		if (!number(event, "frequency") &&
		    !g_strcmp0(json_string_value(json_object_get(event, "unit")),
			       "count"))
			return "a larger -c";
	return "a lower -f";
}

static void print_texts(const char *label, const json_t *texts)
{
	const json_t *warning;
	size_t i;

	json_array_foreach(texts, i, warning) {
		g_autofree char *line = text(warning);

		complain("%s%s", label, line);
	}
}

static void print_warnings(const json_t *texts)
{
	print_texts("warning: ", texts);
}

void print_remarks(const GPtrArray *remarks)
{
	json_auto_t *texts = texts_to_json(remarks);

	print_texts("", texts);
}

/* What became of a recorder that was killed, or NULL. The caller frees it. */
static char *explain_death(const json_t *status)
{
	g_autofree char *state = field(status, "state");
	g_autofree char *file = field(status, "file");

	if (strcmp(state, RECORDER_KILLED))
		return NULL;
	return g_strdup_printf(
		"its recorder, process %lld, was killed or crashed; %s%s",
		number(status, "pid"),
		json_object_get(status, "keep") ?
			"it had the samples only in memory, and so did not write " :
			"the samples up to its last second are in ",
		file);
}

/* What went wrong with the files of a series once they were written. */
static void print_failures(const json_t *status)
{
	const json_t *series = json_object_get(status, "series");
	const json_t *problems = json_object_get(series, "problems");
	json_int_t failures = number(series, "failures");

	if ((size_t)failures > json_array_size(problems))
		complain(
			"warning: there were %lld failures; these are the latest",
			failures);
	print_warnings(problems);
}

void print_snapshot(FILE *to, const json_t *saved)
{
	print_figures(to, saved);
	fflush(to);
	print_warnings(json_object_get(saved, "warnings"));
}

bool print_summary(FILE *to, const json_t *result)
{
	g_autofree char *reason = field(result, "reason");
	g_autofree char *error = field(result, "error");
	g_autofree char *death = explain_death(result);

	if (death) {
		complain("the recording ended early: %s", death);
		return false;
	}
	print_figures(to, result);
	print_coverage(to, result, "");
	fflush(to);
	print_warnings(json_object_get(result, "warnings"));
	print_failures(result);
	print_texts("", json_object_get(result, "remarks"));
	if (*error) {
		complain("the recording ended early: %s", error);
		return false;
	}
	if (number(result, "lost") || number(result, "waits_lost"))
		complain("warning: samples were lost; give %s%s",
			 number(result, "memory") < (json_int_t)AMPLE_BUFFER ?
				 "a larger -m or " :
				 "",
			 thinning_flag(json_object_get(result, "events")));
	if (strcmp(reason, RECORDER_STOPPED) &&
	    strcmp(reason, RECORDER_COMMAND_ENDED) &&
	    strcmp(reason, RECORDER_COMMAND_FAILED))
		fprintf(to, "The recording ended because %s.\n", reason);
	return !json_is_true(json_object_get(result, "misplaced"));
}

/* "997 Hz, " for the plain timer, and else "cycles 997 Hz, page-faults 1 in 5, ". */
static char *spell_events(const json_t *events)
{
	GString *all = g_string_new(NULL);
	const json_t *event;
	size_t i;

	json_array_foreach(events, i, event) {
		g_autofree char *source = field(event, "source");
		g_autofree char *name = field(event, "name");

		if (json_array_size(events) > 1 || strcmp(source, "hrtimer"))
			g_string_append_printf(all, "%s (%s) ", name, source);
		if (number(event, "frequency"))
			g_string_append_printf(all, "%lld Hz, ",
					       number(event, "frequency"));
		else
			g_string_append_printf(all, "1 in %lld, ",
					       number(event, "period"));
	}
	return g_string_free(all, false);
}

void print_status(const json_t *status)
{
	g_autofree char *name = field(status, "name");
	g_autofree char *events =
		spell_events(json_object_get(status, "events"));
	g_autofree char *state = field(status, "state");
	g_autofree char *why = field(
		status, json_object_get(status, "error") ? "error" : "reason");
	g_autofree char *death = explain_death(status);
	g_autofree char *backend = field(status, "backend");

	if (death) {
		printf("%s: ended because %s\n", name, death);
		return;
	}
	if (!strcmp(state, "ended"))
		printf("%s: ended because %s\n  ", name, why);
	else
		printf("%s: %s, %s%sprocess %lld\n  ", name, state, events,
		       strcmp(backend, "perf") ? "" : "perf events, ",
		       number(status, "pid"));
	print_figures(stdout, status);
	print_coverage(stdout, status, "  ");
	fflush(stdout);
	print_failures(status);
}
