/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shares the sandboxes out among the files that wait for one. A user can make any
 * number of files slow, and a reader that waits for FUSE cannot even be killed.
 * So each user has a share, and within it each mount. A file counts against the
 * user who was first seen running it.
 */
#ifndef RECORD_READERS_H
#define RECORD_READERS_H

#include <poll.h>

#include "base/cache.h"
#include "record/device.h"

#define READERS_MAX 32
#define READERS_TIMEOUT (20 * TICKS_PER_S)

struct reading {
	int path_fd; /* stays the caller's */
	const struct sprof_object_record *file;

	/* The rest is readers.c's own, and starts as zeros. */
	struct share *mount; /* NULL unless it waits */
	bool wanted;
	GList link;
};

/* Takes @digest, or else @error, which says why there is none. */
typedef void reading_done_fn(void *context, struct reading *reading,
			     GBytes *digest, GError *error);

struct readers;

/* @max_waiting is for the files of each user. */
struct readers *readers_create(const struct cache *tables,
			       unsigned int max_waiting, reading_done_fn *done,
			       void *context);
/* Waits for nothing, and tells of nothing more. */
void readers_destroy(struct readers *readers);

/* @reading must last until it is done, which may be at once. */
void readers_add(struct readers *readers, struct reading *reading);

/* Samples wait for it, so it goes before those that none waits for. */
void readers_hurry(struct reading *reading);

/* Starts those that there is room for, and fills in what to poll. */
void readers_prepare(struct readers *readers, struct pollfd fds[READERS_MAX]);
void readers_dispatch(struct readers *readers,
		      const struct pollfd fds[READERS_MAX]);
void readers_tick(struct readers *readers);

#endif
