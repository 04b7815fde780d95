/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profile's file, made by root in a folder that others may control. It has
 * a temporary name until the recording is sure to begin, so that a refused
 * start leaves everything as it was.
 */
#ifndef RECORD_OUTPUT_H
#define RECORD_OUTPUT_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct output {
	int fd;
	char *path; /* absolute, for messages */

	/* Only output.c changes the rest. */
	int folder;
	char *name;
	uid_t owner;
	gid_t group;
	char *temporary; /* NULL once committed, and for a device or pipe */
	pid_t syncer; /* 0 unless output_commit() has given the file its name */
};

#define OUTPUT_CLOSED ((struct output){ .fd = -1, .folder = -1 })

/* Follows only links of root and of @owner. Close it even after a failure. */
bool output_open(struct output *output, const char *path, uid_t owner,
		 gid_t group, GError **error);

/* Likewise, but only finds the folder, for files whose names begin with @path. */
bool output_locate(struct output *output, const char *path, uid_t owner,
		   gid_t group, GError **error);

/* Of a file that could be opened, keeps only the place. A stream stays open. */
void output_postpone(struct output *output);

/* A new file, for the folder and the name that @place has. */
bool output_open_at(struct output *output, const struct output *place,
		    GError **error);

/*
 * Gives the file its name with the date @time (nanoseconds since 1970) after it.
 * Nothing is replaced, and nothing hurries it to the disk.
 */
bool output_commit_dated(struct output *output, uint64_t time, GError **error);

/*
 * Gives the file its name; an older one becomes NAME.old. From then on, what is
 * written reaches the disk within seconds.
 */
bool output_commit(struct output *output, GError **error);

bool output_sync(struct output *output, GError **error);

/* Restates @cause, from the writer, with a remedy. Returns false. */
bool output_explain(const struct output *output, const GError *cause,
		    GError **error);

void output_close(struct output *output);

#endif
