/* SPDX-License-Identifier: GPL-2.0 */
/* What a helper may do: its user, its resource limits and its seccomp filter. */
#ifndef HELPER_CONFINE_H
#define HELPER_CONFINE_H

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

#define NOBODY 65534

/*
 * The first three parse what users have written, and call confine() once they have opened
 * what needs privileges.
 */
enum confinement {
	CONFINE_PARSER, /* only computes; killed if it opens a file or a socket */
	CONFINE_READER, /* may also open files, to read them */
	CONFINE_CLIENT, /* may also create and remove files, and connect to Unix sockets */
	CONFINE_OFFLINE, /* keeps its privileges; killed for a socket or an exec */
	CONFINE_NONE, /* runs the user's program, which would inherit a filter */
};

/* In the fork server, so that each filter is compiled only once. Sets errno. */
bool confine_prepare(enum confinement confinement);

/* In a new helper. Unless @caller is 0, the helper dies with that process. */
bool confine_begin(enum confinement confinement, pid_t caller);

/*
 * For good. A helper that began as root becomes @uid and @gid with no capabilities, and
 * opens files as @file_uid. Any other keeps its user, and so does a root that cannot change.
 */
bool confine(uid_t uid, gid_t gid, uid_t file_uid, GError **error);

/* Changes the user but keeps the capabilities, so the user cannot trace this process. */
bool confine_pose_as(uid_t uid, gid_t gid);

bool confine_limit(int resource, rlim_t value);

/* If the machine runs out of memory, this process is killed first. */
void confine_make_expendable(void);

#endif
