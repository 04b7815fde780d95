/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that removes the files which --jit makes a command's runtimes write. node
 * puts its jitdump and a log in its working directory, where the command would meet them,
 * so those go at once. The cleaner keeps each jitdump open for the process's reader.
 */
#ifndef RECORD_JIT_CLEANER_H
#define RECORD_JIT_CLEANER_H

#include "helper/helper.h"
#include "helper/user.h"

/* It runs as @user. Once this returns, it is watching. */
struct helper *jit_cleaner_start(char **command, const struct user *user,
				 GError **error);
/* Lets it remove the rest, and takes @cleaner. */
void jit_cleaner_finish(struct helper *cleaner);

/* An O_PATH descriptor of the removed file @name that @cleaner has open; or -1. */
int jit_cleaner_find(pid_t cleaner, const char *name);

#endif
