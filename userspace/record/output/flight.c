// SPDX-License-Identifier: GPL-2.0
#include "record/output/flight.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"
#include "record/output/output.h"

/* More would hold less beyond --keep, but each repeats the names and stacks. */
#define PIECES 4

/* There are more while a snapshot waits. */
#define MAX_PIECES PACKET_MAX_FDS

struct piece {
	int fd;
	uint64_t from; /* as pipeline_elapsed() counts */
	uint64_t bytes; /* 0 while it is being written */
};

struct snapshot_request {
	struct sink *sink;
	uint64_t until;
	snapshot_fn *done;
	void *context;
};

struct flight {
	struct piece pieces[MAX_PIECES]; /* oldest first */
	unsigned int count;
	GQueue snapshots; /* that wait, oldest first */
	json_t *saved; /* the figures of the file, at the end */
};

static int create_file(GError **error)
{
	int fd = memfd_create("profile-kept", MFD_CLOEXEC);

	if (fd < 0)
		fail_errno(error, "cannot make a file in memory");
	return fd;
}

static int flight_open(struct sink *sink, GError **error)
{
	struct flight *flight;
	int fd;

	if (sink_file.open(sink, error) < 0)
		return -1;
	output_postpone(&sink->output);
	fd = create_file(error);
	if (fd < 0)
		return -1;
	sink->own = flight = g_new0(struct flight, 1);
	flight->pieces[flight->count++].fd = fd;
	json_object_set_new(sink->description, "keep",
			    json_integer(sink->config->keep));
	return fd;
}

static uint64_t bytes_held(const struct sink *sink)
{
	const struct flight *flight = sink->own;
	uint64_t bytes = prof_writer_size(sink->writer);

	for (unsigned int i = 0; i < flight->count; i++)
		bytes += flight->pieces[i].bytes;
	return bytes;
}

/* The latest piece from which a stretch that ends at @until is long enough. */
static unsigned int first_needed(const struct sink *sink, uint64_t until)
{
	const struct flight *flight = sink->own;
	unsigned int i = flight->count - 1;

	while (i && flight->pieces[i].from + sink->config->keep > until)
		i--;
	return i;
}

static void drop_oldest(struct flight *flight)
{
	close(flight->pieces[0].fd);
	memmove(flight->pieces, flight->pieces + 1,
		--flight->count * sizeof(struct piece));
}

static bool cut(struct sink *sink, GError **error)
{
	uint64_t bytes = prof_writer_size(sink->writer);
	struct flight *flight = sink->own;
	int fd = create_file(error);

	if (fd < 0)
		return false;
	if (!pipeline_begin_file(sink->pipeline, fd, sink->description, NULL,
				 error)) {
		close(fd);
		return false;
	}
	flight->pieces[flight->count - 1].bytes = bytes;
	if (flight->count == MAX_PIECES)
		drop_oldest(flight);
	flight->pieces[flight->count++] =
		(struct piece){ .fd = fd,
				.from = pipeline_elapsed(sink->pipeline) };
	return true;
}

static bool flight_tick(struct sink *sink, GError **error)
{
	uint64_t most = sink->config->max_size ?: RECORD_DEFAULT_KEPT_BYTES;
	uint64_t now = pipeline_elapsed(sink->pipeline);
	struct flight *flight = sink->own;
	const struct snapshot_request *waiting =
		g_queue_peek_head(&flight->snapshots);
	uint64_t age = now - flight->pieces[flight->count - 1].from;

	if ((age >= sink->config->keep / PIECES ||
	     prof_writer_size(sink->writer) >= most / PIECES) &&
	    !cut(sink, error))
		return false;
	while (first_needed(sink, waiting ? waiting->until : now) ||
	       (flight->count > 1 && bytes_held(sink) > most))
		drop_oldest(flight);
	return true;
}

/* Without a @reason the recording goes on. */
static json_t *plan(struct sink *sink, uint64_t until, const char *reason,
		    struct packet_fds *fds, GError **error)
{
	struct flight *flight = sink->own;
	unsigned int first = first_needed(sink, until);
	uint64_t from = flight->pieces[first].from;
	json_t *warnings;

	if (from > until) {
		fail(error,
		     "that moment has been pushed out of memory; give a larger --max-size");
		return NULL;
	}
	fds->count = 0;
	for (unsigned int i = first; i < flight->count; i++)
		fds->fds[fds->count++] = flight->pieces[i].fd;
	warnings = json_array();
	if (from && until - from < sink->config->keep)
		json_array_append_new(
			warnings,
			json_string(
				"there was no room for all of --keep; give a larger --max-size or a lower -f"));
	return json_pack("{sI sI s{sI sb so*} so so}", "from", (json_int_t)from,
			 "until", (json_int_t)until, "changes", "started",
			 (json_int_t)pipeline_date(sink->pipeline, from),
			 "snapshot", !reason, "ticks",
			 capture_describe_ticks(sink->pipeline->capture, from),
			 "reason", text_to_json(reason ?: "it is a snapshot"),
			 "warnings", warnings);
}

static void set_number(json_t *status, const char *key, uint64_t value)
{
	json_object_set_new(status, key, json_integer(value));
}

static void on_barrier(void *context, bool complete)
{
	g_autofree struct snapshot_request *request = context;
	struct sink *sink = request->sink;
	struct flight *flight = sink->own;
	g_autoptr(GError) error = NULL;
	struct packet_fds fds = {};
	json_t *answer = NULL;

	g_queue_remove(&flight->snapshots, request);
	if (pipeline_flush(sink->pipeline, &error))
		answer = plan(sink, request->until, NULL, &fds, &error);
	if (answer && !complete)
		json_array_append_new(
			json_object_get(answer, "warnings"),
			json_string(
				"the recorder was behind, so some samples or JIT names are missing"));
	request->done(request->context, answer, &fds, error);
}

bool flight_snapshot(struct sink *sink, snapshot_fn *done, void *context,
		     GError **error)
{
	struct flight *flight = sink->own;
	struct snapshot_request *request;

	if (!pipeline_flush(sink->pipeline, error))
		return false;
	request = g_new(struct snapshot_request, 1);
	*request = (struct snapshot_request){ sink,
					      pipeline_elapsed(sink->pipeline),
					      done, context };
	g_queue_push_tail(&flight->snapshots, request);
	pipeline_barrier(sink->pipeline, request->until, on_barrier, request);
	return true;
}

struct last_stretch {
	json_t *plan;
	struct packet_fds pieces;
	json_t *saved;
};

static bool save_stretch(struct output *output, void *context, GError **error)
{
	struct last_stretch *last = context;

	json_decref(last->saved);
	last->saved = snapshot_save(last->plan, &last->pieces, output, error);
	return last->saved;
}

static bool flight_finish(struct sink *sink, const char *reason, GError **error)
{
	struct flight *flight = sink->own;
	struct last_stretch last = {};

	if (!prof_writer_flush(sink->writer, error))
		return false;
	last.plan = plan(sink, pipeline_elapsed(sink->pipeline), reason,
			 &last.pieces, error);
	if (last.plan && rescue_save(&sink->output, save_stretch, &last, error))
		flight->saved = json_incref(last.saved);
	json_decref(last.saved);
	json_decref(last.plan);
	return flight->saved;
}

static void flight_report(const struct sink *sink, json_t *status)
{
	const struct flight *flight = sink->own;
	json_t *warnings = json_object_get(status, "warnings");

	set_number(status, "keep", sink->config->keep);
	if (flight->saved) {
		json_object_del(status, "waits");
		json_object_del(status, "waits_lost");
		json_array_extend(warnings,
				  json_object_get(flight->saved, "warnings"));
		json_incref(warnings);
		json_object_update(status, flight->saved);
		json_object_set_new(status, "warnings", warnings);
		return;
	}
	set_number(status, "bytes", bytes_held(sink));
	set_number(status, "held",
		   pipeline_elapsed(sink->pipeline) - flight->pieces[0].from);
}

static void flight_close(struct sink *sink)
{
	struct flight *flight = sink->own;

	while (flight->count)
		drop_oldest(flight);
	json_decref(flight->saved);
	g_free(flight);
}

const struct sink_kind sink_flight = {
	.open = flight_open,
	.finish = flight_finish,
	.tick = flight_tick,
	.report = flight_report,
	.close = flight_close,
};
