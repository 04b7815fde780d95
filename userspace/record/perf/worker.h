/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread for system calls that a profiled program could make block, so that the rings
 * are drained all the same. It starts with the first job.
 */
#ifndef RECORD_PERF_WORKER_H
#define RECORD_PERF_WORKER_H

#include <glib.h>
#include <stdint.h>

struct worker *worker_create(void (*work)(void *job), GDestroyNotify free_job);
/* Waits only a moment for the thread; one that is stuck frees what is left by itself. */
void worker_destroy(struct worker *worker);

/* Takes @job, and frees it undone if there can be no thread. */
void worker_add(struct worker *worker, void *job);
/* The next job that is done, or NULL if there is none within @timeout nanoseconds. */
void *worker_take(struct worker *worker, uint64_t timeout);
/* How many were added and not yet taken. */
unsigned int worker_load(const struct worker *worker);

#endif
