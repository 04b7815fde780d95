/* SPDX-License-Identifier: GPL-2.0 */
/* The folder in which processes keep their shared memory. */
#ifndef CALLS_FOLDER_H
#define CALLS_FOLDER_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct folder {
	int fd;
	char *path;
};

struct folder_entry {
	char *name;
	uid_t uid;
	uint64_t born;
	uint32_t pid;
};

/* The one that libcprof uses in this environment. Close it even on failure. */
bool folder_open(struct folder *folder, GError **error);
void folder_close(struct folder *folder);

/* A new one inside @parent, for the processes of one command of @owner. */
bool folder_create_private(struct folder *folder, const struct folder *parent,
			   uid_t owner, GError **error);
void folder_remove_private(const struct folder *folder);
/* Removes those whose creators were killed. */
void folder_sweep(const struct folder *parent);

/*
 * The caller's processes, or for root everyone's, oldest first, as struct
 * folder_entry. Unless @pids, of uint32_t, is empty, only those.
 */
GArray *folder_list(const struct folder *folder, const GArray *pids);

/* -1 with no error if it has gone since. */
int folder_open_entry(const struct folder *folder,
		      const struct folder_entry *entry, GError **error);

#endif
