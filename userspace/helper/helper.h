/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Helper processes do all that can block or crash on something that a user controls.
 * The fork server creates them, so they hold none of the caller's memory, but each is
 * the caller's own child. The caller has one thread, and does not ignore SIGCHLD.
 */
#ifndef HELPER_HELPER_H
#define HELPER_HELPER_H

#include "helper/fork_server.h"

struct helper {
	pid_t pid;
	int channel; /* the socket of a helper that serves, or the result of a call */
	int pidfd; /* see helper_pidfd() */
	struct quota_key owner;
};

/* Whether the quota has room, as of the last helpers_reap(). It makes no system call. */
bool helper_may_start(const struct helper_type *type, uid_t user);

/* The error's code is EDQUOT if the type's quota is used up. */
struct helper *helper_start(const struct helper_type *type,
			    const struct helper_request *request,
			    GError **error);

/* A descriptor that becomes readable when the process has ended. It stays @helper's. */
int helper_pidfd(struct helper *helper);
bool helper_wait(struct helper *helper, int timeout_ms);

/* Each of the next four takes @helper. */

/* For a call that has ended: its result, which is no more trusted than its input. */
GBytes *helper_finish(struct helper *helper, GError **error);
/* Hangs up, and lets the process run on. It counts as released until it ends. */
void helper_release(struct helper *helper);
/* Kills it too, without waiting: a process that is stuck in FUSE may never end. */
void helper_abandon(struct helper *helper);
/* Kills it and waits, for a helper that touches nothing of another user's. */
void helper_stop(struct helper *helper);

/* Collects the released helpers that have ended. */
void helpers_reap(void);

#endif
