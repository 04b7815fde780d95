// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"
#include "record/output/rotate_client.h"
#include "record/output/sink.h"

/* How long a cut waits for the JIT names of the file before. */
#define MAX_DELAY (2 * TICKS_PER_S)

/* The file before the current one, while JIT names for it may still come. */
struct previous {
	struct prof_writer *writer; /* NULL if there is no such file */
	struct output output;
	uint64_t duration;
	bool passed; /* the barrier has */
};

struct series {
	struct output place;
	struct rotate_client *client;
	struct previous previous;
	uint64_t files;
	uint64_t date; /* in the name of the latest */
	uint64_t bytes; /* of the finished ones */
	unsigned int delay; /* ticks by which the cut is late */
	GError *error; /* of a cut, for the next tick to report */
};

static uint64_t start_of(const json_t *description)
{
	return json_integer_value(json_object_get(description, "started"));
}

static int series_open(struct sink *sink, GError **error)
{
	const struct record_config *config = sink->config;
	struct series *series = g_new0(struct series, 1);
	g_autofree char *id = g_uuid_string_random();

	sink->own = series;
	series->previous.output = OUTPUT_CLOSED;
	series->files = 1;
	json_object_update_new(sink->description,
			       json_pack("{ss si si}", "series", id, "part", 1,
					 "offset", 0));
	if (!output_locate(&series->place, config->output, config->owner,
			   config->group, error) ||
	    !output_open_at(&sink->output, &series->place, error))
		return -1;
	series->client =
		rotate_client_start(config, series->place.directory, error);
	return series->client ? sink->output.fd : -1;
}

static bool series_commit(struct sink *sink, GError **error)
{
	struct series *series = sink->own;

	/* Names sort as the files were written, even if the clock is set back. */
	series->date =
		MAX(start_of(sink->description), series->date + NS_PER_MS);
	return output_commit_dated(&sink->output, series->date, error) &&
	       rotate_client_add_file(series->client, sink->output.path,
				      sink->output.fd, error);
}

static void on_names(void *context, bool complete)
{
	struct previous *previous = context;
	struct prof_note warning = {
		previous->duration, PROF_NOTE_WARNING,
		"reading JIT names took too long, and some may be missing"
	};

	if (!complete)
		prof_add_note(previous->writer, &warning);
	previous->passed = true;
}

static bool end_previous(struct sink *sink, GError **error)
{
	struct series *series = sink->own;
	struct previous *previous = &series->previous;
	bool ok;

	if (!previous->writer)
		return true;
	pipeline_give_up_barriers(sink->pipeline);
	ok = sink_end_file(previous->writer, &previous->output,
			   previous->duration, "the next file began", error);
	series->bytes += prof_writer_size(previous->writer);
	g_clear_pointer(&previous->writer, prof_writer_destroy);
	output_close(&previous->output);
	return rotate_client_end_file(series->client, ok ? error : NULL) && ok;
}

static bool cut(struct sink *sink, GError **error)
{
	json_auto_t *description = json_copy(sink->description);
	uint64_t elapsed = pipeline_elapsed(sink->pipeline);
	struct series *series = sink->own;
	g_autoptr(GError) cause = NULL;
	struct output next;

	json_object_update_new(
		description,
		json_pack("{sI sI sI}", "part", (json_int_t)series->files + 1,
			  "offset", (json_int_t)elapsed, "started",
			  (json_int_t)pipeline_date(sink->pipeline, elapsed)));
	json_object_set_new(description, "ticks",
			    capture_describe_ticks(sink->pipeline->capture,
						   elapsed));
	series->previous.duration = pipeline_file_time(sink->pipeline);
	series->previous.passed = false;
	if (!output_open_at(&next, &series->place, error) ||
	    !pipeline_begin_file(sink->pipeline, next.fd, description,
				 &series->previous.writer, &cause)) {
		output_close(&next);
		return cause && output_explain(&sink->output, cause, error);
	}
	series->previous.output = sink->output;
	sink->output = next;
	json_decref(sink->description);
	sink->description = json_incref(description);
	series->files++;
	series->delay = 0;
	pipeline_barrier(sink->pipeline, 0, on_names, &series->previous);
	return series_commit(sink, error);
}

static bool tend_previous(struct sink *sink, GError **error)
{
	struct previous *previous = &((struct series *)sink->own)->previous;
	g_autoptr(GError) cause = NULL;

	if (!previous->writer)
		return true;
	if (previous->passed)
		return end_previous(sink, error);
	return prof_writer_flush(previous->writer, &cause) ||
	       output_explain(&previous->output, cause, error);
}

static void on_cut(void *context, bool complete)
{
	struct sink *sink = context;
	struct series *series = sink->own;
	struct prof_note warning = {
		pipeline_file_time(sink->pipeline), PROF_NOTE_WARNING,
		"the recorder was behind, so the next file has some of this one's samples"
	};

	if (!complete)
		prof_add_note(sink->writer, &warning);
	if (cut(sink, &series->error))
		tend_previous(sink, &series->error);
}

static bool check_cut(struct series *series, GError **error)
{
	if (!series->error)
		return true;
	g_propagate_error(error, g_steal_pointer(&series->error));
	return false;
}

/* Cuts keep to multiples of the interval, however late one of them is. */
static bool is_time_to_cut(struct sink *sink)
{
	uint64_t elapsed = pipeline_elapsed(sink->pipeline);
	uint64_t origin = elapsed - pipeline_file_time(sink->pipeline);
	uint64_t interval = sink->config->rotate;
	struct series *series = sink->own;

	if (pipeline_is_cutting(sink->pipeline))
		return false;
	if (sink_is_full(sink))
		return true;
	if (elapsed / interval == origin / interval)
		return false;
	return !series->previous.writer || series->delay++ >= MAX_DELAY;
}

static bool series_tick(struct sink *sink, GError **error)
{
	struct series *series = sink->own;

	if (!check_cut(series, error) ||
	    !rotate_client_check(series->client, error) ||
	    !tend_previous(sink, error))
		return false;
	if (!is_time_to_cut(sink))
		return true;
	if (!end_previous(sink, error))
		return false;
	pipeline_cut(sink->pipeline, on_cut, sink);
	return true;
}

static bool series_finish(struct sink *sink, const char *reason, GError **error)
{
	struct series *series = sink->own;
	bool ok = check_cut(series, error);

	ok &= end_previous(sink, ok ? error : NULL);
	ok &= sink_complete_file(sink, reason, ok ? error : NULL);
	ok &= rotate_client_end_file(series->client, ok ? error : NULL);
	rotate_client_finish(series->client);
	return ok;
}

static void series_report(const struct sink *sink, json_t *status)
{
	const struct series *series = sink->own;
	g_autofree char *pattern = g_strconcat(series->place.path, "-*", NULL);
	uint64_t bytes = series->bytes + prof_writer_size(sink->writer);
	json_t *own = json_pack("{sI sI so}", "rotate",
				(json_int_t)sink->config->rotate, "files",
				(json_int_t)series->files, "current",
				text_to_json(sink->output.path));

	if (series->previous.writer)
		bytes += prof_writer_size(series->previous.writer);
	rotate_client_report(series->client, own);
	json_object_update_new(
		status, json_pack("{so sI so}", "file", text_to_json(pattern),
				  "bytes", (json_int_t)bytes, "series", own));
}

static void series_close(struct sink *sink)
{
	struct series *series = sink->own;

	prof_writer_destroy(series->previous.writer);
	output_close(&series->previous.output);
	output_close(&series->place);
	if (series->client)
		rotate_client_destroy(series->client);
	g_clear_error(&series->error);
	g_free(series);
}

const struct sink_kind sink_series = {
	.open = series_open,
	.commit = series_commit,
	.finish = series_finish,
	.tick = series_tick,
	.report = series_report,
	.close = series_close,
};
