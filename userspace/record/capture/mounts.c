// SPDX-License-Identifier: GPL-2.0
#include "record/capture/mounts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/sprof.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "helper/path_fd.h"

/*
 * On NFS, a file that is deleted while it is held keeps its directory in being. FUSE
 * may be any user's.
 */
static int open_if_fit(const char *directory)
{
	int fd = directory ? open(directory, O_PATH | O_CLOEXEC) : -1;
	struct statfs status;

	if (fd < 0 ||
	    (!fstatfs(fd, &status) && status.f_type != NFS_SUPER_MAGIC &&
	     status.f_type != FUSE_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

unsigned int mounts_find(struct mounts *lasting,
			 const struct record_config *config,
			 int fds[MOUNTS_MAX])
{
	g_autofree char *output = g_path_get_dirname(config->output);
	/* A recorder in the background leaves its working directory. */
	const char *directories[MOUNTS_MAX] = {
		"/",	"/usr", "/home",
		"/tmp", output, config->leave_result ? NULL : ".",
	};
	unsigned int count = 0;

	for (int i = 0; i < MOUNTS_MAX; i++) {
		int fd = open_if_fit(directories[i]);

		if (fd < 0)
			continue;
		lasting->ids[count] = path_fd_mount(fd);
		fds[count++] = fd;
	}
	return count;
}

bool mounts_hold(const struct mounts *mounts, int fd)
{
	int id = path_fd_mount(fd);

	for (int i = 0; id && i < MOUNTS_MAX; i++)
		if (mounts->ids[i] == id)
			return true;
	return false;
}
