// SPDX-License-Identifier: GPL-2.0
#include "calls/collect.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "calls/check.h"
#include "calls/deputy.h"

#define MAX_OTHER_USERS 256
#define MAX_USER_WARNINGS 5
#define MAX_NAMED 5

/* The time that other users' processes get: little, unless there is much to do. */
#define LEAST_SECONDS 5
#define MOST_SECONDS 60
#define BYTES_A_SECOND (8 * MIB)
#define RESET_BYTES (64 * MIB)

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

static G_GNUC_PRINTF(2, 3) void warn(struct collection *collection,
				     const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(collection->warnings, g_strdup_vprintf(format, args));
	va_end(args);
}

void collection_warn_of_loss(struct collection *collection, const char *format,
			     ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(collection->warnings, g_strdup_vprintf(format, args));
	va_end(args);
	collection->uncounted = true;
}

/* The header can say anything; the entry's name has been judged. */
static void keep(struct collection *collection,
		 const struct folder_entry *entry, struct outcome *outcome)
{
	struct snapshot *snapshot = &outcome->snapshot;

	collection->live += outcome->kind == OUTCOME_LIVE;
	collection->ended += outcome->kind == OUTCOME_ENDED;
	collection->failed += outcome->kind == OUTCOME_FAILED;
	if (!snapshot->records)
		return;
	snapshot->header.born = entry->born;
	snapshot->header.pid = entry->claim == CLAIM_CONTESTED ? 0 : entry->pid;
	snapshot->claimant = entry->claim == CLAIM_BELIEVED ? 0 : entry->uid;
	g_array_append_val(collection->snapshots, *snapshot);
}

static void visit_own(struct collection *collection, struct visit *visit,
		      const GArray *entries)
{
	for (size_t i = 0; i < entries->len; i++) {
		const struct folder_entry *entry =
			&g_array_index(entries, struct folder_entry, i);
		struct outcome outcome;

		if (entry->foreign)
			continue;
		visit_entry(visit, entry, &outcome);
		keep(collection, entry, &outcome);
		collection->needed += outcome.size;
		if (outcome.kind == OUTCOME_FAILED)
			warn(collection, "process %u is left out: %s",
			     entry->pid, outcome.problem);
	}
}

static uid_t user_of(const struct deputy *deputy)
{
	return ((const struct folder_entry *)deputy->entries->pdata[0])->uid;
}

static int smaller_first(const void *a, const void *b)
{
	const struct deputy *x = a, *y = b;

	return (x->visit.room > y->visit.room) -
	       (x->visit.room < y->visit.room);
}

static void clear_deputy(void *deputy)
{
	g_ptr_array_unref(((struct deputy *)deputy)->entries);
}

/* One for each other user, smallest first. Its room is what that user has. */
static GArray *appoint(const struct visit *visit, const GArray *entries)
{
	GArray *deputies = g_array_new(false, false, sizeof(struct deputy));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);

	g_array_set_clear_func(deputies, clear_deputy);
	for (size_t i = 0; i < entries->len; i++) {
		struct folder_entry *entry =
			&g_array_index(entries, struct folder_entry, i);
		void *user = GUINT_TO_POINTER(entry->uid);
		struct deputy *deputy;
		size_t number;

		if (!entry->foreign)
			continue;
		number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, user));
		if (!number) {
			struct deputy fresh = { .entries = g_ptr_array_new(),
						.visit = *visit };

			fresh.visit.room = 0;
			number = g_array_append_val(deputies, fresh)->len;
			g_hash_table_insert(numbers, user, (void *)number);
		}
		deputy = &g_array_index(deputies, struct deputy, number - 1);
		g_ptr_array_add(deputy->entries, entry);
		deputy->visit.room += entry->bytes;
	}
	g_array_sort(deputies, smaller_first);
	return deputies;
}

/* Equal shares, and what one leaves goes to the rest. Returns the bytes in use. */
static uint64_t share_out(struct deputy *deputies, size_t count, uint64_t room)
{
	uint64_t used = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t share = (room - used) / (count - i);

		used += MIN(share, deputies[i].visit.room);
		deputies[i].visit.room = share;
	}
	return used;
}

static void warn_of_user(struct collection *collection, uid_t user,
			 unsigned int count, const char *what)
{
	if (count)
		warn(collection, "processes of user %u %s: %u", user, what,
		     count);
}

static void warn_of_size(struct collection *collection,
			 const struct deputy *deputy, unsigned int count,
			 uint64_t bytes)
{
	g_autofree char *needed = units_format_size(bytes);
	g_autofree char *given = units_format_size(deputy->visit.room);

	if (count)
		warn(collection,
		     "processes of user %u left out for their size: %u; that user's data needs %s, and has %s of -m; give a larger -m, or -p",
		     user_of(deputy), count, needed, given);
}

static void hear(struct collection *collection, struct deputy *deputy)
{
	unsigned int heard = 0, failed = 0, large = 0, contested = 0, late;
	uid_t user = user_of(deputy);
	struct outcome outcome;
	uint64_t bytes = 0;

	while (deputy_next(deputy, &outcome)) {
		const struct folder_entry *entry =
			deputy->entries->pdata[heard++];

		keep(collection, entry, &outcome);
		bytes += outcome.size;
		large += outcome.kind == OUTCOME_TOO_LARGE;
		contested += outcome.snapshot.records &&
			     entry->claim == CLAIM_CONTESTED;
		if (outcome.kind == OUTCOME_FAILED &&
		    failed++ < MAX_USER_WARNINGS)
			warn(collection,
			     "process %u of user %u is left out: %s",
			     entry->pid, user, outcome.problem);
	}
	late = deputy->entries->len - heard;
	collection->failed += large + late;
	warn_of_user(collection, user, failed - MIN(failed, MAX_USER_WARNINGS),
		     "also left out as unreadable");
	warn_of_user(collection, user, late,
		     "left out because reading them did not end in time");
	warn_of_user(
		collection, user, contested,
		"shown as PID 0, since their PIDs are also another user's");
	warn_of_size(collection, deputy, large, bytes);
}

static void visit_others(struct collection *collection,
			 const struct visit *visit, const GArray *entries)
{
	g_autoptr(GArray) deputies = appoint(visit, entries);
	struct deputy *all = (void *)deputies->data;
	size_t count = MIN(deputies->len, MAX_OTHER_USERS);
	uint64_t bytes = share_out(all, count, visit->room);

	deputies_run(all, count,
		     MIN(LEAST_SECONDS + bytes / BYTES_A_SECOND, MOST_SECONDS));
	for (size_t i = 0; i < count; i++)
		hear(collection, &all[i]);
	for (size_t i = count; i < deputies->len; i++)
		collection->failed += all[i].entries->len;
	if (count < deputies->len)
		warn(collection,
		     "users left out, as only %d are read: %zu; name their processes with -p",
		     MAX_OTHER_USERS, deputies->len - count);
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
		warn(collection, "%s: %" PRIu64 "; %s", what, count, remedy);
}

static void warn_of_cut_times(struct collection *collection)
{
	g_autoptr(GString) names = g_string_new(NULL);
	unsigned int count = 0;

	for (size_t i = 0; i < collection->snapshots->len; i++) {
		const struct snapshot *snapshot = &g_array_index(
			collection->snapshots, struct snapshot, i);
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
		warn(collection,
		     "processes ended by a signal, _exit() or exec: %u; their times stop at their last call or return: %s%s",
		     count, names->str, count > MAX_NAMED ? ", ..." : "");
}

static void warn_of_gaps(struct collection *collection)
{
	uint64_t overflowed = 0, lost = 0, evicted = 0;

	for (size_t i = 0; i < collection->snapshots->len; i++) {
		const struct snapshot *snapshot = &g_array_index(
			collection->snapshots, struct snapshot, i);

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

void collection_take(struct collection *collection, const struct folder *folder,
		     const GArray *entries, uint64_t limit)
{
	struct visit visit = { .folder = folder, .room = limit };

	visit_own(collection, &visit, entries);
	if (collection->needed <= limit)
		visit_others(collection, &visit, entries);
	g_array_sort(collection->snapshots, older_first);
	warn_of_gaps(collection);
}

void collection_reset(struct collection *collection,
		      const struct folder *folder, const GArray *entries)
{
	struct visit visit = { folder, true, RESET_BYTES };

	visit_own(collection, &visit, entries);
	visit_others(collection, &visit, entries);
}
