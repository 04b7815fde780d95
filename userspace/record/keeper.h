/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes over the files that have been read: fills the caches of tables and
 * binaries, and closes them. Only processes of its own touch a profiled file, and
 * no failure of theirs harms the recording.
 */
#ifndef RECORD_KEEPER_H
#define RECORD_KEEPER_H

#include <glib.h>
#include <linux/sprof.h>

#include "base/cache.h"
#include "record/mounts.h"

struct keeper;

struct keeper *keeper_create(const struct mounts *lasting);

/* Waits some seconds for copies; slower ones finish by themselves. */
void keeper_destroy(struct keeper *keeper);

const struct cache *keeper_tables(const struct keeper *keeper);

/*
 * Takes @path_fd, from SPROF_IOC_FETCH, which was at @path. Caches @digest, unless
 * that is NULL. Keeps a copy of the file if it is not at @path, or leaves there
 * during the recording. Returns that copy's ticket, or NULL; the caller frees it.
 * With @spooled, the descriptor is the module's copy of the file.
 */
char *keeper_take(struct keeper *keeper, int path_fd, const char *path,
		  const struct sprof_object_record *file, bool spooled,
		  GBytes *digest);

/* Takes @path_fd, only to close it. */
void keeper_drop(struct keeper *keeper, int path_fd);

/* Lets go of what has been dropped. Call it before any wait. */
void keeper_flush(struct keeper *keeper);

void keeper_tick(struct keeper *keeper);

#endif
