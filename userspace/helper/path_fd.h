/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What can be learnt of a descriptor without calling into its file system, which a user
 * may control. Even close() can block there: the last one frees a deleted file, or shuts
 * a detached file system down.
 */
#ifndef HELPER_PATH_FD_H
#define HELPER_PATH_FD_H

#include "base/error.h"

/* The ID of its mount, or 0 if that is unknown. */
int path_fd_mount(int fd);

/* Where it is or last was, or NULL. The caller frees it. */
char *path_fd_path(int fd, bool *deleted);

/* Takes the mark of a deleted file off @path, as /proc gives it. True if it had one. */
bool path_fd_strip_deleted(char *path);

/* The link in /proc that leads to the file. The caller frees it. */
char *path_fd_link(int fd);

/* These two do call into the file system. Each returns a new descriptor, or -1. */
int path_fd_reopen(int fd, int flags);
/* For reading, and only a regular file. The error leaves the file unnamed. */
int path_fd_open(int fd, GError **error);

#endif
