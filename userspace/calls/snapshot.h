/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads one process's shared memory; see sprof/calls.h. Any user may have written
 * it, and may change or truncate it at any time. So it is copied, never mapped,
 * and only the copy is checked and used.
 */
#ifndef CALLS_SNAPSHOT_H
#define CALLS_SNAPSHOT_H

#include <sprof/calls.h>
#include <sys/types.h>

#include "base/error.h"

/*
 * All references are sound. The @now of each record holds the calls and the
 * ticks since the last reset, the hooks' cost taken out.
 */
struct snapshot {
	struct cprof_header header;
	char *names; /* the start of the file */
	struct cprof_record *records;
	bool live;
	uid_t claimant; /* if not 0, the PID rests on this user's word alone */
	uint64_t ticks; /* that it covers */
};

/* The header's magic is 0 if the process has not yet set the file up. */
bool snapshot_read_header(int fd, struct cprof_header *header, GError **error);

/* The bytes that a snapshot would take. */
uint64_t snapshot_size(const struct cprof_header *header);

/* Whether the process is running. If not, it cannot start until @fd is closed. */
bool snapshot_is_live(int fd);

/* The code of the error if it would take more than @room bytes. */
#define SNAPSHOT_TOO_LARGE (-2)

/* @fd is open for writing too. Deinitialise @snapshot even after a failure. */
bool snapshot_take(struct snapshot *snapshot, int fd, uint64_t room,
		   GError **error);
void snapshot_deinit(struct snapshot *snapshot);

/* Later snapshots count from now. */
bool snapshot_reset(int fd, GError **error);

static inline const void *snapshot_name(const struct snapshot *snapshot,
					uint32_t offset)
{
	return snapshot->names + offset;
}

/* Whether the record is a path, and so has calls and time. */
static inline bool is_path(const struct cprof_record *record)
{
	return record->kind == CPROF_CALL || record->kind == CPROF_OVERFLOW ||
	       record->kind == CPROF_UNCERTAIN;
}

#endif
