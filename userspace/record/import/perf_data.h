/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The container that "perf record" writes, as a file or to a pipe: its header, its events
 * and its records. Nothing in it is trusted. The format is described in the kernel's
 * perf.data-file-format.txt.
 */
#ifndef RECORD_IMPORT_PERF_DATA_H
#define RECORD_IMPORT_PERF_DATA_H

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/units.h"

#define PERF_DATA_MAGIC "PERFILE2"
#define PERF_DATA_MAGIC_SWAPPED "2ELIFREP"
#define PERF_DATA_MAX_EVENTS 255
#define PERF_DATA_MAX_BUILD_ID 20
#define PERF_DATA_MISC_FILTERED (1U << 15) /* on a LOST_SAMPLES record */

/* The records that perf adds to the kernel's. */
enum {
	PERF_DATA_ATTR = 64,
	PERF_DATA_TRACING_DATA = 66,
	PERF_DATA_BUILD_ID = 67,
	PERF_DATA_FINISHED_ROUND = 68,
	PERF_DATA_ID_INDEX = 69,
	PERF_DATA_AUXTRACE_INFO = 70,
	PERF_DATA_AUXTRACE = 71,
	PERF_DATA_THREAD_MAP = 73,
	PERF_DATA_CPU_MAP = 74,
	PERF_DATA_STAT_CONFIG = 75,
	PERF_DATA_EVENT_UPDATE = 78,
	PERF_DATA_TIME_CONV = 79,
	PERF_DATA_FEATURE = 80,
	PERF_DATA_COMPRESSED = 81,
	PERF_DATA_FINISHED_INIT = 82,
	PERF_DATA_COMPRESSED2 = 83,
};

struct build_id {
	uint8_t size; /* 0 if it is not known */
	uint8_t bytes[PERF_DATA_MAX_BUILD_ID];
};

static inline bool build_id_is(const struct build_id *id, const void *bytes,
			       size_t size)
{
	return size && id->size == size && !memcmp(id->bytes, bytes, size);
}

/* In nanoseconds since 1970. */
static inline int64_t date_of(int64_t seconds, int64_t nanoseconds)
{
	return CLAMP(seconds, 0, UINT32_MAX) * (int64_t)NS_PER_S + nanoseconds;
}

struct perf_data_event {
	struct perf_event_attr attr;
	char *name; /* or NULL */
};

struct perf_data {
	int fd;
	uint64_t size;
	int64_t created, written; /* in nanoseconds since 1970; or 0 */
	uint64_t data_start, data_end;
	bool piped; /* records take the header's place */
	bool unfinished; /* perf did not get to write the size of the data */
	bool cut; /* it ends early */
	bool read_once;

	GArray *events; /* struct perf_data_event */
	GHashTable *event_by_id; /* one more than the index */
	GHashTable *build_ids; /* struct build_id, by path */

	/* NULL or 0 where the file is silent. */
	char *host, *release, *arch, *cpu_model;
	char **command_line;
	uint32_t cpus_online;
	int64_t epoch; /* the date at which the records' clock read 0 */

	/* Set by perf_data_read(). */
	const char *damage; /* why the records from @damage_at on were not read */
	uint64_t damage_at;
};

/* @fd is a regular file, and stays the caller's. Close @file even after a failure. */
bool perf_data_open(struct perf_data *file, int fd, GError **error);
void perf_data_close(struct perf_data *file);

/* @record is aligned, is as long as it says, and is only lent. */
typedef void perf_record_fn(void *context,
			    const struct perf_event_header *record);

/*
 * Passes on the records, unpacked and in the file's order; but not those that only
 * describe the file. A piped file is fully described only after the first call. Damage is
 * no failure.
 */
bool perf_data_read(struct perf_data *file, perf_record_fn *take, void *context,
		    GError **error);

/* The index of the event that wrote one of the kernel's records, or -1. */
int perf_data_event_of(const struct perf_data *file,
		       const struct perf_event_header *record);

static inline const struct perf_event_attr *
perf_data_attr(const struct perf_data *file, int event)
{
	return &g_array_index(file->events, struct perf_data_event, event).attr;
}

static inline struct cursor
perf_record_body(const struct perf_event_header *record)
{
	return cursor_over(record + 1, record->size - sizeof(*record));
}

/* The ID that the header has for @path. */
struct build_id perf_data_build_id(const struct perf_data *file,
				   const char *path);

/* For perf_records.c: takes in a record of a piped file that stands for its header. */
bool perf_data_describe(struct perf_data *file,
			const struct perf_event_header *record, GError **error);

#endif
