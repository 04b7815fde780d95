// SPDX-License-Identifier: GPL-2.0
#include "calls/collect.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "calls/check.h"

struct job {
	struct collection *collection;
	const struct folder *folder;
	const struct folder_entry *entry;
	uint64_t limit;
};

typedef bool visit_fn(const struct job *job, int fd, GError **error);

static void clear_snapshot(void *snapshot)
{
	snapshot_deinit(snapshot);
}

void collection_init(struct collection *collection)
{
	*collection = (struct collection){
		.snapshots = g_array_new(false, false, sizeof(struct snapshot)),
		.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	g_array_set_clear_func(collection->snapshots, clear_snapshot);
}

void collection_deinit(struct collection *collection)
{
	g_array_unref(collection->snapshots);
	g_ptr_array_unref(collection->warnings);
}

/* One user's bad file must not keep root from everyone else's. */
static void visit_all(struct job *job, const GArray *entries, visit_fn *visit)
{
	for (size_t i = 0; i < entries->len; i++) {
		g_autoptr(GError) error = NULL;
		int fd;

		job->entry = &g_array_index(entries, struct folder_entry, i);
		fd = folder_open_entry(job->folder, job->entry, &error);
		if (fd >= 0) {
			visit(job, fd, &error);
			close(fd);
		}
		if (!error)
			continue;
		job->collection->failed++;
		g_ptr_array_add(job->collection->warnings,
				g_strdup_printf("process %u is left out: %s",
						job->entry->pid,
						error->message));
	}
}

static bool take_one(const struct job *job, int fd, GError **error)
{
	struct collection *collection = job->collection;
	uint64_t room = job->limit - MIN(collection->needed, job->limit);
	struct snapshot snapshot;

	if (!snapshot_read_header(fd, &snapshot.header, error))
		return false;
	if (!snapshot.header.magic)
		return true;
	if (snapshot_take(&snapshot, fd, room, error)) {
		g_array_append_val(collection->snapshots, snapshot);
		collection->live += snapshot.live;
		collection->ended += !snapshot.live;
	} else {
		snapshot_deinit(&snapshot);
		if ((*error)->code != SNAPSHOT_TOO_LARGE)
			return false;
		g_clear_error(error);
	}
	collection->needed += snapshot_size(&snapshot.header);
	return true;
}

static uint64_t overflowed_calls(const struct snapshot *snapshot)
{
	const struct cprof_record *records = snapshot->records;
	uint64_t calls = 0;

	for (uint32_t i = 1; i < snapshot->header.nr_records; i++)
		if (is_path(&records[i]) &&
		    (records[i].kind == CPROF_OVERFLOW ||
		     records[records[i].parent].kind == CPROF_OVERFLOW))
			calls += records[i].now.calls;
	return calls;
}

static void warn_of(struct collection *collection, const char *what,
		    uint64_t count, const char *remedy)
{
	if (count)
		g_ptr_array_add(collection->warnings,
				g_strdup_printf("%s: %" PRIu64 "; %s", what,
						count, remedy));
}

static void warn_of_gaps(struct collection *collection)
{
	uint64_t overflowed = 0, lost = 0, evicted = 0, cut = 0;

	for (size_t i = 0; i < collection->snapshots->len; i++) {
		const struct snapshot *snapshot = &g_array_index(
			collection->snapshots, struct snapshot, i);

		overflowed += overflowed_calls(snapshot);
		lost += snapshot->header.lost_calls;
		evicted += snapshot->header.evicted;
		cut += !snapshot->live && !snapshot->header.exited;
	}
	collection->uncounted = lost || evicted || collection->failed;
	warn_of(collection, "calls counted under [overflow]", overflowed,
		"raise CPROF_DEPTH or CPROF_PATHS for their paths");
	warn_of(collection, "calls that there was no memory to count", lost,
		"raise CPROF_PATHS, or free some shared memory");
	warn_of(collection, "ended processes dropped to make room", evicted,
		"get them sooner, or raise CPROF_KEEP");
	warn_of(collection, "processes ended by a signal, _exit() or exec", cut,
		"their times stop at their last call or return");
}

void collection_take(struct collection *collection, const struct folder *folder,
		     const GArray *entries, uint64_t limit)
{
	struct job job = { collection, folder, NULL, limit };

	visit_all(&job, entries, take_one);
	warn_of_gaps(collection);
}

static bool reset_one(const struct job *job, int fd, GError **error)
{
	struct cprof_header header;

	if (!snapshot_is_live(fd)) {
		if (unlinkat(job->folder->fd, job->entry->name, 0) &&
		    errno != ENOENT)
			return fail_errno(error,
					  "cannot remove its shared memory");
		job->collection->ended++;
		return true;
	}
	if (!snapshot_read_header(fd, &header, error) ||
	    (header.magic && !snapshot_reset(fd, error)))
		return false;
	job->collection->live++;
	return true;
}

void collection_reset(struct collection *collection,
		      const struct folder *folder, const GArray *entries)
{
	struct job job = { collection, folder, NULL, 0 };

	visit_all(&job, entries, reset_one);
}
