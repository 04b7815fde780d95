/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads that empty the rings whenever their reader falls behind. Locked memory holds
 * only some tens of milliseconds of samples, and among many runnable threads the reader
 * waits longer than that for a CPU. These need so little that they get it at once.
 */
#ifndef RECORD_PERF_DRAINER_H
#define RECORD_PERF_DRAINER_H

#include "base/error.h"
#include "record/perf/rings.h"

/* The caller is the reader. Nobody else may poll the rings. Destroy it before they are closed. */
struct drainer *drainer_create(struct ring *rings, size_t count,
			       GError **error);
void drainer_destroy(struct drainer *drainer);

/* An eventfd, which counts up when so much is spilled that it should be read now. */
int drainer_fd(const struct drainer *drainer);

/* A reader that is far behind gets the highest priority, if it may. This ends that. */
void drainer_caught_up(struct drainer *drainer);

#endif
