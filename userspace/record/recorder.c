// SPDX-License-Identifier: GPL-2.0
#include "record/recorder.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/control.h"
#include "record/coverage.h"
#include "record/describe.h"
#include "record/flight.h"
#include "record/registry.h"
#include "record/series.h"
#include "record/sources.h"

#define TICK_NS (NS_PER_S / TICKS_PER_S)
#define NEVER UINT64_MAX
#define FLUSH_BYTES (1 * MIB)
#define BUSY_MS 10 /* between rounds, while an answer or a copy is awaited */
#define SPARE_FDS (256 + PACKET_MAX_FDS + RUNTIMES_MAX_WATCHERS)

/* How long a stopped recording waits for the files that its samples need. */
#define FINISH_TIMEOUT (30 * NS_PER_S)

/* A command that fails within this has not earned the place of a good profile. */
#define TRIAL (1 * NS_PER_S)

#define NO_ROOM "--max-size leaves no room for samples; give a larger size"

enum state {
	WAITING,
	RECORDING,
	FINISHING,
	ENDED
};

enum {
	POLL_CALLER,
	POLL_DEVICE,
	POLL_RUNTIMES,
	POLL_CONTROL,
	POLL_READERS = POLL_CONTROL + CONTROL_FDS,
	NR_POLLED = POLL_READERS + OBJECTS_MAX_READERS,
};

struct recorder {
	const struct record_config *config;
	struct device device;
	struct control *control;
	struct sink sink; /* once its writer is set, so are the next two */
	struct stream stream;
	struct tallies tallies;
	struct coverage *coverage; /* or NULL */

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
	if (ioctl(r->device.fd, SPROF_IOC_START, 0))
		return fail_errno(error, "cannot start sampling");
	r->state = RECORDING;
	r->deadline = r->config->duration ? now() + r->config->duration : NEVER;
	if (!tallies_update(&r->tallies, error))
		return false;
	samples_set_origin(r->stream.samples, r->tallies.stats.started);
	runtimes_set_clock(r->stream.runtimes, r->tallies.stats.now);
	runtimes_set_origin(r->stream.runtimes, r->tallies.stats.started);
	return true;
}

void recorder_stop(struct recorder *r, const char *reason)
{
	if (r->state >= FINISHING)
		return;
	if (r->state == RECORDING)
		ioctl(r->device.fd, SPROF_IOC_STOP, 0);
	else
		r->stream.ended = true;
	r->state = FINISHING;
	r->deadline = now() + FINISH_TIMEOUT;
	r->reason = reason;
}

void recorder_command_ended(struct recorder *r, bool failed)
{
	recorder_stop(r, failed && now() < r->committed + TRIAL ?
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
	return !r->coverage || coverage_update(r->coverage, r->sink.writer,
					       r->stream.loaded, error);
}

static bool flush(struct recorder *r, GError **error)
{
	g_autoptr(GError) cause = NULL;

	if (!update_coverage(r, error))
		return false;
	if (!samples_flush(r->stream.samples, &cause))
		return output_explain(&r->sink.output, cause, error);
	r->kept = samples_written(r->stream.samples);
	if (r->sink.kind == &sink_file && sink_is_full(&r->sink))
		recorder_stop(r, "the file reached --max-size");
	return true;
}

/* After a failed write only the counts and the note are worth another try. */
static void finish(struct recorder *r)
{
	recorder_stop(r, "it failed");
	if (!r->error) {
		backlog_give_up(r->stream.backlog);
		if (tallies_settle(&r->tallies, r->stream.samples, &r->error))
			flush(r, &r->error);
	}
	/* The note will vouch for every block that has not run. */
	if (r->error)
		update_coverage(r, NULL);
	tallies_update(&r->tallies, r->error ? NULL : &r->error);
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
	stream_tick(&r->stream);
	if (!tallies_update(&r->tallies, error))
		return false;
	if (config->pids->len && !config->command && !r->tallies.stats.threads)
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
	} else if (r->stream.ended) {
		backlog_give_up(r->stream.backlog);
		r->deadline = NEVER;
	}
	return true;
}

static bool wait_for_work(struct recorder *r, struct pollfd *fds,
			  GError **error)
{
	uint64_t wake = MIN(r->next_tick, r->deadline), time = now();
	int timeout = 0;

	if (!r->stream.more && wake > time)
		timeout = (wake - time + NS_PER_MS - 1) / NS_PER_MS;
	if (control_is_busy(r->control) || objects_are_busy(r->stream.objects))
		timeout = MIN(timeout, BUSY_MS);
	fds[POLL_DEVICE] = (struct pollfd){
		.fd = r->state == WAITING || r->stream.ended ? -1 :
							       r->device.fd,
		.events = POLLIN,
	};
	control_prepare(r->control, fds + POLL_CONTROL);
	runtimes_prepare(r->stream.runtimes, fds + POLL_RUNTIMES);
	objects_prepare(r->stream.objects, fds + POLL_READERS);
	return poll(fds, NR_POLLED, timeout) >= 0 || errno == EINTR ||
	       fail_errno(error, "cannot wait for samples");
}

/* One buffer a round, so that a flood of samples starves nothing else. */
static bool work(struct recorder *r, const struct pollfd *fds, GError **error)
{
	if (now() >= r->deadline && !meet_deadline(r, error))
		return false;
	runtimes_dispatch(r->stream.runtimes, fds + POLL_RUNTIMES);
	objects_dispatch(r->stream.objects, fds + POLL_READERS);
	if (r->state != WAITING && !r->stream.ended &&
	    !stream_read(&r->stream, error))
		return false;
	control_dispatch(r->control, fds + POLL_CONTROL);

	/* A tick waits a little for the rings to be empty, to flush them too. */
	if (now() >= r->next_tick + (r->stream.more ? TICK_NS / 2 : 0))
		return tick(r, error);
	return prof_writer_pending(r->sink.writer) < FLUSH_BYTES ||
	       flush(r, error);
}

bool recorder_run(struct recorder *r, int fd)
{
	while (r->state != ENDED) {
		struct pollfd fds[NR_POLLED] = {
			[POLL_CALLER] = { .fd = fd, .events = POLLIN }
		};

		if (stream_finished(&r->stream) ||
		    !wait_for_work(r, fds, &r->error) ||
		    !work(r, fds, &r->error))
			finish(r);
		else if (fds[POLL_CALLER].revents)
			return true;
	}
	return false;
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
	const struct tallies *tallies = &r->tallies;
	json_t *status, *warnings = describe_list(tallies->warnings);
	json_auto_t *of_jit =
		describe_list(runtimes_warnings(r->stream.runtimes));
	const struct prof_tally *total = &tallies->total;

	json_array_extend(warnings, of_jit);
	status = json_pack(
		"{ss si so ss sI sI sI sI sI so ss*}", "name", r->config->name,
		"pid", getpid(), "file", describe_text(r->sink.output.path),
		"state", states[r->state], "bytes",
		(json_int_t)prof_writer_size(r->sink.writer), "duration",
		(json_int_t)tallies->elapsed, "frequency",
		(json_int_t)r->config->frequency, "kept",
		(json_int_t)r->kept.samples, "lost",
		count_lost(r, total->taken, r->kept.samples, total->lost),
		"warnings", warnings, "reason", r->reason);
	json_object_set(status, "events", r->device.events);
	json_object_update_new(
		status, json_pack("{so sb}", "remarks",
				  describe_list(r->sink.output.remarks),
				  "misplaced", r->sink.output.misplaced));
	if (r->coverage)
		json_object_set_new(status, "coverage",
				    coverage_status(r->coverage));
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
				    describe_text(r->error->message));
	if (r->sink.kind->report)
		r->sink.kind->report(&r->sink, status);
	return status;
}

static json_t *refuse(const char *why)
{
	return json_pack("{so}", "refused", describe_text(why));
}

static json_t *add_mark(struct recorder *r, const char *text)
{
	struct prof_note note = { .kind = PROF_NOTE_MARK, .text = text };
	g_autoptr(GError) error = NULL;

	if (!text)
		return refuse("a mark needs a text");
	if (r->state == WAITING)
		return refuse("its --delay has not passed; mark it later");
	if (r->state != RECORDING)
		return refuse("it has stopped sampling");
	/* This reads the clock that the samples are timed by. */
	if (!tallies_update(&r->tallies, &error))
		return refuse(error->message);
	note.time = tallies_file_time(&r->tallies);
	prof_add_note(r->sink.writer, &note);
	return json_pack("{sI}", "time", (json_int_t)note.time);
}

static json_t *take_snapshot(struct recorder *r, json_t *progress,
			     struct packet_fds *fds)
{
	g_autoptr(GError) error = NULL;

	if (r->sink.kind != &sink_flight)
		return refuse(
			"it was started without --keep; its file can be read as it grows");
	if (r->state == WAITING)
		return refuse("its --delay has not passed; ask again later");
	return flight_snapshot(&r->sink, progress, fds, &error) ?:
		       refuse(error->message);
}

static json_t *answer(void *context, const char *request, json_t *arguments,
		      struct packet_fds *fds)
{
	struct recorder *r = context;

	if (!strcmp(request, "status")) {
		/* A failure is left for the next tick to report. */
		update_coverage(r, NULL);
		return recorder_status(r);
	}
	if (!strcmp(request, "stop")) {
		recorder_stop(r, RECORDER_STOPPED);
		return NULL;
	}
	if (!strcmp(request, "snapshot"))
		return take_snapshot(r, arguments, fds);
	if (!strcmp(request, "mark"))
		return add_mark(r, json_string_value(
					   json_object_get(arguments, "text")));
	return refuse("it is from an older release, which lacks this request");
}

/* Or a recorder that waits for --on-rotate would seem stuck. */
static void answer_meanwhile(void *context)
{
	struct recorder *r = context;
	struct pollfd fds[CONTROL_FDS];

	control_prepare(r->control, fds);
	if (poll(fds, CONTROL_FDS, 0) > 0)
		control_dispatch(r->control, fds);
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
	sink->description = describe_recording(config, &r->device);
	fd = sink->kind->open(sink, error);
	if (fd < 0)
		return false;
	sink->writer = prof_writer_create(fd, sink->description, &cause);
	if (!sink->writer)
		return output_explain(&sink->output, cause, error);
	stream_init(&r->stream, &r->device, sink->writer, config);
	tallies_init(&r->tallies, &r->device, sink->writer, config);
	if (sink_is_full(sink))
		return fail(error, NO_ROOM);
	return flush(r, error);
}

static bool add_sources(struct recorder *r, GError **error)
{
	if (r->config->cover) {
		r->coverage = coverage_create(&r->device, r->config, error);
		if (!r->coverage)
			return false;
	}
	return !config_takes_samples(r->config) ||
	       sources_add(&r->device, r->config, error);
}

static bool prepare(struct recorder *r, GError **error)
{
	const struct record_config *config = r->config;

	if (!device_open(&r->device, error))
		return false;
	r->control = control_create(config->name, answer, r, error);
	if (!r->control || !device_set_up(&r->device, config, error) ||
	    !add_sources(r, error) || !begin_file(r, error))
		return false;
	allow_descriptors(r->device.info.max_objects + SPARE_FDS);
	r->next_tick = now() + TICK_NS;
	if (r->state != WAITING)
		return fail(error, NO_ROOM);
	r->deadline = now() + config->delay;
	return config->delay || start_sampling(r, error);
}

struct recorder *recorder_create(const struct record_config *config,
				 GError **error)
{
	struct recorder *r = g_new0(struct recorder, 1);

	r->config = config;
	r->sink = (struct sink){ .config = config,
				 .stream = &r->stream,
				 .tallies = &r->tallies,
				 .output = OUTPUT_CLOSED,
				 .meanwhile = answer_meanwhile,
				 .context = r };
	if (prepare(r, error))
		return r;
	recorder_destroy(r);
	return NULL;
}

/* An orderly end replaces this. */
static void leave_word_of_death(const struct recorder *r)
{
	json_auto_t *status = recorder_status(r);

	json_object_set_new(status, "state", json_string(RECORDER_KILLED));
	registry_save_result(r->config->name, status);
}

/* Under the lock, so that two recorders cannot both take one file. */
bool recorder_commit(struct recorder *r, GError **error)
{
	int lock = registry_lock(error);

	if (lock < 0)
		return false;
	if (r->sink.kind->commit(&r->sink, error)) {
		r->committed = now();
		registry_drop_result(r->config->name);
		if (r->config->leave_result)
			leave_word_of_death(r);
	}
	close(lock);
	return r->committed;
}

void recorder_destroy(struct recorder *r)
{
	json_auto_t *result = r->state == ENDED ? recorder_status(r) : NULL;

	if (r->sink.writer) {
		tallies_deinit(&r->tallies);
		stream_deinit(&r->stream);
	}
	coverage_destroy(r->coverage);
	device_close(&r->device);
	sink_close(&r->sink);
	if (r->committed)
		registry_drop_result(r->config->name);
	/* Last, so that whoever is told of the end finds the module unused. */
	if (r->control)
		control_destroy(r->control, result, r->config->leave_result);
	g_clear_error(&r->error);
	g_free(r);
}
