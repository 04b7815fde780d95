// SPDX-License-Identifier: GPL-2.0
#include "calls/collect.h"

#include <inttypes.h>

#include "base/sort.h"
#include "base/text.h"
#include "base/units.h"
#include "calls/user_worker.h"

#define MAX_OTHER_USERS 256
#define MAX_USER_WARNINGS 5
#define MAX_NAMED 5

/* The timeout for other users' workers grows with the size of their data. */
#define LEAST_SECONDS 5
#define MOST_SECONDS 60
#define BYTES_A_SECOND (8 * MIB)
#define RESET_BYTES (64 * MIB)

void collection_init(struct collection *collection)
{
	*collection = (struct collection){
		.snapshots = g_array_new(false, false, sizeof(struct snapshot)),
		.warnings = g_ptr_array_new_with_free_func(g_free),
	};
	g_array_set_clear_func(collection->snapshots,
			       (GDestroyNotify)snapshot_deinit);
}

void collection_deinit(struct collection *collection)
{
	g_array_unref(collection->snapshots);
	g_ptr_array_unref(collection->warnings);
}

/*
 * The header is untrusted, so the PID and birth time come from the checked
 * entry.
 */
static void keep(struct collection *collection, const struct shm_file *entry,
		 struct outcome *outcome)
{
	struct snapshot *snapshot = &outcome->snapshot;

	collection->live += outcome->kind == OUTCOME_LIVE;
	collection->ended += outcome->kind == OUTCOME_ENDED;
	collection->failed += outcome->kind == OUTCOME_FAILED;
	if (!snapshot->records)
		return;
	snapshot->header.born = entry->born;
	snapshot->header.pid = entry->owner == PID_CONTESTED ? 0 : entry->pid;
	snapshot->claimant = entry->owner == PID_TRUSTED ? 0 : entry->uid;
	g_array_append_val(collection->snapshots, *snapshot);
}

static void read_own(struct collection *collection, struct shm_request *request,
		     const GArray *entries)
{
	for_each_item(const struct shm_file, entry, entries) {
		struct outcome outcome;

		if (entry->foreign)
			continue;
		read_shm(request, entry, &outcome);
		keep(collection, entry, &outcome);
		collection->needed += outcome.size;
		if (outcome.kind == OUTCOME_FAILED)
			collection_warn(collection,
					"process %u is left out: %s",
					entry->pid, outcome.problem);
	}
}

static uid_t user_of(const struct user_worker *worker)
{
	return ((const struct shm_file *)worker->entries->pdata[0])->uid;
}

static int smaller_first(const void *a, const void *b)
{
	const struct user_worker *x = a, *y = b;

	return (x->request.room > y->request.room) -
	       (x->request.room < y->request.room);
}

static void clear_worker(void *worker)
{
	g_ptr_array_unref(((struct user_worker *)worker)->entries);
}

/*
 * A worker for each other user, smallest first. Its room is that user's total
 * size.
 */
static GArray *create_workers(const struct shm_request *request,
			      const GArray *entries)
{
	GArray *workers = g_array_new(false, false, sizeof(struct user_worker));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

	g_array_set_clear_func(workers, clear_worker);
	for_each_item(struct shm_file, entry, entries) {
		void *user = GUINT_TO_POINTER(entry->uid);
		struct user_worker *worker;
		size_t number;

		if (!entry->foreign)
			continue;
		number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, user));
		if (!number) {
			struct user_worker fresh = { .entries =
							     g_ptr_array_new(),
						     .request = *request };

			fresh.request.room = 0;
			number = g_array_append_val(workers, fresh)->len;
			g_hash_table_insert(numbers, user, (void *)number);
		}
		worker =
			&g_array_index(workers, struct user_worker, number - 1);
		g_ptr_array_add(worker->entries, entry);
		worker->request.room += entry->bytes;
	}
	g_array_sort(workers, smaller_first);
	return workers;
}

/*
 * Divides @room equally; what one leaves goes to the rest. Returns the bytes
 * used.
 */
static uint64_t share_out(struct user_worker *workers, size_t count,
			  uint64_t room)
{
	uint64_t used = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t share = (room - used) / (count - i);

		used += MIN(share, workers[i].request.room);
		workers[i].request.room = share;
	}
	return used;
}

static void warn_of_user(struct collection *collection, uid_t user,
			 unsigned int count, const char *what)
{
	if (count)
		collection_warn(collection, "processes of user %u %s: %u", user,
				what, count);
}

static void warn_of_size(struct collection *collection,
			 const struct user_worker *worker, unsigned int count,
			 uint64_t bytes)
{
	g_autofree char *needed = units_format_size(bytes);
	g_autofree char *given = units_format_size(worker->request.room);

	if (count)
		collection_warn(
			collection,
			"processes of user %u left out for their size: %u; that user's data needs %s, and has %s of -m; give a larger -m, or -p",
			user_of(worker), count, needed, given);
}

static void read_results(struct collection *collection,
			 struct user_worker *worker)
{
	unsigned int heard = 0, failed = 0, large = 0, contested = 0, late;
	uid_t user = user_of(worker);
	struct outcome outcome;
	uint64_t bytes = 0;

	while (user_worker_next(worker, &outcome)) {
		const struct shm_file *entry = worker->entries->pdata[heard++];

		keep(collection, entry, &outcome);
		bytes += outcome.size;
		large += outcome.kind == OUTCOME_TOO_LARGE;
		contested += outcome.snapshot.records &&
			     entry->owner == PID_CONTESTED;
		if (outcome.kind == OUTCOME_FAILED &&
		    failed++ < MAX_USER_WARNINGS)
			collection_warn(collection,
					"process %u of user %u is left out: %s",
					entry->pid, user, outcome.problem);
	}
	late = worker->entries->len - heard;
	collection->failed += large + late;
	warn_of_user(collection, user, failed - MIN(failed, MAX_USER_WARNINGS),
		     "also left out as unreadable");
	warn_of_user(collection, user, late,
		     "left out because reading them did not end in time");
	warn_of_user(
		collection, user, contested,
		"shown as PID 0, since their PIDs are also another user's");
	warn_of_size(collection, worker, large, bytes);
}

static void read_others(struct collection *collection,
			const struct shm_request *request,
			const GArray *entries)
{
	g_autoptr(GArray) workers = create_workers(request, entries);
	struct user_worker *all = (void *)workers->data;
	size_t count = MIN(workers->len, MAX_OTHER_USERS);
	uint64_t bytes = share_out(all, count, request->room);

	user_workers_run(all, count,
			 MIN(LEAST_SECONDS + bytes / BYTES_A_SECOND,
			     MOST_SECONDS));
	for (size_t i = 0; i < count; i++)
		read_results(collection, &all[i]);
	for (size_t i = count; i < workers->len; i++)
		collection->failed += all[i].entries->len;
	if (count < workers->len)
		collection_warn(
			collection,
			"users left out, as only %d are read: %zu; name their processes with -p",
			MAX_OTHER_USERS, workers->len - count);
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
		collection_warn(collection, "%s: %" PRIu64 "; %s", what, count,
				remedy);
}

static void warn_of_cut_times(struct collection *collection)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned int count = 0;

	for_each_item(const struct snapshot, snapshot, collection->snapshots) {
		const struct cprof_header *header = &snapshot->header;
		g_autofree char *name = NULL, *shown = NULL;

		if (snapshot->live || header->exited || count++ >= MAX_NAMED)
			continue;
		name = g_strndup(header->name, sizeof(header->name));
		shown = text_printable(name);
		g_string_append_printf(names, "%s%u (%s)",
				       names->len ? ", " : "", header->pid,
				       shown);
	}
	if (count)
		collection_warn(
			collection,
			"processes ended by a signal, _exit() or exec: %u; their times stop at their last call or return: %s%s",
			count, names->str, count > MAX_NAMED ? ", ..." : "");
}

static void warn_of_gaps(struct collection *collection)
{
	uint64_t overflowed = 0, lost = 0, evicted = 0;

	for_each_item(const struct snapshot, snapshot, collection->snapshots) {
		overflowed += overflowed_calls(snapshot);
		lost += snapshot->header.lost_calls;
		evicted += snapshot->header.evicted;
	}
	collection->uncounted |= lost || evicted || collection->failed;
	warn_of(collection, "calls counted under [overflow]", overflowed,
		"raise CPROF_DEPTH or CPROF_PATHS for their paths");
	warn_of(collection, "calls that there was no memory to count", lost,
		"raise CPROF_PATHS, or free some shared memory");
	warn_of(collection, "ended processes dropped to make room", evicted,
		"get them sooner, or raise CPROF_KEEP");
	warn_of_cut_times(collection);
}

static int older_first(const void *a, const void *b)
{
	const struct snapshot *x = a, *y = b;

	return x->header.born < y->header.born ? -1 : 1;
}

static bool is_listed(const GArray *entries, uint32_t pid)
{
	for_each_item(struct shm_file, entry, entries)
		if (entry->pid == pid)
			return true;
	return false;
}

static GArray *list_processes(const struct directory *dir, const GArray *pids,
			      uid_t sudo_user, GError **error)
{
	g_autoptr(GArray) entries = directory_list(dir, pids, sudo_user);

	pid_owner_check(entries, pids->len);
	for_each_item(uint32_t, pid, pids) {
		if (is_listed(entries, *pid))
			continue;
		fail(error,
		     "no calls of process %u are counted; it must be yours, built with -finstrument-functions and linked with -lcprof",
		     *pid);
		return NULL;
	}
	return g_steal_pointer(&entries);
}

bool collection_take(struct collection *collection, const struct directory *dir,
		     const GArray *pids, uid_t sudo_user, uint64_t limit,
		     GError **error)
{
	g_autoptr(GArray) entries = list_processes(dir, pids, sudo_user, error);
	struct shm_request request = { .dir = dir, .room = limit };

	if (!entries)
		return false;
	read_own(collection, &request, entries);
	if (collection->needed <= limit)
		read_others(collection, &request, entries);
	g_array_sort(collection->snapshots, older_first);
	warn_of_gaps(collection);
	return true;
}

bool calls_get(struct collection *collection, const GArray *pids,
	       uid_t sudo_user, uint64_t limit, GError **error)
{
	struct directory dir __attribute__((cleanup(directory_close)));

	return directory_open(&dir, error) &&
	       collection_take(collection, &dir, pids, sudo_user, limit, error);
}

bool calls_reset(struct collection *collection, const GArray *pids,
		 uid_t sudo_user, GError **error)
{
	g_autoptr(GArray) entries = NULL;
	struct directory dir __attribute__((cleanup(directory_close)));
	struct shm_request request = { &dir, true, RESET_BYTES };

	if (directory_open(&dir, error))
		entries = list_processes(&dir, pids, sudo_user, error);
	if (!entries)
		return false;
	read_own(collection, &request, entries);
	read_others(collection, &request, entries);
	if (!pids->len)
		directory_remove_stale(&dir, sudo_user);
	return true;
}
