// SPDX-License-Identifier: GPL-2.0
/* Writes snapshots as a profile: a sample for each path and event. */
#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "base/units.h"
#include "calls/collect.h"
#include "calls/snapshot.h"
#include "format/writer.h"

#define RATE_PAUSE_US 5000
#define RATE_READINGS 5
#define FLUSH_BYTES (4 * MIB)
#define UNREAD "it was gone or unreadable at its first call"

enum {
	EVENT_TIME,
	EVENT_CALLS
};

struct saver {
	struct prof_writer *writer;
	struct collection *collection;
	struct saved *saved;
	/*
	 * Objects and frames, as text, to their rows. A hash table could be
	 * flooded.
	 */
	GTree *known;
	double tsc_period; /* nanoseconds; 0 until it is measured */
	uint64_t duration;
};

/* What a snapshot's record has become. */
struct rows {
	uint32_t thread;
	uint32_t stack;
};

struct reading {
	uint64_t ticks;
	uint64_t ns;
};

/* Both clocks at one moment: the reading that was least interrupted. */
static struct reading read_clocks(void)
{
	uint64_t shortest = UINT64_MAX;
	struct reading best = {};

	for (int i = 0; i < RATE_READINGS; i++) {
		uint64_t before = cprof_ticks(CPROF_CLOCK_TSC);
		uint64_t ns = cprof_ticks(CPROF_CLOCK_MONOTONIC);
		uint64_t gap = cprof_ticks(CPROF_CLOCK_TSC) - before;

		if (gap < shortest) {
			shortest = gap;
			best = (struct reading){ before + gap / 2, ns };
		}
	}
	return best;
}

static uint64_t nanoseconds(struct saver *saver,
			    const struct snapshot *snapshot, uint64_t ticks)
{
	if (snapshot->header.clock == CPROF_CLOCK_MONOTONIC)
		return ticks;
	if (!saver->tsc_period) {
		struct reading first = read_clocks(), last;

		g_usleep(RATE_PAUSE_US);
		last = read_clocks();
		saver->tsc_period = (double)(last.ns - first.ns) /
				    MAX(last.ticks - first.ticks, 1);
	}
	return MIN(ticks * saver->tsc_period, 0x1p63);
}

static int compare_keys(const void *a, const void *b, void *context)
{
	return strcmp(a, b);
}

static uint32_t recall(const struct saver *saver, const char *key)
{
	return GPOINTER_TO_UINT(g_tree_lookup(saver->known, key));
}

static uint32_t remember(struct saver *saver, const char *key, uint32_t row)
{
	g_tree_insert(saver->known, g_strdup(key), GUINT_TO_POINTER(row));
	return row;
}

static void warn_of_unread(struct saver *saver, const char *path)
{
	g_autofree char *shown = text_printable(path);

	collection_warn(saver->collection, "%s has no names: " UNREAD, shown);
}

static uint32_t add_object(struct saver *saver, const struct prof_object *row)
{
	g_autofree char *key = g_strdup_printf(
		"o%u %u %" PRIu64 " %" PRIu64 " %s %s", row->flags, row->pid,
		row->size, row->mtime, row->build_id, row->path);
	uint32_t known = recall(saver, key);

	if (known)
		return known;
	if (row->problem)
		warn_of_unread(saver, row->path);
	return remember(saver, key, prof_add_object(saver->writer, row));
}

static uint32_t add_file(struct saver *saver, const struct cprof_object *object)
{
	char build_id[2 * CPROF_MAX_BUILD_ID + 1] = "";
	struct prof_object row = {
		.kind = PROF_OBJECT_FILE,
		.path = object->path,
		.build_id = build_id,
		.size = object->size,
		.mtime = object->mtime,
	};

	for (size_t i = 0; i < object->build_id_size; i++)
		g_snprintf(build_id + 2 * i, 3, "%02x", object->build_id[i]);
	if (object->flags & CPROF_OBJECT_SYMTAB)
		row.flags |= PROF_OBJECT_SYMTAB;
	if (object->flags & CPROF_OBJECT_UNREAD) {
		row.flags |= PROF_OBJECT_UNREAD;
		row.problem = UNREAD;
	}
	return add_object(saver, &row);
}

static uint32_t add_fileless(struct saver *saver, const char *path,
			     uint32_t pid)
{
	struct prof_object row = {
		.kind = PROF_OBJECT_ANON,
		.path = path,
		.build_id = "",
		.pid = pid,
	};

	return add_object(saver, &row);
}

static uint32_t add_frame(struct saver *saver, const struct prof_function *row)
{
	g_autofree char *key = g_strdup_printf(
		"f%u %" PRIx64 " %s", row->object, row->start, row->name);
	struct prof_frame frame = { .object = row->object,
				    .address = row->start };
	uint32_t known = recall(saver, key);

	if (known)
		return known;
	frame.function = prof_add_function(saver->writer, row);
	return remember(saver, key, prof_add_frame(saver->writer, &frame));
}

static uint32_t add_marker(struct saver *saver, const char *name)
{
	struct prof_function row = { .object = add_fileless(saver, "", 0),
				     .name = name };

	return add_frame(saver, &row);
}

/* @rows is by offset in the snapshot, for functions and objects alike. */
static uint32_t frame_of(struct saver *saver, const struct snapshot *snapshot,
			 const struct cprof_record *record, uint32_t *rows)
{
	const struct cprof_function *function;
	uint32_t *frame, *object;

	if (record->kind != CPROF_CALL)
		return add_marker(saver, record->kind == CPROF_OVERFLOW ?
						 "[overflow]" :
						 "[uncertain]");
	function = snapshot_name(snapshot, record->function);
	frame = &rows[record->function / 8];
	object = &rows[function->object / 8];
	if (!*object && function->object)
		*object = add_file(saver,
				   snapshot_name(snapshot, function->object));
	else if (!*object)
		*object =
			add_fileless(saver, "[unknown]", snapshot->header.pid);
	if (!*frame)
		*frame = add_frame(saver, &(struct prof_function){
						  .object = *object,
						  .size = function->size,
						  .start = function->address,
						  .name = function->name });
	return *frame;
}

static char *process_name(const struct snapshot *snapshot)
{
	const char *name = snapshot->header.name;

	if (!snapshot->claimant)
		return g_strndup(name, CPROF_COMM_BYTES);
	return g_strdup_printf("%.*s [user %u]", CPROF_COMM_BYTES, name,
			       snapshot->claimant);
}

static uint32_t add_thread(struct saver *saver, const struct snapshot *snapshot,
			   const struct cprof_record *record)
{
	const struct cprof_header *header = &snapshot->header;
	g_autofree char *process = process_name(snapshot);
	g_autofree char *name = g_strndup(record->name, CPROF_COMM_BYTES);
	struct prof_thread row = {
		.pid = header->pid,
		.tid = record->tid,
		.born = header->born,
		.name = record->tid ? name : "[many threads]",
		.process = process,
	};

	return prof_add_thread(saver->writer, &row);
}

/* By record: whether it or anything below it has something to show. */
static bool *find_used(const struct snapshot *snapshot)
{
	bool *used = g_new0(bool, snapshot->header.nr_records);

	for (uint32_t i = snapshot->header.nr_records - 1; i; i--) {
		const struct cprof_record *record = &snapshot->records[i];

		if (!is_path(record))
			continue;
		used[i] |= record->now.calls || record->now.ticks;
		used[record->parent] |= used[i];
	}
	return used;
}

static void add_samples(struct saver *saver, const struct snapshot *snapshot,
			const struct cprof_record *record, struct rows rows)
{
	struct prof_sample sample = { .stack = rows.stack,
				      .thread = rows.thread };
	uint64_t weights[] = {
		[EVENT_TIME] = nanoseconds(saver, snapshot, record->now.ticks),
		[EVENT_CALLS] = record->now.calls,
	};

	for (; sample.event < G_N_ELEMENTS(weights); sample.event++) {
		sample.weight = weights[sample.event];
		if (sample.weight)
			prof_add_sample(saver->writer, &sample);
	}
	saver->saved->calls += record->now.calls;
	saver->saved->paths++;
}

static bool add_snapshot(struct saver *saver, const struct snapshot *snapshot,
			 GError **error)
{
	const struct cprof_header *header = &snapshot->header;
	g_autofree uint32_t *names =
		g_new0(uint32_t, header->names_end / 8 + 1);
	g_autofree struct rows *rows = g_new0(struct rows, header->nr_records);
	g_autofree bool *used = find_used(snapshot);
	uint64_t duration = nanoseconds(saver, snapshot, snapshot->ticks);

	saver->duration = MAX(saver->duration, duration);
	for (uint32_t i = 1; i < header->nr_records; i++) {
		const struct cprof_record *record = &snapshot->records[i];

		if (!used[i])
			continue;
		if (record->kind == CPROF_THREAD) {
			rows[i].thread = add_thread(saver, snapshot, record);
			continue;
		}
		rows[i].thread = rows[record->parent].thread;
		rows[i].stack = prof_intern_stack(
			saver->writer, rows[record->parent].stack,
			frame_of(saver, snapshot, record, names));
		add_samples(saver, snapshot, record, rows[i]);
		if (prof_writer_pending(saver->writer) > FLUSH_BYTES &&
		    !prof_writer_flush(saver->writer, error))
			return false;
	}
	return true;
}

static bool add_all(struct saver *saver, GError **error)
{
	const struct collection *collection = saver->collection;
	struct prof_note note = { .kind = PROF_NOTE_WARNING };

	for_each_item(struct snapshot, snapshot, collection->snapshots)
		if (!add_snapshot(saver, snapshot, error))
			return false;
	for (size_t i = 0; i < collection->warnings->len; i++) {
		note.text = collection->warnings->pdata[i];
		prof_add_note(saver->writer, &note);
	}
	note = (struct prof_note){ saver->duration, PROF_NOTE_END,
				   "the calls were saved" };
	prof_add_note(saver->writer, &note);
	return prof_writer_flush(saver->writer, error);
}

static uint64_t weigh(struct saver *saver, const struct snapshot *snapshot)
{
	unsigned __int128 sum = nanoseconds(saver, snapshot, snapshot->ticks);

	for (uint32_t i = 1; i < snapshot->header.nr_records; i++) {
		const struct cprof_record *record = &snapshot->records[i];

		if (!is_path(record))
			continue;
		sum += nanoseconds(saver, snapshot, record->now.ticks);
		sum += record->now.calls;
	}
	return MIN(sum, UINT64_MAX);
}

/* The least weight of a snapshot that does not fit, once all lighter ones are in. */
static uint64_t find_excessive_weight(struct saver *saver)
{
	const GArray *snapshots = saver->collection->snapshots;
	g_autoptr(GArray) weights = g_array_new(false, false, sizeof(uint64_t));
	uint64_t room = INT64_MAX, weight;

	for_each_item(struct snapshot, snapshot, snapshots) {
		weight = weigh(saver, snapshot);
		g_array_append_val(weights, weight);
	}
	sort_by_key(weights);
	for (size_t i = 0; i < weights->len; i++, room -= weight) {
		weight = g_array_index(weights, uint64_t, i);
		if (weight > room / 2)
			return weight;
	}
	return UINT64_MAX;
}

/*
 * Readers refuse a file whose weights add up past 63 bits. One process's
 * corrupt counters must not cost the others their profile.
 */
static void drop_excessive_snapshots(struct saver *saver)
{
	struct collection *collection = saver->collection;
	uint64_t limit = find_excessive_weight(saver);

	for (size_t i = collection->snapshots->len; i--;) {
		const struct snapshot *snapshot = &g_array_index(
			collection->snapshots, struct snapshot, i);

		if (weigh(saver, snapshot) < limit)
			continue;
		collection_warn_of_loss(
			collection,
			"process %u is left out: its counts are too large to be true",
			snapshot->header.pid);
		g_array_remove_index(collection->snapshots, i);
	}
}

static json_t *describe_event(const char *name, const char *unit)
{
	return json_pack("{ss ss ss si}", "name", name, "source",
			 PROF_SOURCE_HOOKS, "unit", unit, "period", 1);
}

bool calls_save(struct collection *collection, int fd, json_t *description,
		struct saved *saved, GError **error)
{
	g_autoptr(GTree) known =
		g_tree_new_full(compare_keys, NULL, g_free, NULL);
	struct saver saver = { .collection = collection,
			       .saved = saved,
			       .known = known };
	bool ok;

	*saved = (struct saved){};
	json_object_set_new(
		description, "events",
		json_pack("[oo]", describe_event(PROF_EVENT_TIME, "ns"),
			  describe_event(PROF_EVENT_CALLS, "count")));
	drop_excessive_snapshots(&saver);
	if (collection->uncounted)
		json_object_set_new(description, "uncounted", json_true());
	saver.writer = prof_writer_create(fd, description, error);
	if (!saver.writer)
		return false;
	ok = add_all(&saver, error);
	saved->bytes = prof_writer_size(saver.writer);
	prof_writer_destroy(saver.writer);
	return ok;
}
