/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many helpers of each type work for each user, and for each of a user's mounts. A
 * user can make any number of them slow, and so must not be able to take them all.
 */
#ifndef HELPER_QUOTA_H
#define HELPER_QUOTA_H

#include <stdint.h>

#define QUOTA_ANY (-1)

struct quota_key {
	const void *type;
	int64_t user; /* QUOTA_ANY, with the mount likewise, sums all users */
	int64_t mount; /* QUOTA_ANY sums those of the user */
};

struct quota {
	int waiting; /* jobs that have no helper yet */
	int running;
	int released; /* no longer waited for, but not ended */
};

void quota_add(struct quota_key key, struct quota change);
struct quota quota_of(struct quota_key key);

#endif
