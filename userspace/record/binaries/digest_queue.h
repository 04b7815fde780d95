/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shares the digest workers out among the files that wait for one. A user can make any
 * number of files slow, and a worker that waits for FUSE cannot even be killed. So each
 * user has a quota, and within it each mount. A file counts against the user who was
 * first seen running it.
 */
#ifndef RECORD_BINARIES_DIGEST_QUEUE_H
#define RECORD_BINARIES_DIGEST_QUEUE_H

#include "record/binaries/digest_worker.h"
#include "record/clock.h"

#define DIGEST_TIMEOUT (20 * TICKS_PER_S)

struct digest_job {
	int path_fd; /* stays the caller's */
	const struct sprof_object_record *file;
	bool early; /* see digest_build_early() */
	bool may_wait; /* it is put off until digest_queue_hurry(), or for half a minute */

	/* The rest is digest_queue.c's own, and starts as zeros. */
	struct digest_queue *queue;
	struct mount_queue *mount; /* NULL unless it waits */
	bool wanted;
	GList link;
	struct helper *worker;
	guint watch;
	uint64_t since; /* the tick at which it began to wait, or to run */
};

/* Takes @digest, or else @error, which says why there is none. */
typedef void digest_done_fn(void *context, struct digest_job *job,
			    GBytes *digest, GError *error);

/* @max_waiting is for the files of each user. */
struct digest_queue *digest_queue_create(unsigned int max_waiting,
					 digest_done_fn *done, void *context);
/* Waits for nothing, and reports no more jobs as done. */
void digest_queue_destroy(struct digest_queue *queue);

/* @job must last until it is done, which may be at once. It may then be added again. */
void digest_queue_add(struct digest_queue *queue, struct digest_job *job);

/* Samples wait for @job, so it goes before those that none waits for. */
void digest_queue_hurry(struct digest_job *job);

/* Starts the jobs that there is room for. They end in the main loop. */
void digest_queue_run(struct digest_queue *queue);
void digest_queue_tick(struct digest_queue *queue);

#endif
