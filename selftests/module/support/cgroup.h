/* SPDX-License-Identifier: GPL-2.0 */
/* Cgroups of version 2, mounted where only the test sees them. */
#ifndef SUPPORT_CGROUP_H
#define SUPPORT_CGROUP_H

#include "process.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

/* False if the root's children cannot have @controller. */
bool cgroup_mount(const char *controller);
/* Makes an empty one at @path, and returns its ID. */
uint64_t cgroup_create(const char *path);
bool cgroup_write(const char *path, const char *file, const char *text);
void cgroup_move(const char *path, pid_t pid);

#endif
