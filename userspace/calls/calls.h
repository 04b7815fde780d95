/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Exact call counting: all that the rest of sprof needs of it. Instrumented
 * processes count into shared memory (libcprof), and this reads and saves that.
 */
#ifndef CALLS_CALLS_H
#define CALLS_CALLS_H

#include <jansson.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* What was read from a set of processes. */
struct collection {
	GArray *snapshots; /* struct snapshot */
	GPtrArray *warnings; /* printable sentences */
	uint64_t needed; /* bytes for the caller's own; may exceed the limit */
	uint32_t live; /* numbers of processes */
	uint32_t ended;
	uint32_t failed; /* the warnings say why */
	bool uncounted; /* some calls are in no snapshot */
};

void collection_init(struct collection *collection);
void collection_deinit(struct collection *collection);

/*
 * Takes snapshots of the caller's processes, or for root of everyone's. @pids, of
 * uint32_t, selects some unless it is empty, and all of those must exist. Other
 * users share what the caller and @sudo_user leave of @limit bytes, and whatever
 * their processes do costs only a warning.
 */
bool calls_get(struct collection *collection, const GArray *pids,
	       uid_t sudo_user, uint64_t limit, GError **error);

/* Zeroes the counts of the same processes, and forgets those that have ended. */
bool calls_reset(struct collection *collection, const GArray *pids,
		 uid_t sudo_user, GError **error);

/*
 * Prepares private shared memory for the program @command, which will run as
 * @owner, and sets the environment so that children preload libcprof. NULL on error.
 */
struct calls_run *calls_run_create(const char *command, uid_t owner,
				   GError **error);
void calls_run_destroy(struct calls_run *run);

/* As calls_get(), with no limit, once the run's process @command has ended. */
void calls_run_get(const struct calls_run *run, pid_t command,
		   struct collection *collection, uid_t sudo_user);

struct saved {
	uint64_t calls;
	uint64_t paths;
	uint64_t bytes;
};

/* Writes a profile. Adds the events to @description, and may add warnings. */
bool calls_save(struct collection *collection, int fd, json_t *description,
		struct saved *saved, GError **error);

#endif
