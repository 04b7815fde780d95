/* SPDX-License-Identifier: GPL-2.0 */
/* What is done to one process's shared memory. Its owner can make it block. */
#ifndef CALLS_VISIT_H
#define CALLS_VISIT_H

#include "calls/folder.h"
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

struct visit {
	const struct folder *folder;
	bool resetting; /* or else taking snapshots */
	uint64_t room; /* for those; each uses some up */
};

void visit_entry(struct visit *visit, const struct folder_entry *entry,
		 struct outcome *outcome);

#endif
