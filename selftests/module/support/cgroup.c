// SPDX-License-Identifier: GPL-2.0
#include "cgroup.h"

#include <glib.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>

bool cgroup_write(const char *path, const char *file, const char *text)
{
	g_autofree char *name = g_build_filename(path, file, NULL);
	FILE *stream = fopen(name, "w");

	return stream && (fputs(text, stream), !fclose(stream));
}

bool cgroup_mount(const char *controller)
{
	g_autofree char *change = g_strconcat("+", controller, NULL);

	must(!unshare(CLONE_NEWNS));
	must(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	umount2(CGROUP_ROOT, MNT_DETACH);
	must(!mount("none", CGROUP_ROOT, "cgroup2", 0, NULL));
	return cgroup_write(CGROUP_ROOT, "cgroup.subtree_control", change);
}

uint64_t cgroup_create(const char *path)
{
	struct stat status;

	rmdir(path);
	must(!mkdir(path, 0755) && !stat(path, &status));
	return status.st_ino;
}

void cgroup_move(const char *path, pid_t pid)
{
	g_autofree char *text = g_strdup_printf("%d", pid);

	must(cgroup_write(path, "cgroup.procs", text));
}
