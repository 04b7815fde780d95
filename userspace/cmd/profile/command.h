/* SPDX-License-Identifier: GPL-2.0 */
/* The process of profile record, which is held back until all is ready. */
#ifndef CMD_PROFILE_COMMAND_H
#define CMD_PROFILE_COMMAND_H

#include "record/user.h"

struct command {
	pid_t pid;
	int gate; /* a byte lets it go; one comes back if it cannot be executed */
	bool ended;
	int status;
};

void command_spawn(struct command *command, char **argv,
		   const struct user *user);

/* False if it could not be executed, of which it has complained itself. */
bool command_let_go(const struct command *command);

/* @flags are waitpid()'s. */
void command_reap(struct command *command, int flags);

/* Waits for one on @signals, which is from signals_catch(). */
void command_take_signal(struct command *command, int signals);

#endif
