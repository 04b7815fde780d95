// SPDX-License-Identifier: GPL-2.0
/*
 * The Firefox Profiler's "processed" JSON, which it upgrades from any earlier version.
 * Times are milliseconds from the start of the recording or its series. The columns of
 * samples and markers are printed as they come; as json_t they would take gigabytes.
 */
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "export/common.h"
#include "export/export.h"
#include "export/firefox_tables.h"
#include "model/json.h"
#include "model/waits.h"

/* The first that can hold source text, and the version of Gecko's format beside it. */
#define FORMAT_VERSION 64
#define GECKO_VERSION 34

#define PHASE_INSTANT 0
#define PHASE_INTERVAL 1

/*
 * A sample has no length there, so a selection of time would get all of a long wait or
 * none. And when the profiler merges tracks, it drops the weights and counts samples.
 * Whatever weighs several periods is therefore divided into pieces of about one, or of
 * more if there would be over this many.
 */
#define MAX_PIECES 1000000

/* A thread, for as long as it and its process kept their names. */
struct track {
	const struct model_thread *thread;
	uint32_t leader;
	GPtrArray *picks;
	uint64_t weight;
};

/* A sample, or one piece of it. */
struct point {
	uint64_t time;
	uint64_t weight;
	const struct pick *pick;
};

/* A wait if it has a @pick, and otherwise a mark. */
struct marker {
	uint64_t start;
	uint64_t end;
	uint32_t name;
	uint32_t category;
	const struct pick *pick;
};

struct writer {
	const struct selection *selection;
	const struct model *model;
	FILE *out;
	struct firefox_tables tables;
	uint64_t end; /* of the timeline */
	uint64_t piece; /* the weight of one */
	GHashTable *uses; /* see unique_id() */
	GHashTable *pids; /* by process: what unique_id() gave it */
	bool *marked; /* by series: a track has its marks */
};

/* Sets @from and @until to the part of @sample's span that is in the time range. */
static void clip(const struct selection *selection,
		 const struct model_sample *sample, uint64_t *from,
		 uint64_t *until)
{
	*until = MIN(sample->time, selection->filter->until ?: UINT64_MAX);
	*from = MIN(MAX(model_since(sample), selection->filter->from), *until);
}

static void clear_track(void *data)
{
	g_ptr_array_unref(((struct track *)data)->picks);
}

/* Heaviest first. */
static GArray *find_tracks(const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autoptr(GHashTable) known = string_table();
	g_autoptr(GArray) numbers = array_of(uint32_t);
	GArray *tracks = array_of(struct track);
	struct pairs rows;

	g_array_set_clear_func(tracks, clear_track);
	pairs_init(&rows);
	for_each_pick(pick, selection) {
		const struct model_sample *sample = pick->sample;
		const struct model_thread *thread =
			model_thread(model, sample->attr->thread);
		uint32_t leader =
			model_recording(model, sample->attr->recording)->leader;
		uint32_t *number =
			array_slot(numbers, pairs_intern(&rows, leader,
							 sample->attr->thread));
		struct track *track;

		if (!*number)
			*number = intern_number(
				known,
				g_strdup_printf("%u %u %p %p", leader,
						thread->identity, thread->name,
						thread->process),
				tracks->len + 1);
		track = array_slot(tracks, *number - 1);
		track->thread = thread;
		track->leader = leader;
		track->picks = track->picks ?: g_ptr_array_new();
		track->weight += pick->weight;
		g_ptr_array_add(track->picks, (void *)pick);
	}
	pairs_deinit(&rows);
	sort_heaviest(tracks, struct track, weight);
	return tracks;
}

/* Each piece is dated by its middle. Their weights add up exactly. */
static void add_points(const struct writer *writer, const struct pick *pick,
		       GArray *points)
{
	uint64_t from, until, count, length;

	clip(writer->selection, pick->sample, &from, &until);
	count = MAX(round((double)pick->weight / writer->piece), 1);
	length = (until - from) / count;
	for (uint64_t i = 0; i < count; i++) {
		struct point point = { from + i * length + length / 2,
				       pick->weight / count +
					       (i < pick->weight % count),
				       pick };

		g_array_append_val(points, point);
	}
}

static void put_ms(FILE *out, uint64_t ns)
{
	fprintf(out, "%" PRIu64, ns / (uint64_t)NS_PER_MS);
	if (ns % NS_PER_MS)
		fprintf(out, ".%06u", (unsigned int)(ns % NS_PER_MS));
}

/* Prints a column of @array, whose cell for each @item the statement that follows prints. */
#define for_each_cell(type, item, array, key, out)      \
	for (type *item = open_column(array, key, out); \
	     next_cell(array, item - (type *)(array)->data, out); item++)

static void *open_column(const GArray *array, const char *key, FILE *out)
{
	fprintf(out, "\"%s\":[", key);
	return array->data;
}

static bool next_cell(const GArray *array, size_t index, FILE *out)
{
	if (index == array->len)
		fputs("],\n", out);
	else if (index)
		fputc(',', out);
	return index < array->len;
}

/*
 * The graph of a track shows the CPU time since the sample before, as a share of the
 * time between the two. Ticks are uneven, and the profiler drops whatever exceeds 100%,
 * so that part is carried to the next sample.
 */
static void put_cpu_time(FILE *out, const GArray *points)
{
	uint64_t owed = 0, last = UINT64_MAX;

	for_each_cell(const struct point, point, points, "threadCPUDelta",
		      out) {
		uint64_t us;

		if (point->pick->sample->state == PROF_STATE_RUNNING)
			owed += point->weight;
		us = MIN(owed, point->time - last) / NS_PER_US;
		if (last == UINT64_MAX)
			us = owed / NS_PER_US;
		owed -= us * NS_PER_US;
		last = point->time;
		fprintf(out, "%" PRIu64, us);
	}
}

static void put_samples(const struct writer *writer, const struct track *track)
{
	const struct model_event *event = writer->selection->event;
	g_autoptr(GArray) points = array_of(struct point);
	FILE *out = writer->out;

	for_each_pointer(const struct pick, pick, track->picks)
		add_points(writer, pick, points);
	sort_by_key(points);

	fputs("\"samples\":{", out);
	for_each_cell(const struct point, point, points, "time", out)
		put_ms(out, point->time);
	for_each_cell(const struct point, point, points, "stack", out)
		fprintf(out, "%u", firefox_stack(&writer->tables, point->pick));
	for_each_cell(const struct point, point, points, "weight", out)
		if (event->timed)
			put_ms(out, point->weight);
		else
			fprintf(out, "%" PRIu64, point->weight);
	if (event->timed && selection_has(writer->selection, MODEL_HAS_STATES))
		put_cpu_time(out, points);
	fprintf(out, "\"weightType\":\"%s\",\"length\":%u},\n",
		event->timed ? "tracing-ms" : "samples", points->len);
}

static void add_wait(struct writer *writer, const struct pick *pick,
		     GArray *markers)
{
	const char *name = wait_name(pick->sample->cause, pick->sample->kind);
	g_autofree char *title = g_strconcat("Wait: ", name, NULL);
	struct marker marker = {
		.name = firefox_string(&writer->tables, title),
		.category = firefox_wait_category(&writer->tables, name),
		.pick = pick,
	};

	clip(writer->selection, pick->sample, &marker.start, &marker.end);
	g_array_append_val(markers, marker);
}

static void add_marks(struct writer *writer,
		      const struct model_recording *recording, GArray *markers)
{
	for_each_mark(mark, recording) {
		struct marker marker = { mark->time, mark->time,
					 .category = FIREFOX_OTHER };

		if (mark->time < writer->selection->filter->from ||
		    mark->time > writer->end)
			continue;
		marker.name = firefox_string(&writer->tables, mark->text);
		g_array_append_val(markers, marker);
	}
}

/* Every marker belongs to a thread, so the heaviest of each series has its marks. */
static GArray *find_markers(struct writer *writer, const struct track *track)
{
	GArray *markers =
		g_array_sized_new(false, true, sizeof(struct marker), 1);

	for_each_pointer(const struct pick, pick, track->picks)
		if (pick->sample->state != PROF_STATE_RUNNING)
			add_wait(writer, pick, markers);
	for_each_recording(recording, writer->model)
		if (recording->leader == track->leader &&
		    !writer->marked[track->leader])
			add_marks(writer, recording, markers);
	writer->marked[track->leader] = true;
	sort_by_key(markers);
	return markers;
}

/* NULL if nothing did, or that is not known. */
static const char *ended_by(const struct model *model,
			    const struct model_sample *wait)
{
	const struct model_thread *waker =
		model_thread(model, wait->attr->waker);

	if (wait->state != PROF_STATE_BLOCKED)
		return NULL;
	if (wait_timed_out(wait))
		return "a timeout";
	if (model_waker_of(wait) == MODEL_WAKER_INTERRUPT)
		return "an interrupt";
	if (model_waker_of(wait) != MODEL_WAKER_THREAD)
		return NULL;
	return model_format(model, "%s (TID %u)", waker->name, waker->tid);
}

/* The profiler's word for a marker's call stack is "cause". */
static json_t *marker_data(const struct writer *writer, const struct pick *pick)
{
	if (!pick)
		return json_pack("{s:s}", "type", "Mark");
	return json_pack("{s:s, s:s*, s:{s:i}}", "type", "Wait", "waker",
			 ended_by(writer->model, pick->sample), "cause",
			 "stack", firefox_stack(&writer->tables, pick));
}

static void put_markers(struct writer *writer, const struct track *track)
{
	g_autoptr(GArray) markers = find_markers(writer, track);
	FILE *out = writer->out;

	fputs("\"markers\":{", out);
	for_each_cell(const struct marker, marker, markers, "name", out)
		fprintf(out, "%u", marker->name);
	for_each_cell(const struct marker, marker, markers, "category", out)
		fprintf(out, "%u", marker->category);
	for_each_cell(const struct marker, marker, markers, "phase", out)
		fprintf(out, "%d",
			marker->pick ? PHASE_INTERVAL : PHASE_INSTANT);
	for_each_cell(const struct marker, marker, markers, "startTime", out)
		put_ms(out, marker->start);
	for_each_cell(const struct marker, marker, markers, "endTime", out)
		put_ms(out, marker->end);
	for_each_cell(const struct marker, marker, markers, "data", out)
		export_put_json(out, marker_data(writer, marker->pick));
	fprintf(out, "\"length\":%u},\n", markers->len);
}

/* The profiler merges what has one ID, so "12" is followed by "12.1". The caller frees it. */
static char *unique_id(const struct writer *writer, char kind, uint32_t id)
{
	char *key = g_strdup_printf("%c%u", kind, id);
	uint32_t uses = number_of(writer->uses, key);

	g_hash_table_insert(writer->uses, key, GUINT_TO_POINTER(uses + 1));
	return uses ? g_strdup_printf("%u.%u", id, uses) :
		      g_strdup_printf("%u", id);
}

static const char *pid_of(const struct writer *writer,
			  const struct track *track)
{
	const struct model_thread *thread = track->thread;
	g_autofree char *key = g_strdup_printf(
		"%u %u %p", track->leader, thread->process_id, thread->process);
	char *pid = g_hash_table_lookup(writer->pids, key);

	if (!pid) {
		pid = unique_id(writer, 'p', thread->pid);
		g_hash_table_insert(writer->pids, g_steal_pointer(&key), pid);
	}
	return pid;
}

static void put_track(struct writer *writer, const struct track *track)
{
	const struct model_thread *thread = track->thread;
	const struct model *model = writer->model;
	g_autofree char *tid = unique_id(writer, 't', thread->tid);
	char *rest = export_json(json_pack(
		"{s:s, s:o, s:s, s:s, s:b, s:s, s:i, s:n, s:i, s:n, s:[]}",
		"name", thread->name, "processName",
		json_sprintf("%s%s", model_process_label(model, thread),
			     model_on_host(model, thread->host)),
		"pid", pid_of(writer, track), "tid", tid, "isMainThread",
		thread->tid == thread->pid && thread->name == thread->process,
		"processType", "default", "processStartupTime", 0,
		"processShutdownTime", "registerTime", 0, "unregisterTime",
		"pausedRanges"));

	fputc('{', writer->out);
	put_samples(writer, track);
	put_markers(writer, track);
	fputs(rest + strlen("{"), writer->out);
	free(rest);
}

static json_t *marker_schemas(void)
{
	return json_pack(
		"[{s:s, s:s, s:[ss], s:s, s:[{s:s, s:s, s:s}]}, {s:s, s:s, s:[sss], s:[]}]",
		"name", "Wait", "description",
		"The thread was off the CPU. Waits shorter than the sampling period are only sampled.",
		"display", "marker-chart", "marker-table", "tableLabel",
		"{marker.data.waker}", "fields", "key", "waker", "label",
		"Ended by", "format", "string", "name", "Mark", "description",
		"A moment that 'profile mark' labelled.", "display",
		"marker-chart", "marker-table", "timeline-overview", "fields");
}

static void add_fact(json_t *facts, const char *label, const char *value)
{
	json_push(facts, "{s:s, s:s, s:s}", "label", label, "format", "string",
		  "value", value);
}

/* For the panel of information: the file travels without the command's warnings. */
static json_t *facts_json(const struct writer *writer)
{
	json_t *facts = json_array();

	add_fact(facts, "Weights", export_measure(writer->selection));
	add_fact(facts, "Exported by", "sprof " SPROF_VERSION);
	for_each_pointer(const char, warning, writer->model->warnings)
		add_fact(facts, "Warning", warning);
	return json_pack("[{s:s, s:o}]", "label", "sprof", "entries", facts);
}

static double in_ms(uint64_t ns)
{
	return (double)ns / NS_PER_MS;
}

static json_t *meta_json(const struct writer *writer, const GArray *tracks)
{
	const struct selection *selection = writer->selection;
	const struct track *heaviest = (const void *)tracks->data;
	const struct model_recording *first =
		model_recording(writer->model, heaviest->leader);
	json_t *meta = json_pack(
		"{s:i, s:i, s:o, s:i, s:i, s:b, s:b, s:b, s:[i]}", "version",
		GECKO_VERSION, "preprocessedProfileVersion", FORMAT_VERSION,
		"product",
		json_sprintf("%s: %s", heaviest->thread->process,
			     export_measure(selection)),
		"processType", 0, "stackwalk", 1, "symbolicated", true,
		"sourceCodeIsNotOnSearchfox", true, "keepProfileThreadOrder",
		true, "initialSelectedThreads", 0);

	/* The profiler's range leaves out its own end. */
	json_extend(meta, "{s:f, s:f, s:f, s:f}", "interval",
		    selection->event->timed ? in_ms(selection->event->period) :
					      1,
		    "startTime", in_ms(first->started), "profilingStartTime",
		    in_ms(selection->filter->from), "profilingEndTime",
		    in_ms(writer->end + NS_PER_US));
	json_extend(meta, "{s:{s:s, s:s, s:s}, s:O, s:o, s:o}", "sampleUnits",
		    "time", "ms", "eventDelay", "ms", "threadCPUDelta",
		    "\u00b5s", "categories", writer->tables.categories,
		    "markerSchema", marker_schemas(), "extra",
		    facts_json(writer));
	return meta;
}

static void measure(struct writer *writer)
{
	const struct selection *selection = writer->selection;

	for_each_recording(recording, writer->model)
		writer->end = MAX(writer->end,
				  recording->begins + recording->duration);
	for_each_pick(pick, selection)
		writer->end = MAX(writer->end, pick->sample->time);
	writer->end = MIN(writer->end, selection->filter->until ?: UINT64_MAX);
	writer->piece = MAX(selection->event->period,
			    selection->weight / MAX_PIECES + 1);
	/* Counted calls have no period, and no place in time. */
	if (!selection_has(selection, MODEL_HAS_SAMPLING))
		writer->piece = UINT64_MAX;
	else if (selection->waits && writer->piece > selection->event->period)
		model_warn(
			writer->model,
			"the Firefox Profiler will understate waits if several tracks are selected at once, as they are too long to divide evenly; select one track, or export less with --time or --pid");
}

static bool write_firefox(const struct selection *selection,
			  const struct export_options *options, FILE *out,
			  GError **error)
{
	const struct model *model = selection->model;
	g_autoptr(GArray) tracks = find_tracks(selection);
	g_autoptr(GHashTable) uses = string_table();
	g_autoptr(GHashTable) pids =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	g_autofree bool *marked = g_new0(bool, model->recordings->len);
	struct writer writer = { selection,    model,	     out,
				 .uses = uses, .pids = pids, .marked = marked };

	if (!tracks->len)
		return fail(
			error,
			"no sample is selected, and the Firefox Profiler opens no profile without a thread; give fewer filters, or --wall");

	measure(&writer);
	firefox_tables_init(&writer.tables, selection);
	fputs("{\"threads\":[", out);
	for (size_t i = 0; i < tracks->len; i++) {
		fputs(i ? ",\n" : "\n", out);
		put_track(&writer, &g_array_index(tracks, struct track, i));
	}
	fputs("],\n", out);
	firefox_put_tables(&writer.tables, !options->no_source, out);
	fputs(",\n\"meta\":", out);
	export_put_json(out, meta_json(&writer, tracks));
	fputs("}\n", out);
	firefox_tables_deinit(&writer.tables);
	return true;
}

const struct exporter firefox_exporter = {
	.name = "firefox",
	.has_source = true,
	.write = write_firefox,
};
