/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A profiled process, as its watcher sees it: where its files are, and whose
 * they may be. Any of these calls can block in a file system that it controls.
 */
#ifndef JIT_TARGET_H
#define JIT_TARGET_H

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

struct jit_target {
	uint32_t pid;
	uint32_t inner_pid; /* as it knows itself */
	uint64_t born;
	int64_t began; /* the same moment, by the clock of files */
	int64_t clock_offset; /* of its time namespace, which the caller joins */
	uid_t user;
	int pidfd; /* -1 if it had gone before it was found */
	int folder; /* its /tmp */
	bool detached; /* @folder is; see jit/detach.h */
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
int jit_target_locate(int folder, const char *name);

/* Opens what @path_fd stands for, if it is a plain file that the target may own. */
int jit_target_open(const struct jit_target *target, int path_fd,
		    GError **error);

/* The caller becomes nobody, who sees @folder only and opens files as @user. */
bool jit_target_confine(const struct jit_target *target, GError **error);

#endif
