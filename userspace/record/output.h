/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile's file, made by root in a folder that others may control. It has
 * a temporary name until the recording is sure to begin, so that a refused
 * start leaves everything as it was.
 */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include <sys/types.h>

#include "base/error.h"

struct output {
	int fd;
	char *path; /* absolute, for messages */

	/* The rest is output.c's own. */
	int folder;
	char *name;
	char *temporary; /* NULL once committed, and for a device or pipe */
	pid_t syncer; /* 0 unless the file has been given its name */
};

/* Follows only links of root and of @owner. Close it even after a failure. */
bool output_open(struct output *output, const char *path, uid_t owner,
		 gid_t group, GError **error);

/*
 * Gives the file its name; an older one becomes NAME.old. From then on, what is
 * written reaches the disk within seconds.
 */
bool output_commit(struct output *output, GError **error);

bool output_sync(struct output *output, GError **error);
void output_close(struct output *output);

#endif
