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

/* What to make of an entry's PID. */
enum claim {
	CLAIM_BELIEVED,
	CLAIM_UNPROVEN, /* no such process runs */
	CLAIM_CONTESTED, /* it is another user's, or another claims it too */
};

struct folder_entry {
	char *name;
	uid_t uid;
	uint64_t born;
	uint32_t pid;
	uint64_t bytes; /* of memory that it takes */
	bool foreign; /* neither the caller's nor the friend's */
	enum claim claim;
};

/* The one that libcprof uses in this environment. Close it even on failure. */
bool folder_open(struct folder *folder, GError **error);
void folder_close(struct folder *folder);

/*
 * A new @folder inside @parent, and in that the one, @inner, for the processes of
 * one command of @owner. Root's commands can change user, so if the caller is root,
 * whoever knows the name of @inner can write there. Close both even on failure.
 */
bool folder_create_private(struct folder *folder, struct folder *inner,
			   const struct folder *parent, uid_t owner,
			   GError **error);
void folder_remove_private(const struct folder *folder);
/* Removes those of the caller and of @friend whose creators were killed. */
void folder_sweep(const struct folder *parent, uid_t friend);

/*
 * The caller's processes, or for root everyone's, oldest first, as struct
 * folder_entry. Unless @pids, of uint32_t, is empty, only those. @friend is the
 * user behind sudo.
 */
GArray *folder_list(const struct folder *folder, const GArray *pids,
		    uid_t friend);

/* -1 with no error if it has gone since. */
int folder_open_entry(const struct folder *folder,
		      const struct folder_entry *entry, GError **error);

#endif
