/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes snapshots of, or resets, the processes in a folder. Foreign ones share
 * the room that the others leave, and whatever they do costs only a warning.
 */
#ifndef CALLS_COLLECT_H
#define CALLS_COLLECT_H

#include "calls/folder.h"
#include "calls/snapshot.h"

struct collection {
	GArray *snapshots; /* struct snapshot */
	GPtrArray *warnings; /* printable sentences */
	uint64_t needed; /* by all but foreign ones; past the limit, some lack */
	uint32_t live; /* processes */
	uint32_t ended;
	uint32_t failed; /* the warnings tell of them */
	bool uncounted; /* some calls are in no snapshot */
};

void collection_init(struct collection *collection);
void collection_deinit(struct collection *collection);

/* For calls that will be in no snapshot. */
void collection_warn_of_loss(struct collection *collection, const char *format,
			     ...) G_GNUC_PRINTF(2, 3);

/* @entries is from folder_list(). */
void collection_take(struct collection *collection, const struct folder *folder,
		     const GArray *entries, uint64_t limit);

/* Zeroes the live processes, and forgets the others. */
void collection_reset(struct collection *collection,
		      const struct folder *folder, const GArray *entries);

#endif
