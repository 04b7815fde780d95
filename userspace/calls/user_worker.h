/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A process that reads one other user's shared memory. That user can block it
 * for ever, even uninterruptibly, but cannot delay the other users' workers.
 */
#ifndef CALLS_USER_WORKER_H
#define CALLS_USER_WORKER_H

#include "calls/read_shm.h"
#include "helper/helper.h"

struct user_worker {
	GPtrArray *entries; /* of one user */
	struct shm_request request;

	/* The rest is private to user_worker.c. */
	struct helper *helper;
	int report;
};

/* Runs them side by side, and gives up those that take over @seconds. */
void user_workers_run(struct user_worker *workers, size_t count, int seconds);

/* Returns the outcome of each entry that the worker finished, and then false. */
bool user_worker_next(struct user_worker *worker, struct outcome *outcome);

#endif
