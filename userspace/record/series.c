// SPDX-License-Identifier: GPL-2.0
#include "record/series.h"

#include "record/describe.h"
#include "record/janitor.h"

/* A sample that misses its file goes into the next, so a cut waits a little. */
#define MAX_DELAY (2 * TICKS_PER_S)

/* The file before the current one, while JIT names for it may still come. */
struct previous {
	struct prof_writer *writer; /* NULL if there is no such file */
	struct output output;
	uint64_t duration;
	uint64_t fence;
	unsigned int age; /* in ticks */
};

struct series {
	struct output place;
	struct janitor *janitor;
	struct previous previous;
	uint64_t files;
	uint64_t date; /* in the name of the latest */
	uint64_t bytes; /* of the finished ones */
	unsigned int delay; /* ticks by which the cut is late */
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
	series->janitor = janitor_start(config, series->place.folder, error);
	return series->janitor ? sink->output.fd : -1;
}

static bool series_commit(struct sink *sink, GError **error)
{
	struct series *series = sink->own;

	/* Names sort as the files were written, even if the clock is set back. */
	series->date =
		MAX(start_of(sink->description), series->date + NS_PER_MS);
	return output_commit_dated(&sink->output, series->date, error) &&
	       janitor_add_file(series->janitor, &sink->output, error);
}

static bool has_all_names(const struct sink *sink)
{
	const struct series *series = sink->own;

	return runtimes_passed(sink->stream->runtimes, series->previous.fence);
}

static bool end_previous(struct sink *sink, GError **error)
{
	struct series *series = sink->own;
	struct previous *previous = &series->previous;
	struct prof_note warning = {
		previous->duration, PROF_NOTE_WARNING,
		"reading JIT names took too long, and some may be missing"
	};
	bool ok;

	if (!previous->writer)
		return true;
	if (!has_all_names(sink))
		prof_add_note(previous->writer, &warning);
	runtimes_copy_to(sink->stream->runtimes, NULL, 0);
	ok = sink_end_file(previous->writer, &previous->output,
			   previous->duration, "the next file began", error);
	series->bytes += prof_writer_size(previous->writer);
	g_clear_pointer(&previous->writer, prof_writer_destroy);
	output_close(&previous->output);
	return janitor_end_file(series->janitor, ok ? error : NULL) && ok;
}

/* The tallies have just been stored, so their time is the cut's. */
static void move_origin(struct sink *sink)
{
	struct previous *previous = &((struct series *)sink->own)->previous;
	struct runtimes *runtimes = sink->stream->runtimes;
	struct tallies *tallies = sink->tallies;
	uint64_t started = tallies->stats.started;

	previous->duration = tallies_file_time(tallies);
	previous->fence = runtimes_fence(runtimes);
	previous->age = 0;
	runtimes_copy_to(runtimes, previous->writer, started + tallies->origin);
	tallies->origin = tallies->elapsed;
	runtimes_set_origin(runtimes, started + tallies->origin);
	samples_set_origin(sink->stream->samples, started + tallies->origin);
}

static bool cut(struct sink *sink, GError **error)
{
	json_auto_t *description = json_copy(sink->description);
	struct series *series = sink->own;
	g_autoptr(GError) cause = NULL;
	struct output next;

	json_object_update_new(
		description,
		json_pack("{sI sI sI}", "part", (json_int_t)series->files + 1,
			  "offset", (json_int_t)sink->tallies->elapsed,
			  "started",
			  (json_int_t)sink_date(sink, sink->tallies->elapsed)));
	if (!output_open_at(&next, &series->place, error) ||
	    !sink_next_file(sink, next.fd, description,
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
	move_origin(sink);
	return series_commit(sink, error);
}

/* Cuts keep to multiples of the interval, however late one of them is. */
static bool is_time_to_cut(struct sink *sink)
{
	const struct tallies *tallies = sink->tallies;
	uint64_t interval = sink->config->rotate;
	struct series *series = sink->own;

	if (sink_is_full(sink))
		return true;
	if (tallies->elapsed / interval == tallies->origin / interval)
		return false;
	return (!sink->stream->more && !backlog_length(sink->stream->backlog) &&
		!series->previous.writer) ||
	       series->delay++ >= MAX_DELAY;
}

static bool tend_previous(struct sink *sink, GError **error)
{
	struct previous *previous = &((struct series *)sink->own)->previous;
	g_autoptr(GError) cause = NULL;

	if (!previous->writer)
		return true;
	if (has_all_names(sink) || previous->age++ >= SINK_PATIENCE)
		return end_previous(sink, error);
	return prof_writer_flush(previous->writer, &cause) ||
	       output_explain(&previous->output, cause, error);
}

static bool series_tick(struct sink *sink, GError **error)
{
	struct series *series = sink->own;

	if (!janitor_listen(series->janitor, error) ||
	    !tend_previous(sink, error))
		return false;
	return !is_time_to_cut(sink) ||
	       (end_previous(sink, error) && cut(sink, error) &&
		tend_previous(sink, error));
}

static bool series_finish(struct sink *sink, const char *reason, GError **error)
{
	struct series *series = sink->own;
	bool ok = end_previous(sink, error);

	ok &= sink_complete_file(sink, reason, ok ? error : NULL);
	ok &= janitor_end_file(series->janitor, ok ? error : NULL);
	janitor_finish(series->janitor, sink->meanwhile, sink->context);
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
				describe_text(sink->output.path));

	if (series->previous.writer)
		bytes += prof_writer_size(series->previous.writer);
	janitor_report(series->janitor, own);
	json_object_update_new(
		status, json_pack("{so sI so}", "file", describe_text(pattern),
				  "bytes", (json_int_t)bytes, "series", own));
}

static void series_close(struct sink *sink)
{
	struct series *series = sink->own;

	prof_writer_destroy(series->previous.writer);
	output_close(&series->previous.output);
	output_close(&series->place);
	if (series->janitor)
		janitor_destroy(series->janitor);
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
