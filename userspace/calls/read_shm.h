/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Snapshots or resets one process's shared memory. Its owner can make this
 * block.
 */
#ifndef CALLS_READ_SHM_H
#define CALLS_READ_SHM_H

#include "calls/directory.h"
#include "calls/snapshot.h"

enum outcome_kind {
	OUTCOME_NOTHING, /* it has gone, or is not set up yet */
	OUTCOME_LIVE,
	OUTCOME_ENDED,
	OUTCOME_TOO_LARGE,
	OUTCOME_FAILED,
};

struct outcome {
	enum outcome_kind kind;
	uint64_t size; /* that its snapshot takes, or would */
	struct snapshot snapshot; /* if it has records; the caller's to free */
	char problem[256];
};

struct shm_request {
	const struct directory *dir;
	bool resetting; /* or else taking snapshots */
	uint64_t room; /* bytes left for snapshots */
};

void read_shm(struct shm_request *request, const struct shm_file *entry,
	      struct outcome *outcome);

#endif
