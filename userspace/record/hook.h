/* SPDX-License-Identifier: GPL-2.0 */
/* One run of --on-rotate's program, as the owner of the files and with no shell. */
#ifndef RECORD_HOOK_H
#define RECORD_HOOK_H

#include <poll.h>

#include "record/config.h"

#define HOOK_FDS 2

struct hook {
	pid_t pid;
	int pidfd;
	int output; /* a pipe; -1 at its end */
	GString *tail; /* of that */
	gint64 deadline;
	bool killed;
};

/* It runs in @folder. */
bool hook_start(struct hook *hook, const struct record_config *config,
		int folder, const char *file, GError **error);

void hook_prepare(const struct hook *hook, struct pollfd fds[HOOK_FDS]);

/* Never waits. Once it is true, all is freed, and @error is set if it failed. */
bool hook_has_ended(struct hook *hook, GError **error);

#endif
