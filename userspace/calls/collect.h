/* SPDX-License-Identifier: GPL-2.0 */
/* Fills a collection from the shared memory files in a directory. */
#ifndef CALLS_COLLECT_H
#define CALLS_COLLECT_H

#include "calls/calls.h"
#include "calls/directory.h"

#define collection_warn(collection, ...) \
	g_ptr_array_add((collection)->warnings, g_strdup_printf(__VA_ARGS__))

/* For calls that will be in no snapshot. */
#define collection_warn_of_loss(collection, ...) \
	((collection)->uncounted = true,         \
	 collection_warn(collection, __VA_ARGS__))

/* calls_get() for any directory. It fails only if one of @pids is missing. */
bool collection_take(struct collection *collection, const struct directory *dir,
		     const GArray *pids, uid_t sudo_user, uint64_t limit,
		     GError **error);

/*
 * Warns of each process that outlives a run's command. Call it before the snapshots
 * are taken, or a process could end in between and go unreported.
 */
void survivors_warn(const struct directory *dir, int roster,
		    struct collection *collection);

#endif
