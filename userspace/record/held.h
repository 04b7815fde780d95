/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the draining loop may do with a descriptor from SPROF_IOC_FETCH, without
 * calling into the file system. Even close() can: the last one frees a deleted
 * file, or shuts a detached file system down.
 */
#ifndef RECORD_HELD_H
#define RECORD_HELD_H

#include <stdbool.h>
#include <sys/types.h>

/* The ID of its mount, or 0 if that is unknown. */
int held_mount(int fd);

/* Where it is or last was, or NULL. The caller frees it. */
char *held_path(int fd, bool *deleted);

/* Takes the mark of a deleted file off @path, as /proc gives it. True if it had one. */
bool held_strip_deleted(char *path);

/* The link in /proc that leads to the file. The caller frees it. */
char *held_link(int fd);

/* The same file with an offset of its own, or -1. This does call into the file system. */
int held_reopen(int fd, int flags);

/*
 * As fork(), but the child has only the @count @fds, and the first @given of them
 * are no longer the parent's. The child's close is sure to be the later one.
 */
pid_t held_fork(const int *fds, size_t count, size_t given);

#endif
