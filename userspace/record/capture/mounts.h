/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A descriptor keeps a mount busy. So the recorder holds sampled files only on lasting
 * mounts: those that nobody unmounts, and those that it keeps busy anyway. Of other files
 * the module gives it copies.
 */
#ifndef RECORD_CAPTURE_MOUNTS_H
#define RECORD_CAPTURE_MOUNTS_H

#include "record/events/config.h"

#define MOUNTS_MAX 6

struct mounts {
	int ids[MOUNTS_MAX]; /* 0 in a place that is not used */
};

/* Returns how many it has found, with a descriptor of each for the caller to close. */
unsigned int mounts_find(struct mounts *lasting,
			 const struct record_config *config,
			 int fds[MOUNTS_MAX]);

bool mounts_hold(const struct mounts *mounts, int fd);

#endif
