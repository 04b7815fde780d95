/* SPDX-License-Identifier: GPL-2.0 */
/* The directory in which instrumented processes keep their shared memory. */
#ifndef CALLS_DIRECTORY_H
#define CALLS_DIRECTORY_H

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct directory {
	int fd;
	char *path;
};

/* How far the PID in a file's name can be trusted. */
enum pid_owner {
	PID_TRUSTED,
	PID_UNPROVEN, /* no such process runs */
	PID_CONTESTED, /* it is another user's, or another claims it too */
};

struct shm_file {
	uint64_t born;
	char *name;
	uid_t uid;
	uint32_t pid;
	uint64_t bytes; /* of memory that it takes */
	bool foreign; /* owned by neither the caller nor the user behind sudo */
	enum pid_owner owner;
};

/* Opens the directory that libcprof uses. Close it even on failure. */
bool directory_open(struct directory *dir, GError **error);
void directory_close(struct directory *dir);

/*
 * Creates @dir inside @parent, and inside that @inner, for the processes of one
 * command of @owner. Root's commands can change user, so if the caller is root,
 * anyone who knows the secret name of @inner can write there. Close both even
 * on failure.
 */
bool directory_create_private(struct directory *dir, struct directory *inner,
			      const struct directory *parent, uid_t owner,
			      GError **error);
void directory_remove_private(const struct directory *dir);
/*
 * Removes private directories of the caller or @sudo_user whose creator was
 * killed.
 */
void directory_remove_stale(const struct directory *parent, uid_t sudo_user);

/*
 * Lists the caller's processes, or for root everyone's, oldest first, as struct
 * shm_file. @pids, of uint32_t, selects some unless it is empty.
 */
GArray *directory_list(const struct directory *dir, const GArray *pids,
		       uid_t sudo_user);

/* Returns -1 and no error if the file has gone since it was listed. */
int directory_open_entry(const struct directory *dir,
			 const struct shm_file *entry, GError **error);

/*
 * Sets the owner field of @entries, which are oldest first, and makes their
 * birth times distinct, so that no two can pass for one process. If the user
 * @named PIDs, a contested entry is dropped when another entry has a better
 * claim to its PID.
 */
void pid_owner_check(GArray *entries, bool named);

#endif
