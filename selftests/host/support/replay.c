// SPDX-License-Identifier: GPL-2.0
#include "replay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "helper/fork_server.h"

struct replay replay;

/* The harness's main() does not know that helpers come from the test's own program. */
static __attribute__((constructor)) void serve_forks(void)
{
	fork_server_main();
}

void *replay_record(uint16_t type, size_t fixed, size_t rest)
{
	struct sprof_record head = { type, fixed, fixed + rest };
	size_t at = replay.records->len;

	g_byte_array_set_size(replay.records, at + head.size);
	memset(replay.records->data + at, 0, head.size);
	return memcpy(replay.records->data + at, &head, sizeof(head));
}

struct sprof_sample *replay_sample(size_t fixed, size_t rest, uint64_t elapsed)
{
	struct sprof_sample *sample =
		replay_record(SPROF_RECORD_SAMPLE, fixed, rest);

	sample->time = replay.stats.started + elapsed;
	sample->weight = 1;
	replay.counts.taken++;
	return sample;
}

struct sprof_object_record *replay_object(uint32_t object, const char *path)
{
	struct sprof_object_record *record =
		replay_record(SPROF_RECORD_OBJECT, sizeof(*record), 0);
	struct stat status;

	g_assert(!stat(path, &status));
	replay.paths[object] = g_intern_string(path);
	record->object = object;
	record->file_size = status.st_size;
	return record;
}

static bool replay_open(struct capture *capture, GError **error)
{
	replay.records = replay.records ?: g_byte_array_new();
	capture->fd = eventfd(0, EFD_CLOEXEC);
	capture->info = (struct sprof_info){
		.features = ~(SPROF_FEATURE_COVER | SPROF_FEATURE_INTERPRETERS),
		.min_ring_bytes = 64 * KIB,
		.max_ring_bytes = 4 * GIB,
		.min_period = 40 * NS_PER_US,
		.max_period = NS_PER_S,
		.nr_cpus = sysconf(_SC_NPROCESSORS_CONF),
		.max_sources = 16,
		.max_depth = 16384,
		.max_record_bytes = 256 * KIB,
		.max_objects = 16384,
	};
	return true;
}

static bool replay_set_up(struct capture *capture,
			  const struct record_config *config,
			  uint64_t ring_bytes, GError **error)
{
	int fds[MOUNTS_MAX];
	int count = config ? mounts_find(&capture->lasting, config, fds) : 0;

	while (count)
		close(fds[--count]);
	capture->memory = ring_bytes * capture->cpus.online;
	return true;
}

static int replay_follow(struct capture *capture, uint32_t pid, bool from_exec)
{
	replay.stats.threads++;
	return kill(pid, 0) ? -errno : 0;
}

static int replay_add_source(struct capture *capture,
			     const struct sprof_source *source)
{
	if (source->flags & SPROF_SOURCE_F_TRY)
		return 0;
	if (replay.nr_sources == capture->info.max_sources)
		return -ENOSPC;
	if (!replay.nr_sources)
		replay.first_source = *source;
	return replay.nr_sources++;
}

static int replay_start(struct capture *capture)
{
	replay.stats.started = g_get_monotonic_time() * NS_PER_US;
	replay.date = g_get_real_time() * NS_PER_US;
	return 0;
}

static void replay_stop(struct capture *capture)
{
	replay.stats.stopped = replay.stats.started + replay.elapsed;
}

static int replay_read(struct capture *capture, void *buffer, size_t room)
{
	GByteArray *records = replay.records;
	size_t size = 0;

	while (size < records->len) {
		const struct sprof_record *next =
			(void *)(records->data + size);

		if (size + next->size > room)
			break;
		size += next->size;
	}
	if (!size)
		return replay.stats.stopped ? 0 : -EAGAIN;
	memcpy(buffer, records->data, size);
	g_byte_array_remove_range(records, 0, size);
	return size;
}

static int replay_stats(struct capture *capture, struct sprof_stats *stats,
			uint64_t *date)
{
	if (stats->nr_tallies)
		*(struct sprof_tally *)stats->tallies = replay.counts;
	*stats = replay.stats;
	stats->nr_tallies = 1;
	stats->now = stats->started + replay.elapsed;
	*date = replay.date + replay.elapsed;
	return 0;
}

static void replay_list_waits(struct capture *capture, uint64_t before)
{
	if (replay.list_waits)
		replay.list_waits(before - replay.stats.started);
	replay.stats.waits_listed = before;
}

static int replay_open_object(struct capture *capture, uint32_t object,
			      struct sprof_origin *origin)
{
	struct stat status;

	if (stat(replay.paths[object], &status))
		return -ESTALE;
	origin->mtime_sec = status.st_mtim.tv_sec;
	origin->mtime_nsec = status.st_mtim.tv_nsec;
	return open(replay.paths[object], O_PATH | O_CLOEXEC);
}

static int replay_load_table(struct capture *capture,
			     const struct sprof_table *table)
{
	replay.tables[table->object] = *table;
	return 0;
}

static void replay_forget_object(struct capture *capture, uint32_t object)
{
}

/* The kernel's functions are all of one size, and unless named are called f0, f1 and so on. */
static int replay_name_address(struct capture *capture, struct sprof_ksym *ksym)
{
	unsigned long function = ksym->address / REPLAY_FUNCTION_BYTES;

	ksym->length = REPLAY_FUNCTION_BYTES;
	ksym->start = ksym->address - ksym->address % ksym->length;
	if (function < REPLAY_NAMES && replay.names[function])
		strcpy(ksym->name, replay.names[function]);
	else
		sprintf(ksym->name, "f%lu", function);
	return 0;
}

const struct capture_ops capture_replay = {
	.open = replay_open,
	.set_up = replay_set_up,
	.follow = replay_follow,
	.add_source = replay_add_source,
	.start = replay_start,
	.stop = replay_stop,
	.read = replay_read,
	.stats = replay_stats,
	.list_waits = replay_list_waits,
	.open_object = replay_open_object,
	.load_table = replay_load_table,
	.forget_object = replay_forget_object,
	.name_address = replay_name_address,
};
