/* SPDX-License-Identifier: GPL-2.0 */
/* Who owns the profile, and who runs the programs that the user names. */
#ifndef HELPER_USER_H
#define HELPER_USER_H

#include <sys/types.h>

#include "base/error.h"

struct user {
	uid_t uid;
	gid_t gid;
	char *name; /* NULL, like @home, if the user database has no entry */
	char *home;
};

/* The caller's own IDs if there is no sudo. */
bool user_behind_sudo(uid_t *uid, gid_t *gid, GError **error);

void user_by_id(struct user *user, uid_t uid, gid_t gid);
/* @text is a name or a number. */
bool user_by_name(struct user *user, const char *text, GError **error);
void user_deinit(struct user *user);

/* For good, with the user's groups and environment. Sets errno on failure. */
bool user_become(const struct user *user);

#endif
