/* SPDX-License-Identifier: GPL-2.0 */
/* The variables with which --jit makes a command's runtimes list their code. */
#ifndef RECORD_JIT_ENVIRONMENT_H
#define RECORD_JIT_ENVIRONMENT_H

#include "helper/user.h"

/*
 * Sets them in this process, for @command to inherit. After an error, node's are left out
 * and the others are set.
 */
bool jit_environment_set(char **command, const struct user *user,
			 GError **error);

/* Of a process's variables or arguments, separated by spaces: */

/* Whether they came from the jit_environment_set() of process @recorder. */
bool jit_environment_is_from(const char *words, pid_t recorder);
/* Whether they ask for a runtime's files anyway, so that those are the user's. */
bool jit_environment_wants_files(const char *words);

#endif
