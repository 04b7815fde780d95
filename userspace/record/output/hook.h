/* SPDX-License-Identifier: GPL-2.0 */
/* One run of --on-rotate's program, as the owner of the files and with no shell. */
#ifndef RECORD_OUTPUT_HOOK_H
#define RECORD_OUTPUT_HOOK_H

#include <limits.h>
#include <poll.h>

#include "base/error.h"

#define HOOK_FDS 2

struct hook_program {
	uid_t owner;
	gid_t group;
	char path[PATH_MAX]; /* empty if there is none */
};

struct hook {
	pid_t pid;
	int pidfd;
	int output; /* a pipe; -1 at its end */
	GString *tail; /* of that */
	gint64 deadline;
	bool killed;
};

/* It runs in @directory. */
bool hook_start(struct hook *hook, const struct hook_program *program,
		int directory, const char *file, GError **error);

void hook_prepare(const struct hook *hook, struct pollfd fds[HOOK_FDS]);

/* Never waits. Once it is true, all is freed, and @error is set if it failed. */
bool hook_has_ended(struct hook *hook, GError **error);

#endif
