// SPDX-License-Identifier: GPL-2.0
#include "helper/user.h"

#include <grp.h>
#include <pwd.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

static bool parse_id(const char *text, unsigned int *id)
{
	guint64 value;

	/* The highest number means "leave unchanged" to the kernel. */
	if (!g_ascii_string_to_unsigned(text, 10, 0, UINT32_MAX - 1, &value,
					NULL))
		return false;
	*id = value;
	return true;
}

static gid_t group_of(uid_t uid)
{
	const struct passwd *entry = getpwuid(uid);

	return entry ? entry->pw_gid : uid;
}

bool user_behind_sudo(uid_t *uid, gid_t *gid, GError **error)
{
	const char *user = getenv("SUDO_UID"), *group = getenv("SUDO_GID");

	*uid = geteuid();
	*gid = getegid();
	if (*uid || !user)
		return true;
	if (!parse_id(user, uid) || (group && !parse_id(group, gid)))
		return fail(error,
			    "SUDO_UID or SUDO_GID is not a number; unset them");
	if (!group)
		*gid = group_of(*uid);
	return true;
}

static void fill(struct user *user, uid_t uid, gid_t gid,
		 const struct passwd *entry)
{
	*user = (struct user){
		.uid = uid,
		.gid = gid,
		.name = entry ? g_strdup(entry->pw_name) : NULL,
		.home = entry ? g_strdup(entry->pw_dir) : NULL,
	};
}

void user_by_id(struct user *user, uid_t uid, gid_t gid)
{
	fill(user, uid, gid, getpwuid(uid));
}

bool user_by_name(struct user *user, const char *text, GError **error)
{
	const struct passwd *entry = getpwnam(text);
	uid_t uid;

	if (entry)
		fill(user, entry->pw_uid, entry->pw_gid, entry);
	else if (parse_id(text, &uid))
		user_by_id(user, uid, group_of(uid));
	else
		return fail(
			error,
			"there is no user '%s'; give --user a login name or a number",
			text);
	return true;
}

void user_deinit(struct user *user)
{
	g_free(user->name);
	g_free(user->home);
}

bool user_become(const struct user *user)
{
	if (user->uid == geteuid())
		return true;
	if (user->name && (setenv("USER", user->name, true) ||
			   setenv("LOGNAME", user->name, true) ||
			   setenv("HOME", user->home, true)))
		return false;
	return !(user->name ? initgroups(user->name, user->gid) :
			      setgroups(0, NULL)) &&
	       !setresgid(user->gid, user->gid, user->gid) &&
	       !setresuid(user->uid, user->uid, user->uid);
}
