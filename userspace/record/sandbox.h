/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Digests one profiled file in a process of its own, without privileges. Any
 * user may control the file and the file system under it, so only that process
 * can be blocked or crashed by them.
 */
#ifndef RECORD_SANDBOX_H
#define RECORD_SANDBOX_H

#include <linux/sprof.h>
#include <sys/types.h>

#include "base/cache.h"
#include "base/error.h"

struct sandbox {
	pid_t pid;
	int pidfd; /* readable once the process has ended */
	int result;
};

/* @path_fd is from SPROF_IOC_FETCH, and stays the caller's. */
bool sandbox_start(struct sandbox *sandbox, int path_fd,
		   const struct sprof_object_record *file,
		   const struct cache *tables, GError **error);

/* Once @pidfd is readable: frees all, and returns bytes for digest_parse(). */
GBytes *sandbox_finish(struct sandbox *sandbox, GError **error);

/* Does not wait: a process that is stuck in a file system may never end. */
void sandbox_kill(const struct sandbox *sandbox);
void sandbox_abandon(struct sandbox *sandbox);

/* Whether a child has ended. If it was killed and is stuck, its memory is freed. */
bool sandbox_reap(pid_t pid);

typedef GBytes *sandbox_job(void *context, GError **error);

/*
 * Before a recording begins: waits for what @job makes of the file @fd, in such a
 * process. That one may open debug files, and runs as the file's owner unless that
 * is root. Without root, it runs as the caller.
 */
GBytes *sandbox_ask(int fd, sandbox_job *job, void *context, GError **error);

/* The rest is for any process that is forked to meet a profiled file. */

/* Negative ones among the @count @fds are passed over. */
void sandbox_close_others(const int *fds, size_t count);

bool sandbox_become(uid_t uid, gid_t gid);

/* A descriptor, or -1. Where root is refused, it becomes the user of any @file. */
int sandbox_open(int path_fd, const struct sprof_object_record *file,
		 GError **error);

bool sandbox_unchanged(int fd, const struct sprof_object_record *file,
		       GError **error);

#endif
