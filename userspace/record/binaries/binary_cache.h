/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Takes over the sampled files that have been digested, has those copied that an analysis
 * would not find, and closes them. No failure of its helpers harms the recording.
 */
#ifndef RECORD_BINARIES_BINARY_CACHE_H
#define RECORD_BINARIES_BINARY_CACHE_H

#include <glib.h>
#include <linux/sprof.h>

#include "record/capture/mounts.h"

struct binary_cache;

struct binary_cache *binary_cache_create(const struct mounts *lasting);

/* Waits some seconds for copies; slower ones finish by themselves. */
void binary_cache_destroy(struct binary_cache *cache);

/*
 * Takes @path_fd, whose file was at @path. Keeps a copy if the file is not there, or
 * leaves during the recording. Returns that copy's key, or NULL; the caller frees it.
 * With @spooled, the descriptor is the module's copy of the file.
 */
char *binary_cache_take(struct binary_cache *cache, int path_fd,
			const char *path,
			const struct sprof_object_record *file, bool spooled);

/* Takes @path_fd, only to close it. */
void binary_cache_drop(struct binary_cache *cache, int path_fd);

/* Hands the dropped descriptors to a helper that closes them. Call it before waiting. */
void binary_cache_flush(struct binary_cache *cache);

void binary_cache_tick(struct binary_cache *cache);

#endif
