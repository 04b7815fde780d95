/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A descriptor keeps a mount busy. So the recorder holds sampled files only on lasting
 * mounts: those that nobody unmounts, and those that it keeps busy anyway. Of other files
 * the module gives it copies.
 */
#ifndef RECORD_MOUNTS_H
#define RECORD_MOUNTS_H

#include "record/config.h"

#define MOUNTS_MAX 6

struct mounts {
	int ids[MOUNTS_MAX]; /* 0 in a place that is not used */
};

/* Finds the lasting mounts, and tells the session @device of them. */
bool mounts_init(struct mounts *lasting, int device,
		 const struct record_config *config, GError **error);

bool mounts_hold(const struct mounts *mounts, int fd);

#endif
