// SPDX-License-Identifier: GPL-2.0
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "record/events/config.h"

static bool is_cgroup(const char *directory, uint64_t *id)
{
	struct statfs system;
	struct stat status;

	if (statfs(directory, &system) ||
	    system.f_type != CGROUP2_SUPER_MAGIC || stat(directory, &status) ||
	    !S_ISDIR(status.st_mode))
		return false;
	*id = status.st_ino;
	return true;
}

bool cgroup_find(const char *path, uint64_t *id, GError **error)
{
	/* The second is where systemd mounts version 2 beside version 1. */
	static const char *const roots[] = { CGROUP_ROOT,
					     CGROUP_ROOT "/unified" };

	if (g_str_has_prefix(path, "0::"))
		path += strlen("0::");
	if (is_cgroup(path, id))
		return true;
	for (size_t i = 0; *path && i < G_N_ELEMENTS(roots); i++) {
		g_autofree char *directory =
			g_build_filename(roots[i], path, NULL);

		if (is_cgroup(directory, id))
			return true;
	}
	return fail(
		error,
		"'%s' is no cgroup of version 2; give its folder, or what follows '0::' in /proc/PID/cgroup",
		path);
}
