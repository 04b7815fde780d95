// SPDX-License-Identifier: GPL-2.0
/*
 * A perf.data file as a capture back end. The file is read twice: once for a survey, and
 * then in time order, through the decoder and the pipeline. Nothing waits for anything,
 * since each binary is digested when a sample first needs it.
 */
#include "record/import/import.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/sort.h"
#include "record/import/binaries.h"
#include "record/import/describe.h"
#include "record/import/kernel.h"
#include "record/import/perf_maps.h"
#include "record/import/rounds.h"
#include "record/resolve/pipeline.h"

#define BATCH_BYTES (64 * KIB)
#define FLUSH_BYTES (1 * MIB)
#define MAX_OBJECTS (1U << 20)
#define NAMES_LISTED 4

/* The pipeline lets go of old mappings only as it ticks. */
#define MAPS_BYTES_PER_TICK (2 * MIB)

/* There is a tally for each CPU and event. These bound their memory, and their time. */
#define MAX_TALLIES (1U << 18)
#define MAX_TALLY_READS (1U << 24)
#define TALLY_INTERVAL (NS_PER_S / TICKS_PER_S)

struct import {
	struct capture capture; /* first, as the back end's state */
	struct perf_data file;
	struct survey survey;
	struct origin origin;
	struct binaries binaries;
	struct recorded_kernel kernel;
	struct perf_maps perf_maps;
	struct rounds rounds;
	struct decoder *decoder;
	struct perf_stream *streams; /* by event */
	struct pipeline pipeline;
	uint64_t now;
	uint64_t tally_interval;
	uint64_t next_tally;
	uint64_t maps_bytes; /* since the last tick */
	uint64_t malformed;
	bool ended;
	GError *error;
};

static struct import *import_of(struct capture *capture)
{
	return (struct import *)capture;
}

static bool import_open(struct capture *capture, GError **error)
{
	const struct survey *survey = &import_of(capture)->survey;
	uint32_t events = survey->file->events->len;

	capture->info = (struct sprof_info){
		.nr_cpus = MIN(survey->nr_cpus, MAX_TALLIES / MAX(events, 1)),
		.max_sources = events,
		.max_record_bytes = DECODER_MAX_RECORD_BYTES,
		.max_objects = MAX_OBJECTS,
	};
	import_list_events(survey, capture);
	if (capture->events->len)
		return true;
	return fail(
		error,
		survey->file->cut || !events ?
			"this perf.data ends before its first event, and holds no samples" :
			"this perf.data has no event that takes samples");
}

static int import_start(struct capture *capture)
{
	return 0;
}

static int import_read(struct capture *capture, void *buffer, size_t room)
{
	struct import *import = import_of(capture);
	size_t size = decoder_read(import->decoder, buffer, room);
	const struct sprof_record *record;

	for (size_t at = 0; at < size; at += record->size) {
		record = buffer + at;
		if (record->type == SPROF_RECORD_MAPS)
			import->maps_bytes += record->size;
	}
	return size || import->ended ? (int)size : -EAGAIN;
}

static int import_stats(struct capture *capture, struct sprof_stats *stats,
			uint64_t *date)
{
	struct import *import = import_of(capture);

	decoder_stats(import->decoder, stats);
	stats->started = import->survey.first ?: 1;
	stats->now = MAX(import->now, stats->started);
	stats->stopped = import->ended ? stats->now : 0;
	*date = import->origin.epoch + stats->now;
	return 0;
}

static int import_load_table(struct capture *capture,
			     const struct sprof_table *table)
{
	return 0;
}

static void import_forget_object(struct capture *capture, uint32_t object)
{
	decoder_forget(import_of(capture)->decoder, object);
}

static int import_name_address(struct capture *capture, struct sprof_ksym *ksym)
{
	return recorded_kernel_name(&import_of(capture)->kernel, ksym) ?
		       0 :
		       -ENOENT;
}

static GBytes *import_digest_object(struct capture *capture,
				    struct sprof_object_record *object,
				    char **path, GError **error)
{
	struct import *import = import_of(capture);
	const struct perf_file *file =
		decoder_file(import->decoder, object->object);

	*path = g_strdup(file->path);
	return binaries_digest(&import->binaries, file, object, error);
}

static char *import_kernel_build_id(struct capture *capture, const char *module)
{
	return recorded_kernel_build_id(&import_of(capture)->kernel, module);
}

static const struct capture_ops capture_perf_data = {
	.name = "perf.data",
	.open = import_open,
	.start = import_start,
	.read = import_read,
	.stats = import_stats,
	.load_table = import_load_table,
	.forget_object = import_forget_object,
	.name_address = import_name_address,
	.digest_object = import_digest_object,
	.kernel_build_id = import_kernel_build_id,
};

static bool drain(struct import *import, GError **error)
{
	struct pipeline *pipeline = &import->pipeline;

	while (decoder_pending(import->decoder))
		if (!pipeline_run(pipeline, error))
			return false;
	if (import->maps_bytes >= MAPS_BYTES_PER_TICK) {
		import->maps_bytes = 0;
		if (!pipeline_tick(pipeline, error))
			return false;
	}
	return prof_writer_pending(pipeline->writer) < FLUSH_BYTES ||
	       samples_flush(pipeline->samples, error);
}

/* A filter by time takes idle and lost samples from the tallies that it covers. */
static bool advance(struct import *import, uint64_t time, GError **error)
{
	if (time >= import->next_tally) {
		import->next_tally = time + import->tally_interval;
		if (!tallies_update(&import->pipeline.tallies, error))
			return false;
	}
	import->now = MAX(import->now, time);
	return true;
}

static bool is_wanted(const struct import *import, int event,
		      const struct perf_event_header *record,
		      const struct perf_fields *fields)
{
	if (record->type == PERF_RECORD_LOST)
		return !import->survey.has_loss_totals;
	/* What "perf record --filter" has dropped is no loss. */
	if (record->type == PERF_RECORD_LOST_SAMPLES &&
	    record->misc & PERF_DATA_MISC_FILTERED)
		return false;
	return import_takes_event(perf_data_attr(&import->file, event)) ||
	       (record->type != PERF_RECORD_SAMPLE &&
		!is_loss_total(record, fields));
}

static void decode(void *context, const struct perf_event_header *record)
{
	struct import *import = context;
	struct perf_fields fields;
	int event = survey_parse(&import->file, record, &fields);

	if (import->error || !is_wanted(import, event, record, &fields) ||
	    !advance(import, fields.time, &import->error))
		return;
	decoder_add(import->decoder, &import->streams[event], record);
	if (decoder_pending(import->decoder) >= BATCH_BYTES)
		drain(import, &import->error);
}

static void sort(void *context, const struct perf_event_header *record)
{
	struct import *import = context;
	struct perf_fields fields;

	if (record->type == PERF_DATA_FINISHED_ROUND)
		rounds_next(&import->rounds);
	if (record->type >= PERF_DATA_ATTR)
		return;
	if (survey_parse(&import->file, record, &fields) < 0)
		import->malformed++;
	else
		rounds_add(&import->rounds, record, fields.time);
}

/* The process's samples must have asked for their names by now. */
static void on_ended(void *context, const struct sprof_task *task)
{
	struct import *import = context;

	if (!import->error)
		drain(import, &import->error);
	perf_maps_ended(&import->perf_maps, task, import->now);
}

/* "a, b and 3 more", without repeats. */
static char *list_names(GPtrArray *names)
{
	GString *list = g_string_new(NULL);
	const char *last = NULL;
	unsigned int count = 0;

	for_each_pointer(const char, name, names) {
		if (g_strcmp0(name, last) && count++ < NAMES_LISTED)
			g_string_append_printf(list, "%s%s", last ? ", " : "",
					       name);
		last = name;
	}
	if (count > NAMES_LISTED)
		g_string_append_printf(list, " and %u more",
				       count - NAMES_LISTED);
	return g_string_free(list, false);
}

static void warn_of_names(struct import *import)
{
	const struct binaries *binaries = &import->binaries;
	g_autofree char *missing = list_names(binaries->missing);
	g_autofree char *unchecked = list_names(binaries->unchecked);
	g_autofree char *modules = list_names(import->kernel.unnamed_modules);
	struct capture *capture = &import->capture;

	if (binaries->missing->len)
		capture_warn(
			capture,
			"there are no names or callers in %s (%s%s); name the recorded build, or its directory, with -b",
			missing,
			binaries->missing->len > 1 ? "the first: " : "",
			binaries->why_missing);
	if (binaries->unchecked->len)
		capture_warn(
			capture,
			"nothing could check what -b gave for %s, so its names are wrong if it is another build; record with --buildid-mmap",
			unchecked);
	if (import->kernel.problem)
		capture_warn(capture,
			     "the kernel's functions have no names: %s",
			     import->kernel.problem);
	if (import->kernel.unnamed_modules->len)
		capture_warn(
			capture,
			"the kernel modules %s have no names, as no build ID shows that the same are loaded now",
			modules);
}

static void warn_of_count(struct import *import, uint64_t count,
			  const char *what)
{
	if (count)
		capture_warn(&import->capture, "%" PRIu64 " %s", count, what);
}

static void warn(struct import *import)
{
	const struct decoder_counts *counts = decoder_counts(import->decoder);
	const uint64_t *records = import->survey.records;

	import_warn_of_contents(&import->survey, &import->capture);
	warn_of_count(
		import, import->malformed + counts->malformed,
		"of the records are malformed or of no known event, and are left out");
	warn_of_count(
		import, import->rounds.late,
		"of the records are far out of order, so some samples may have met the wrong mappings");
	warn_of_count(import, counts->unmapped,
		      "of the samples ran in code that no record maps");
	if (records[PERF_RECORD_LOST] || import->survey.has_loss_totals)
		capture_warn(
			&import->capture,
			"perf lost records; if any were mappings, some names are missing or wrong; record with a larger -m");
	warn_of_names(import);
}

/* Without its end, the profile is known to be cut short, as the file is. */
static bool finish(struct import *import, GError **error)
{
	const struct perf_data *file = &import->file;
	struct pipeline *pipeline = &import->pipeline;
	struct prof_note end = { .kind = PROF_NOTE_END,
				 .text = "perf record ended" };

	if (!drain(import, error))
		return false;
	import->ended = true;
	if (!pipeline_run(pipeline, error))
		return false;
	backlog_give_up(pipeline->backlog);
	perf_maps_answer(&import->perf_maps, pipeline->writer,
			 &import->capture);
	warn(import);
	if (!tallies_update(&pipeline->tallies, error))
		return false;
	end.time = pipeline_file_time(pipeline);
	if (!file->cut && !file->unfinished && !file->damage)
		prof_add_note(pipeline->writer, &end);
	return samples_flush(pipeline->samples, error);
}

static bool run(struct import *import, GError **error)
{
	bool ok;

	jit_symbols_divert(import->pipeline.jit, perf_maps_ask,
			   &import->perf_maps);
	if (!pipeline_start(&import->pipeline, error))
		return false;
	rounds_init(&import->rounds, decode, import);
	ok = perf_data_read(&import->file, sort, import, error);
	rounds_finish(&import->rounds);
	if (!import->error)
		return ok && finish(import, error);
	g_propagate_error(ok ? error : NULL, import->error);
	return false;
}

/* A lost tick weighs a clock's period, whatever a late sample before it weighed. */
static void fix_period(struct perf_event_attr *attr)
{
	if (!import_is_clock(attr) || !attr->freq || !attr->sample_freq)
		return;
	attr->sample_period = NS_PER_S / attr->sample_freq;
	attr->freq = false;
}

static void create_decoder(struct import *import, uint32_t depth)
{
	const struct sprof_info *info = &import->capture.info;
	uint64_t lasted = import->survey.last - import->survey.first;

	import->decoder = decoder_create(&(struct decoder_config){
		.depth = depth,
		.nr_cpus = info->nr_cpus,
		.nr_sources = info->max_sources,
		.hooks.ended = on_ended,
		.context = import,
	});
	import->streams = g_new0(struct perf_stream, info->max_sources);
	for (uint32_t i = 0; i < info->max_sources; i++) {
		import->streams[i].attr =
			*perf_data_attr(&import->file, (int)i);
		import->streams[i].source = i;
		fix_period(&import->streams[i].attr);
	}
	import->tally_interval =
		MAX(TALLY_INTERVAL, lasted / (MAX_TALLY_READS / info->nr_cpus /
					      info->max_sources));
}

static bool write_profile(struct import *import, const char *const *places,
			  int fd, GError **error)
{
	const struct record_config config = { .depth = DECODER_MAX_DEPTH };
	struct survey *survey = &import->survey;
	json_auto_t *description =
		import_describe(survey, &import->origin, &import->capture);
	struct prof_writer *writer = prof_writer_create(fd, description, error);
	bool ok;

	if (!writer)
		return false;
	recorded_kernel_init(&import->kernel, survey, &import->origin, places);
	binaries_init(&import->binaries, survey, &import->origin, places);
	import->binaries.same_kernel = import->kernel.is_running;
	perf_maps_init(&import->perf_maps, survey, &import->origin);
	create_decoder(import, config.depth);
	pipeline_init(&import->pipeline, &import->capture, writer, &config);

	ok = run(import, error);

	pipeline_deinit(&import->pipeline);
	decoder_destroy(import->decoder);
	g_free(import->streams);
	perf_maps_deinit(&import->perf_maps);
	binaries_deinit(&import->binaries);
	recorded_kernel_deinit(&import->kernel);
	prof_writer_destroy(writer);
	return ok;
}

/* The unwind step is compiled for one architecture. */
static bool check_arch(const struct import *import, GError **error)
{
	for_each_item(struct perf_data_event, event, import->file.events)
		if (!import->origin.same_arch &&
		    event->attr.sample_type & PERF_SAMPLE_REGS_USER)
			return fail(
				error,
				"its stacks are of another architecture, and only a machine of that kind can unwind them; run 'sprofalyze export -t sprof' there");
	return true;
}

static bool convert(struct import *import, const char *const *places, int fd,
		    GError **error)
{
	bool ok = survey_take(&import->survey, &import->file, error);

	if (ok) {
		import->origin = origin_find(&import->survey);
		ok = capture_open(&import->capture, &capture_perf_data,
				  error) &&
		     check_arch(import, error) &&
		     write_profile(import, places, fd, error);
		capture_close(&import->capture);
	}
	survey_deinit(&import->survey);
	return ok;
}

static int import_file(int fd, bool spooled, const char *const *places,
		       GError **error)
{
	g_autofree struct import *import = g_new0(struct import, 1);
	int profile = memfd_create("profile", MFD_CLOEXEC);
	bool ok;

	if (profile < 0) {
		fail_errno(error, "cannot make a file in memory");
		return -1;
	}
	ok = perf_data_open(&import->file, fd, error);
	if (spooled)
		import->file.created = 0;
	ok = ok && convert(import, places, profile, error);
	perf_data_close(&import->file);
	if (ok && !lseek(profile, 0, SEEK_SET))
		return profile;
	close(profile);
	return -1;
}

int import_perf_data(int fd, const char *const *places, GError **error)
{
	int spool, profile;

	if (lseek(fd, 0, SEEK_CUR) >= 0)
		return import_file(fd, false, places, error);
	spool = import_spool(fd, error);
	if (spool < 0)
		return -1;
	profile = import_file(spool, true, places, error);
	close(spool);
	return profile;
}
