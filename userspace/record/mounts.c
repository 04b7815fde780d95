// SPDX-License-Identifier: GPL-2.0
#include "record/mounts.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <linux/sprof.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "record/held.h"

/*
 * On NFS, a file that is deleted while it is held keeps its folder in being. FUSE
 * may be any user's.
 */
static int open_if_fit(const char *folder)
{
	int fd = folder ? open(folder, O_PATH | O_CLOEXEC) : -1;
	struct statfs status;

	if (fd < 0 ||
	    (!fstatfs(fd, &status) && status.f_type != NFS_SUPER_MAGIC &&
	     status.f_type != FUSE_SUPER_MAGIC))
		return fd;
	close(fd);
	return -1;
}

bool mounts_init(struct mounts *lasting, int device,
		 const struct record_config *config, GError **error)
{
	g_autofree char *output = g_path_get_dirname(config->output);
	/* A recorder in the background leaves its working folder. */
	const char *folders[MOUNTS_MAX] = {
		"/",	"/usr", "/home",
		"/tmp", output, config->leave_result ? NULL : ".",
	};
	int fds[MOUNTS_MAX];
	struct sprof_spool_setup spool = { .size = sizeof(spool),
					   .lasting = (uintptr_t)fds };
	bool ok;

	*lasting = (struct mounts){};
	for (int i = 0; i < MOUNTS_MAX; i++) {
		int fd = open_if_fit(folders[i]);

		if (fd < 0)
			continue;
		lasting->ids[i] = held_mount(fd);
		fds[spool.nr_lasting++] = fd;
	}
	ok = !ioctl(device, SPROF_IOC_SPOOL, &spool) ||
	     fail_errno(error, "cannot make room for copies of programs");
	while (spool.nr_lasting)
		close(fds[--spool.nr_lasting]);
	return ok;
}

bool mounts_hold(const struct mounts *mounts, int fd)
{
	int id = held_mount(fd);

	for (int i = 0; id && i < MOUNTS_MAX; i++)
		if (mounts->ids[i] == id)
			return true;
	return false;
}
