/* SPDX-License-Identifier: GPL-2.0 */
/* What can be probed in a program or library. A confined process reads it. */
#ifndef RECORD_SITES_H
#define RECORD_SITES_H

#include <jansson.h>

#include "record/event.h"

/*
 * For both, @fd was opened as @path. The error is printable, and leaves the file
 * unnamed. The answer is no more trustworthy than the file.
 */

/*
 * The file's SDT probes, sorted: a list of provider, name and sites, each of which
 * has offset, semaphore (an offset too, or 0) and arguments.
 */
json_t *sites_list(int fd, const char *path, GError **error);

/* Of an "sdt:" or "uprobe:" event: sites, as above, and perhaps a caveat. */
json_t *sites_find(int fd, const char *path, const struct event *event,
		   GError **error);

#endif
