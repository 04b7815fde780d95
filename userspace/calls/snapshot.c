// SPDX-License-Identifier: GPL-2.0
#include "calls/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/timens.h"
#include "base/units.h"

#define ALIGNMENT 8
#define MAX_OFFSET (1ULL << 48)
/* Some file systems compress, or count their blocks late. */
#define TRUSTED_BYTES (64 * MIB)

#define BATCH 1024 /* records */
#define LOCK_PAUSE_US 2000
#define LOCK_ATTEMPTS 2500

#define WRITE_FIELD(fd, header, field, error)                   \
	write_at(fd, &(header)->field, sizeof((header)->field), \
		 offsetof(struct cprof_header, field), error)

enum use {
	UNUSED,
	AS_OBJECT,
	AS_FUNCTION
};

struct checker {
	const struct snapshot *snapshot;
	uint8_t *uses; /* enum use, by offset / ALIGNMENT */
	/*
	 * Bounds the total length of names: overlapping ones would cost
	 * quadratic time.
	 */
	uint64_t unclaimed;
};

/* @backed is the memory that the file really occupies. */
static bool check_header(const struct cprof_header *header, uint64_t backed)
{
	uint64_t records =
		(uint64_t)header->nr_records * sizeof(struct cprof_record);

	return header->clock <= CPROF_CLOCK_TSC && header->nr_records &&
	       header->names_end >= sizeof(*header) &&
	       header->names_end <= header->records_offset &&
	       header->records_offset < MAX_OFFSET &&
	       header->baselines_offset < MAX_OFFSET &&
	       header->records_offset + records <= header->baselines_offset &&
	       snapshot_size(header) <= MAX(backed, TRUSTED_BYTES);
}

/* Checks that a structure of @size bytes and a string lie at @offset. */
static bool claim(struct checker *checker, uint32_t offset, size_t size,
		  enum use use)
{
	uint64_t end = checker->snapshot->header.names_end;
	size_t room, length;

	if (offset % ALIGNMENT || offset < sizeof(struct cprof_header) ||
	    offset + size >= end)
		return false;
	if (checker->uses[offset / ALIGNMENT])
		return checker->uses[offset / ALIGNMENT] == use;

	room = MIN(end - offset - size, checker->unclaimed);
	length = strnlen(checker->snapshot->names + offset + size, room);
	checker->uses[offset / ALIGNMENT] = use;
	checker->unclaimed -= length;
	return length < room;
}

static bool check_function(struct checker *checker, uint32_t offset)
{
	const struct cprof_function *function;
	const struct cprof_object *object;

	if (!claim(checker, offset, sizeof(*function), AS_FUNCTION))
		return false;
	function = snapshot_name(checker->snapshot, offset);
	if (!function->object)
		return true;
	if (!claim(checker, function->object, sizeof(*object), AS_OBJECT))
		return false;
	object = snapshot_name(checker->snapshot, function->object);
	return object->build_id_size <= sizeof(object->build_id);
}

static bool check_record(struct checker *checker, uint32_t number)
{
	const struct cprof_record *records = checker->snapshot->records;
	const struct cprof_record *record = &records[number], *parent;

	if (record->parent >= number)
		return false;
	parent = &records[record->parent];
	if (record->kind == CPROF_CURSOR)
		return !record->parent || parent->kind == CPROF_CURSOR;
	if (!is_path(record))
		return record->kind == CPROF_THREAD;
	return (is_path(parent) || parent->kind == CPROF_THREAD) &&
	       (record->kind != CPROF_CALL ||
		check_function(checker, record->function));
}

/* Checks every reference between records, functions and objects. */
static bool check_snapshot(const struct snapshot *snapshot)
{
	const struct cprof_header *header = &snapshot->header;
	g_autofree uint8_t *uses = g_malloc0(header->names_end / ALIGNMENT + 1);
	struct checker checker = { snapshot, uses, header->names_end };

	for (uint32_t i = 1; i < header->nr_records; i++)
		if (!check_record(&checker, i))
			return false;
	return snapshot->records->kind == CPROF_NONE;
}

static bool refuse(GError **error)
{
	return fail(error, "its shared memory is damaged");
}

/* What lies beyond the end of the file reads as zeros. */
static bool read_at(int fd, void *data, size_t size, uint64_t offset,
		    GError **error)
{
	size_t done = 0;
	ssize_t n = 0;

	while (done < size &&
	       (n = pread(fd, data + done, size - done, offset + done)) > 0)
		done += n;
	memset(data + done, 0, size - done);
	return n >= 0 || fail_errno(error, "cannot read its shared memory");
}

static bool write_at(int fd, const void *data, size_t size, uint64_t offset,
		     GError **error)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = pwrite(fd, data + done, size - done, offset + done);

		if (n < 0)
			return fail_errno(error,
					  "cannot write its shared memory");
		done += n;
	}
	return true;
}

bool snapshot_read_header(int fd, struct cprof_header *header, GError **error)
{
	struct stat status;

	/* The magic comes first, since it vouches for the rest. */
	if (!read_at(fd, &header->magic, sizeof(header->magic), 0, error))
		return false;
	if (!header->magic)
		return true;
	if (!read_at(fd, header, sizeof(*header), 0, error))
		return false;
	if (header->magic == CPROF_MAGIC && header->version > CPROF_VERSION)
		return fail(
			error,
			"its libcprof is newer than this program (layout %u, not %u); use the 'profile' that came with it",
			header->version, CPROF_VERSION);
	return (header->magic == CPROF_MAGIC && header->version &&
		!fstat(fd, &status) &&
		check_header(header, status.st_blocks * 512)) ||
	       refuse(error);
}

static bool read_set_up_header(int fd, struct cprof_header *header,
			       GError **error)
{
	return snapshot_read_header(fd, header, error) &&
	       (header->magic || refuse(error));
}

uint64_t snapshot_size(const struct cprof_header *header)
{
	return header->names_end +
	       (uint64_t)header->nr_records * sizeof(struct cprof_record);
}

bool snapshot_is_live(int fd)
{
	return flock(fd, LOCK_SH | LOCK_NB);
}

/* One reader at a time, as each advances the epoch. Closing @fd unlocks. */
static bool lock_reader(int fd, GError **error)
{
	struct flock lock = { .l_type = F_WRLCK };

	for (int i = 0; i < LOCK_ATTEMPTS; i++) {
		if (!fcntl(fd, F_OFD_SETLK, &lock))
			return true;
		if (errno != EAGAIN)
			return fail_errno(error,
					  "cannot lock its shared memory");
		g_usleep(LOCK_PAUSE_US);
	}
	return fail(error,
		    "another reader has held its shared memory for too long");
}

/*
 * Pairs with shadow_touch(), which stores the saved counters, the epoch and the
 * present counters in that order. One read may copy them in any, so it takes
 * three: counters that were read before an old epoch had not changed, and saved
 * ones that were read after the new epoch are complete.
 */
static bool read_batch(struct snapshot *snapshot, int fd, uint32_t first,
		       struct cprof_record *spare, GError **error)
{
	const struct cprof_header *header = &snapshot->header;
	size_t count = MIN(header->nr_records - first, BATCH);
	struct cprof_record *records = snapshot->records + first;
	struct cprof_record *passes[] = { records, spare, spare + BATCH };

	for (size_t i = 0; i < G_N_ELEMENTS(passes); i++) {
		if (!read_at(fd, passes[i], count * sizeof(*records),
			     header->records_offset + first * sizeof(*records),
			     error))
			return false;
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	}
	for (size_t i = 0; i < count; i++)
		if (passes[1][i].epoch == header->epoch)
			records[i].now = passes[2][i].saved;
	return true;
}

static bool copy(struct snapshot *snapshot, int fd, GError **error)
{
	g_autofree struct cprof_record *spare =
		g_new(struct cprof_record, 2 * BATCH);
	struct cprof_header *header = &snapshot->header, later;

	snapshot->records = g_try_new(struct cprof_record, header->nr_records);
	if (!snapshot->records)
		return fail(error, "there is no memory for its paths");
	for (uint64_t first = 0; first < header->nr_records; first += BATCH)
		if (!read_batch(snapshot, fd, first, spare, error))
			return false;

	/* A record's names are published before it is. */
	if (!read_set_up_header(fd, &later, error))
		return false;
	header->names_end = later.names_end;
	snapshot->names = g_try_malloc(header->names_end);
	if (!snapshot->names)
		return fail(error, "there is no memory for its names");
	return read_at(fd, snapshot->names, header->names_end, 0, error) &&
	       (check_snapshot(snapshot) || refuse(error));
}

static struct cprof_record *running(const struct snapshot *snapshot,
				    const struct cprof_record *cursor)
{
	uint64_t node = cursor->now.node;

	if (cursor->kind != CPROF_CURSOR ||
	    node >= snapshot->header.nr_records ||
	    !is_path(&snapshot->records[node]))
		return NULL;
	return &snapshot->records[node];
}

/* If a process did not exit normally, its last hook is its last known moment. */
static uint64_t time_of_death(const struct snapshot *snapshot)
{
	uint64_t end = snapshot->header.exited;

	for (uint32_t i = 1; i < snapshot->header.nr_records; i++)
		if (snapshot->records[i].kind == CPROF_CURSOR)
			end = MAX(end, snapshot->records[i].now.since);
	return end;
}

static uint64_t less(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

/* Backwards, so that a signal handler can stop the clock of what it interrupts. */
static void add_running_time(struct snapshot *snapshot, uint64_t end)
{
	for (uint32_t i = snapshot->header.nr_records - 1; i; i--) {
		const struct cprof_record *cursor = &snapshot->records[i];
		struct cprof_record *node = running(snapshot, cursor);

		if (!node)
			continue;
		node->now.ticks += less(end, cursor->now.since);
		if (cursor->parent)
			snapshot->records[cursor->parent].now.since = end;
	}
}

/* The process may be in another time namespace. The TSC is the same in all. */
static uint64_t read_its_clock(const struct cprof_header *header)
{
	uint64_t ahead = header->clock_offset;

	if (header->clock != CPROF_CLOCK_MONOTONIC)
		return cprof_ticks(header->clock);
	ahead -= timens_offset();
	return cprof_ticks(header->clock) + ahead;
}

/* The counters since the process began, up to the moment left in *@end. */
static bool freeze(struct snapshot *snapshot, int fd, uint64_t room,
		   uint64_t *end, GError **error)
{
	struct cprof_header *header = &snapshot->header;

	*snapshot = (struct snapshot){};
	if (!lock_reader(fd, error) || !read_set_up_header(fd, header, error))
		return false;
	/* New records are of epoch 0, and have saved nothing. */
	header->epoch = header->epoch + 1 ?: 1;
	if (!WRITE_FIELD(fd, header, epoch, error))
		return false;
	*end = read_its_clock(header);
	snapshot->live = snapshot_is_live(fd);

	if (!read_set_up_header(fd, header, error))
		return false;
	if (snapshot_size(header) > room) {
		g_set_error_literal(error, SPROF_ERROR, SNAPSHOT_TOO_LARGE,
				    "it has too many paths");
		return false;
	}
	if (!copy(snapshot, fd, error))
		return false;
	if (!snapshot->live)
		*end = time_of_death(snapshot);
	add_running_time(snapshot, *end);
	return true;
}

static bool subtract_baselines(struct snapshot *snapshot, int fd,
			       GError **error)
{
	const struct cprof_header *header = &snapshot->header;
	g_autofree struct cprof_counters *base =
		g_new(struct cprof_counters, BATCH);

	for (uint64_t i = 0; i < header->nr_records; i++) {
		struct cprof_counters *now = &snapshot->records[i].now;

		if (i % BATCH == 0 &&
		    !read_at(fd, base, BATCH * sizeof(*base),
			     header->baselines_offset + i * sizeof(*base),
			     error))
			return false;
		now->calls = less(now->calls, base[i % BATCH].calls);
		now->ticks = less(now->ticks, base[i % BATCH].ticks);
	}
	return true;
}

static void deduct(struct cprof_record *record, uint64_t calls, uint32_t cost)
{
	unsigned __int128 ticks =
		(unsigned __int128)calls * cost / CPROF_COST_SCALE;

	record->now.ticks = less(record->now.ticks, MIN(ticks, UINT64_MAX));
}

/* Below an overflow the callers are not known, but most are in the same list. */
static void deduct_hooks(struct snapshot *snapshot)
{
	const struct cprof_header *header = &snapshot->header;

	for (uint32_t i = 1; i < header->nr_records; i++) {
		struct cprof_record *record = &snapshot->records[i];
		struct cprof_record *caller =
			&snapshot->records[record->parent];

		if (!is_path(record))
			continue;
		if (record->kind == CPROF_OVERFLOW ||
		    caller->kind == CPROF_OVERFLOW)
			caller = record;
		deduct(record, record->now.calls, header->callee_cost);
		deduct(caller, record->now.calls, header->caller_cost);
	}
}

bool snapshot_take(struct snapshot *snapshot, int fd, uint64_t room,
		   GError **error)
{
	const struct cprof_header *header = &snapshot->header;
	uint64_t end;

	if (!freeze(snapshot, fd, room, &end, error) ||
	    !subtract_baselines(snapshot, fd, error))
		return false;
	deduct_hooks(snapshot);
	snapshot->ticks = less(end, header->reset ?: header->began);
	return true;
}

void snapshot_deinit(struct snapshot *snapshot)
{
	g_clear_pointer(&snapshot->records, g_free);
	g_clear_pointer(&snapshot->names, g_free);
}

static bool write_baselines(struct snapshot *snapshot, int fd, GError **error)
{
	struct cprof_header *header = &snapshot->header;
	g_autofree struct cprof_counters *base =
		g_new(struct cprof_counters, header->nr_records);
	size_t size = header->nr_records * sizeof(*base);

	for (uint32_t i = 0; i < header->nr_records; i++)
		base[i] = snapshot->records[i].now;
	header->lost_calls = 0;
	header->evicted = 0;

	/* Half a reset would be worse than none. */
	errno = posix_fallocate(fd, header->baselines_offset, size);
	if (errno)
		return fail_errno(error, "cannot extend its shared memory");
	return write_at(fd, base, size, header->baselines_offset, error) &&
	       WRITE_FIELD(fd, header, reset, error) &&
	       WRITE_FIELD(fd, header, lost_calls, error) &&
	       WRITE_FIELD(fd, header, evicted, error);
}

bool snapshot_reset(int fd, GError **error)
{
	struct snapshot snapshot;
	uint64_t end = 0;
	bool ok = freeze(&snapshot, fd, UINT64_MAX, &end, error);

	snapshot.header.reset = end;
	ok = ok && write_baselines(&snapshot, fd, error);
	snapshot_deinit(&snapshot);
	return ok;
}
