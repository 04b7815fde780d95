// SPDX-License-Identifier: GPL-2.0
#include "record/jit/target.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "helper/path_fd.h"

/* A user namespace locks inherited mounts together, so those are cloned too. */
static int clone_mount(int fd)
{
	const int flags = OPEN_TREE_CLONE | AT_EMPTY_PATH;
	int tree = syscall(SYS_open_tree, fd, "", flags);

	return tree >= 0 ? tree :
			   syscall(SYS_open_tree, fd, "", flags | AT_RECURSIVE);
}

/* Linux clones only the mounts of the caller's own namespace. */
static int clone_foreign_mount(int fd, uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/ns/mnt", pid);
	int theirs = open(path, O_RDONLY);
	int ours = open("/proc/self/ns/mnt", O_RDONLY);
	int root = open("/", O_PATH), cwd = open(".", O_PATH), tree = -1;
	const int opened[] = { theirs, ours, root, cwd };

	if (ours >= 0 && root >= 0 && cwd >= 0 && !setns(theirs, CLONE_NEWNS)) {
		tree = clone_mount(fd);
		/* Root must not go on among paths that the process controls. */
		if (setns(ours, CLONE_NEWNS) || fchdir(root) || chroot(".") ||
		    fchdir(cwd))
			_exit(EXIT_FAILURE);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(opened); i++)
		if (opened[i] >= 0)
			close(opened[i]);
	return tree;
}

bool jit_detach(int *fd, uint32_t pid)
{
	int tree = clone_mount(*fd), detached;

	if (tree < 0)
		tree = clone_foreign_mount(*fd, pid);
	if (tree < 0)
		return false;
	/* Closing @tree takes the clone out of mount propagation. */
	detached = path_fd_reopen(tree, O_PATH);
	close(tree);
	if (detached < 0)
		return false;
	close(*fd);
	*fd = detached;
	return true;
}
