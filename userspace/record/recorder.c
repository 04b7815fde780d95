// SPDX-License-Identifier: GPL-2.0
#include "record/recorder.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/resource.h>
#include <unistd.h>

#include "helper/fork_server.h"
#include "record/capture/backend.h"
#include "record/capture/sources.h"
#include "record/control/control.h"
#include "record/control/directory.h"
#include "record/control/registry.h"
#include "record/describe.h"
#include "record/kcov/kcov.h"
#include "record/output/flight.h"

#define TICK_NS (NS_PER_S / TICKS_PER_S)
#define NEVER UINT64_MAX
#define FLUSH_BYTES (1 * MIB)
#define BUSY_MS \
	10 /* between rounds, while the module's copy of a file is awaited */
#define SPARE_FDS (256 + PACKET_MAX_FDS + 2 * JIT_MAX_READERS)

/* How long a stopped recording waits for the files that its samples need. */
#define FINISH_TIMEOUT (30 * NS_PER_S)

/* A command that fails within this has not earned the place of a good profile. */
#define TRIAL (1 * NS_PER_S)

#define SIGNALLED 128 /* plus the signal, in an exit status */

#define NO_ROOM "--max-size leaves no room for samples; give a larger size"

enum state {
	WAITING,
	RECORDING,
	FINISHING,
	ENDED
};

struct recorder {
	const struct record_config *config;
	struct capture capture;
	struct control *control; /* or NULL */
	struct sink sink; /* once its writer is set, so is the pipeline */
	struct pipeline pipeline;
	struct kcov *coverage; /* or NULL */

	GSource *waker; /* of the main loop, for records and for the times below */
	void *polled; /* the capture's tag in that, while records can come */

	enum state state;
	uint64_t deadline; /* of the state */
	uint64_t next_tick;
	uint64_t committed; /* when; 0 until then */
	struct sample_counts kept; /* that have reached the file */
	const char *reason;
	GError *error;
};

static uint64_t now(void)
{
	return g_get_monotonic_time() * NS_PER_US;
}

static bool start_sampling(struct recorder *r, GError **error)
{
	if (!pipeline_start(&r->pipeline, error))
		return false;
	steal_start(&r->pipeline.tallies.steal);
	r->state = RECORDING;
	r->deadline = r->config->duration ? now() + r->config->duration : NEVER;
	r->polled = g_source_add_unix_fd(r->waker, r->capture.fd, G_IO_IN);
	return true;
}

static void stop_polling(struct recorder *r)
{
	if (r->polled)
		g_source_remove_unix_fd(r->waker, g_steal_pointer(&r->polled));
	g_source_set_ready_time(r->waker, -1);
}

void recorder_stop(struct recorder *r, const char *reason)
{
	if (r->state >= FINISHING)
		return;
	if (r->state == RECORDING)
		r->capture.ops->stop(&r->capture);
	else
		r->pipeline.ended = true;
	r->state = FINISHING;
	r->deadline = now() + FINISH_TIMEOUT;
	r->reason = reason;
}

void recorder_command_ended(struct recorder *r, int status)
{
	r->capture.command_killed = status > SIGNALLED;
	recorder_stop(r, status && now() < r->committed + TRIAL ?
				 RECORDER_COMMAND_FAILED :
				 RECORDER_COMMAND_ENDED);
}

static void settle_output(struct recorder *r)
{
	output_settle(&r->sink.output,
		      r->error ||
			      !g_strcmp0(r->reason, RECORDER_COMMAND_FAILED));
}

static bool update_coverage(struct recorder *r, GError **error)
{
	return !r->coverage || kcov_update(r->coverage, r->sink.writer,
					   r->pipeline.loaded, error);
}

static bool flush(struct recorder *r, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!update_coverage(r, error))
		return false;
	if (!samples_flush(r->pipeline.samples, &cause))
		return output_explain(&r->sink.output, cause, error);
	r->kept = samples_written(r->pipeline.samples);
	if (r->sink.kind == &sink_file && sink_is_full(&r->sink))
		recorder_stop(r, "the file reached --max-size");
	return true;
}

/* After a failed write, only the counts and the end note are worth another try. */
static void finish(struct recorder *r)
{
	recorder_stop(r, "it failed");
	stop_polling(r);
	if (!r->error) {
		backlog_give_up(r->pipeline.backlog);
		if (tallies_settle(&r->pipeline.tallies, r->pipeline.samples,
				   &r->error))
			flush(r, &r->error);
	}
	pipeline_give_up_barriers(&r->pipeline);
	/* In a file that has its end note, a block that is not marked has not run. */
	if (r->error)
		update_coverage(r, NULL);
	tallies_update(&r->pipeline.tallies, r->error ? NULL : &r->error);
	/* A file that is committed only now is judged afterwards. */
	if (r->sink.output.aside)
		settle_output(r);
	r->sink.kind->finish(&r->sink, r->error ? r->error->message : r->reason,
			     r->error ? NULL : &r->error);
	settle_output(r);
	r->state = ENDED;
}

static bool tick(struct recorder *r, GError **error)
{
	const struct record_config *config = r->config;

	r->next_tick = now() + TICK_NS;
	if (now() >= r->committed + TRIAL)
		settle_output(r);
	if (!pipeline_tick(&r->pipeline, error))
		return false;
	if (config->pids->len && !config->command &&
	    !r->pipeline.tallies.stats.threads)
		recorder_stop(r, "the processes have ended");
	return flush(r, error) &&
	       (r->state != RECORDING || !r->sink.kind->tick ||
		r->sink.kind->tick(&r->sink, error));
}

static bool meet_deadline(struct recorder *r, GError **error)
{
	if (r->state == WAITING)
		return start_sampling(r, error);
	if (r->state == RECORDING) {
		recorder_stop(r, "--duration has passed");
	} else if (r->pipeline.ended) {
		backlog_give_up(r->pipeline.backlog);
		r->deadline = NEVER;
	}
	return true;
}

static void wait_for_work(struct recorder *r)
{
	uint64_t wake = MIN(r->next_tick, r->deadline);

	if (objects_are_busy(r->pipeline.objects))
		wake = MIN(wake, now() + BUSY_MS * NS_PER_MS);
	if (r->pipeline.ended)
		stop_polling(r);
	g_source_set_ready_time(r->waker, (wake + NS_PER_US - 1) / NS_PER_US);
	g_main_context_iteration(NULL, !r->pipeline.more);
}

static bool work(struct recorder *r, GError **error)
{
	if (now() >= r->deadline && !meet_deadline(r, error))
		return false;
	if (r->state != WAITING && !pipeline_run(&r->pipeline, error))
		return false;

	/* A tick waits a little for the rings to be empty, to flush them too. */
	if (now() >= r->next_tick + (r->pipeline.more ? TICK_NS / 2 : 0))
		return tick(r, error);
	return prof_writer_pending(r->sink.writer) < FLUSH_BYTES ||
	       flush(r, error);
}

static gboolean on_callers_fd(int fd, GIOCondition condition, void *watch)
{
	*(guint *)watch = 0;
	return G_SOURCE_REMOVE;
}

bool recorder_run(struct recorder *r, int fd)
{
	guint watch = g_unix_fd_add(fd, G_IO_IN, on_callers_fd, &watch);

	while (watch && r->state != ENDED) {
		if (pipeline_finished(&r->pipeline)) {
			finish(r);
			break;
		}
		wait_for_work(r);
		if (!work(r, &r->error))
			finish(r);
	}
	g_clear_handle_id(&watch, g_source_remove);
	return r->state != ENDED;
}

/* After a failure, what never reached the file is lost too. */
static json_int_t count_lost(const struct recorder *r, uint64_t taken,
			     uint64_t kept, uint64_t lost)
{
	return r->error ? taken - MIN(kept, taken) : lost;
}

json_t *recorder_status(const struct recorder *r)
{
	static const char *const states[] = { "waiting", "recording",
					      "finishing", "ended" };
	const struct tallies *tallies = &r->pipeline.tallies;
	json_t *status, *warnings = texts_to_json(tallies->warnings);
	json_auto_t *of_jit =
		texts_to_json(jit_symbols_warnings(r->pipeline.jit));
	const struct prof_tally *total = &tallies->total;

	json_array_extend(warnings, of_jit);
	status = json_pack(
		"{ss si so ss sI sI sI sI sI so ss*}", "name", r->config->name,
		"pid", getpid(), "file", text_to_json(r->sink.output.path),
		"state", states[r->state], "bytes",
		(json_int_t)prof_writer_size(r->sink.writer), "duration",
		(json_int_t)tallies->elapsed, "frequency",
		(json_int_t)r->config->frequency, "kept",
		(json_int_t)r->kept.samples, "lost",
		count_lost(r, total->taken, r->kept.samples, total->lost),
		"warnings", warnings, "reason", r->reason);
	json_object_set_new(status, "backend",
			    json_string(r->capture.ops->name));
	json_object_set_new(status, "memory", json_integer(r->capture.memory));
	json_object_set_new(status, "events", describe_events(&r->capture));
	json_object_update_new(
		status, json_pack("{so sb}", "remarks",
				  texts_to_json(r->sink.output.remarks),
				  "misplaced", r->sink.output.misplaced));
	if (r->coverage)
		json_object_set_new(status, "coverage",
				    kcov_status(r->coverage));
	if (r->config->wall)
		json_object_update_new(
			status,
			json_pack("{sI sI}", "waits", (json_int_t)r->kept.waits,
				  "waits_lost",
				  count_lost(r, total->waits_taken,
					     r->kept.waits,
					     total->waits_lost)));
	if (r->error)
		json_object_set_new(status, "error",
				    text_to_json(r->error->message));
	if (r->sink.kind->report)
		r->sink.kind->report(&r->sink, status);
	return status;
}

static json_t *add_mark(struct recorder *r, const char *text, GError **error)
{
	struct prof_note note = { .kind = PROF_NOTE_MARK, .text = text };

	if (!text)
		fail(error, "a mark needs a text");
	else if (r->state == WAITING)
		fail(error, "its --delay has not passed; mark it later");
	else if (r->state != RECORDING)
		fail(error, "it has stopped sampling");
	/* This reads the clock that the samples are timed by. */
	if (*error || !tallies_update(&r->pipeline.tallies, error))
		return NULL;
	note.time = pipeline_file_time(&r->pipeline);
	prof_add_note(r->sink.writer, &note);
	return json_pack("{sI}", "time", (json_int_t)note.time);
}

static void on_snapshot(void *client, json_t *plan,
			const struct packet_fds *pieces, const GError *error)
{
	if (plan)
		control_answer(client, plan, pieces);
	else
		control_refuse(client, error->message);
}

static bool take_snapshot(struct recorder *r, struct control_client *client,
			  GError **error)
{
	if (r->sink.kind != &sink_flight)
		return fail(
			error,
			"it was started without --keep; its file can be read as it grows");
	if (r->state == WAITING)
		return fail(error,
			    "its --delay has not passed; ask again later");
	return flight_snapshot(&r->sink, on_snapshot, client, error);
}

static void on_request(void *context, struct control_client *client,
		       const char *request, const json_t *arguments)
{
	const json_t *text = json_object_get(arguments, "text");
	g_autoptr(GError) error = NULL;
	struct recorder *r = context;
	json_t *answer = NULL;

	if (!strcmp(request, "status")) {
		/* A failure is left for the next tick to report. */
		update_coverage(r, NULL);
		answer = recorder_status(r);
	} else if (!strcmp(request, "stop")) {
		recorder_stop(r, RECORDER_STOPPED);
	} else if (!strcmp(request, "snapshot")) {
		take_snapshot(r, client, &error);
	} else if (!strcmp(request, "mark")) {
		answer = add_mark(r, json_string_value(text), &error);
	} else {
		fail(&error,
		     "it is from an older release, which lacks this request");
	}
	if (error)
		control_refuse(client, error->message);
	else if (answer)
		control_answer(client, answer, NULL);
}

/* Every object that waits to be read holds a descriptor. */
static void allow_descriptors(rlim_t count)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_max = MAX(limit.rlim_max, count);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static bool begin_file(struct recorder *r, GError **error)
{
	const struct record_config *config = r->config;
	struct sink *sink = &r->sink;
	g_autoptr(GError) cause = NULL;
	int fd;

	sink->kind = config->rotate ? &sink_series :
		     config->keep   ? &sink_flight :
				      &sink_file;
	sink->description = describe_recording(config, &r->capture);
	fd = sink->kind->open(sink, error);
	if (fd < 0)
		return false;
	sink->writer = prof_writer_create(fd, sink->description, &cause);
	if (!sink->writer)
		return output_explain(&sink->output, cause, error);
	pipeline_init(&r->pipeline, &r->capture, sink->writer, config);
	if (sink_is_full(sink))
		return fail(error, NO_ROOM);
	return flush(r, error);
}

static bool add_sources(struct recorder *r, GError **error)
{
	if (r->config->cover) {
		r->coverage = kcov_create(&r->capture, r->config, error);
		if (!r->coverage)
			return false;
	}
	return !config_takes_samples(r->config) ||
	       sources_add(&r->capture, r->config, error);
}

/* A recording in the foreground can do without. */
static bool listen_for_requests(struct recorder *r, GError **error)
{
	const struct record_config *config = r->config;

	r->control = control_create(config->name, on_request, r, error);
	if (r->control || config->leave_result ||
	    !g_error_matches(*error, SPROF_ERROR, CONTROL_NO_DIRECTORY))
		return r->control;
	config->tell(
		"mark, snapshot and status cannot reach this recording: %s",
		(*error)->message);
	g_clear_error(error);
	return true;
}

static bool prepare(struct recorder *r, GError **error)
{
	const struct record_config *config = r->config;

	if (!backend_open(&r->capture, config, error))
		return false;
	if (!listen_for_requests(r, error) ||
	    !capture_set_up(&r->capture, config, error) ||
	    !add_sources(r, error))
		return false;
	/* Sampled as "exe", it would be merged with other programs of that name. */
	fork_server_await();
	if (!begin_file(r, error))
		return false;
	backend_announce(&r->capture, config);
	allow_descriptors(r->capture.info.max_objects + SPARE_FDS);
	r->next_tick = now() + TICK_NS;
	if (r->state != WAITING)
		return fail(error, NO_ROOM);
	r->deadline = now() + config->delay;
	return config->delay || start_sampling(r, error);
}

/* The work follows each round of the main loop, whatever has ended it. */
static gboolean on_wake(GSource *source, GSourceFunc callback, void *data)
{
	return G_SOURCE_CONTINUE;
}

struct recorder *recorder_create(const struct record_config *config,
				 GError **error)
{
	static GSourceFuncs waker = { .dispatch = on_wake };
	struct recorder *r = g_new0(struct recorder, 1);

	r->config = config;
	r->sink = (struct sink){ .config = config,
				 .pipeline = &r->pipeline,
				 .output = OUTPUT_CLOSED };
	r->waker = g_source_new(&waker, sizeof(GSource));
	g_source_attach(r->waker, NULL);
	if (prepare(r, error))
		return r;
	recorder_destroy(r);
	return NULL;
}

/* An orderly end replaces this. */
static void save_result_for_a_crash(const struct recorder *r)
{
	json_auto_t *status = recorder_status(r);

	json_object_set_new(status, "state", json_string(RECORDER_KILLED));
	registry_save_result(r->config->name, status);
}

/* Under the lock, so that two recorders cannot both take one file. */
bool recorder_commit(struct recorder *r, GError **error)
{
	int lock = r->control ? registry_lock(error) : -1;

	if (r->control && lock < 0)
		return false;
	if (!r->sink.kind->commit || r->sink.kind->commit(&r->sink, error)) {
		r->committed = now();
		if (r->control)
			registry_drop_result(r->config->name);
		if (r->config->leave_result)
			save_result_for_a_crash(r);
	}
	if (lock >= 0)
		close(lock);
	return r->committed;
}

void recorder_destroy(struct recorder *r)
{
	json_auto_t *result = r->state == ENDED ? recorder_status(r) : NULL;

	if (r->sink.writer)
		pipeline_deinit(&r->pipeline);
	g_source_destroy(r->waker);
	g_source_unref(r->waker);
	kcov_destroy(r->coverage);
	capture_close(&r->capture);
	sink_close(&r->sink);
	if (r->committed && r->control)
		registry_drop_result(r->config->name);
	/* Last, so that whoever is told of the end finds the module unused. */
	if (r->control)
		control_destroy(r->control, result, r->config->leave_result);
	g_clear_error(&r->error);
	g_free(r);
}
