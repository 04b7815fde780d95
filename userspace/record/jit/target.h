/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profiled process, as its reader sees it: where its files are, and whose
 * they may be. Any of these calls can block in a file system that it controls.
 */
#ifndef RECORD_JIT_TARGET_H
#define RECORD_JIT_TARGET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

#define JIT_MAX_READERS 1024

struct jit_job {
	uint64_t born;
	uint32_t pid;
	uid_t user; /* see jit_target_find() */
	pid_t cleaner; /* of record/jit/cleaner.h, or 0 */
};

/* Whose quota the helpers of @job use. */
uid_t jit_job_user(const struct jit_job *job);

struct jit_target {
	uint32_t pid;
	uint32_t inner_pid; /* in its own PID namespace */
	uint64_t born;
	int64_t began; /* the same moment, by CLOCK_REALTIME */
	int64_t clock_offset; /* of its time namespace, which the caller joins */
	uid_t user;
	int pidfd; /* -1 if it had gone before it was found */
	int directory; /* its /tmp */
	bool detached; /* @directory is a clone; see jit_detach() */
	int mapped_dump; /* O_PATH, or -1 */
	int own_fds;
};

/*
 * False if its files are out of reach, with an error only if that is surprising.
 * Once a process has gone, its user is not known, and is taken to be @user.
 */
bool jit_target_find(struct jit_target *target, uint32_t pid, uint64_t born,
		     uid_t user, GError **error);
bool jit_target_has_ended(const struct jit_target *target);

/* By the module's clock, which is that of the initial time namespace. */
uint64_t jit_target_now(const struct jit_target *target);

/* An O_PATH descriptor of @name itself, whatever that is; or -1. */
int jit_target_locate(int directory, const char *name);

/* Opens what @path_fd stands for, if it is a plain file that the target may own. */
int jit_target_open(const struct jit_target *target, int path_fd,
		    GError **error);

/* The caller becomes nobody, who sees @directory only and opens files as @user. */
bool jit_target_confine(const struct jit_target *target, GError **error);

/*
 * detach.c. A descriptor makes umount() fail on the mount that it was opened through. One
 * that goes through a detached clone of that mount does not, and ".." cannot
 * leave the clone.
 */

/*
 * Replaces the O_PATH descriptor *@fd, of a file or directory in the mount
 * namespace of the caller or of process @pid, by one through a clone. False if
 * the kernel refuses, as for an unbindable mount; *@fd is then unchanged.
 * The caller is root, and has one thread.
 */
bool jit_detach(int *fd, uint32_t pid);

#endif
