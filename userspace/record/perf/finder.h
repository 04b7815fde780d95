/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finds a mapped file again, by its path, some time after it was mapped. A file counts
 * only if it has the same inode and has not been written since.
 */
#ifndef RECORD_PERF_FINDER_H
#define RECORD_PERF_FINDER_H

#include "record/perf/decoder.h"

/* Whether a descriptor may keep its mount busy. If not, the file is copied and let go. */
typedef bool finder_lasting_fn(void *context, int fd);

struct finder *finder_create(finder_lasting_fn *is_lasting, void *context);
void finder_destroy(struct finder *finder);

/* As the decoder's hooks of these names. */
uint64_t finder_version(struct finder *finder, const struct perf_file *file,
			uint32_t pid, uint64_t time);
void finder_announce(struct finder *finder, const struct perf_file *file,
		     uint32_t pid, struct sprof_object_record *record);

/* As capture_ops.open_object. After anything but EAGAIN, the object is forgotten. */
int finder_open(struct finder *finder, uint32_t object,
		struct sprof_origin *origin);

#endif
