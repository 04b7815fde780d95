/* SPDX-License-Identifier: GPL-2.0 */
/* Writes snapshots as a profile: a sample for each path and event. */
#ifndef CALLS_SAVE_H
#define CALLS_SAVE_H

#include <jansson.h>

#include "calls/collect.h"

struct saved {
	uint64_t calls;
	uint64_t paths;
	uint64_t bytes;
};

/* Adds the events to @description, and may add warnings to @collection. */
bool calls_save(struct collection *collection, int fd, json_t *description,
		struct saved *saved, GError **error);

#endif
