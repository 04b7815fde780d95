/* SPDX-License-Identifier: GPL-2.0 */
/* The process of profile record, which is held back until all is ready. */
#ifndef CMD_PROFILE_COMMAND_H
#define CMD_PROFILE_COMMAND_H

#include <signal.h>

#include "helper/helper.h"
#include "helper/user.h"
#include "record/events/config.h"

/*
 * witness.c. A signal does not say whether it was sent to one process or to its whole group. So an
 * idle helper in the same group is asked whether it has had the signal too.
 */
extern const struct helper_type signal_witness;

/* Each of its signals counts once. It may wait some milliseconds for one. */
bool witness_had(const struct helper *witness, int number);

struct command {
	pid_t pid;
	int gate; /* a byte lets it go; one comes back if it cannot be executed */
	struct helper *witness;
	sigset_t received; /* the signals that this process has had */
	bool ended;
	int status;
	int signal; /* that ended it, or 0 */
};

void command_spawn(struct command *command, const struct record_config *config,
		   const struct user *user);

/* As signals_catch(). */
int command_catch_signals(struct command *command, GError **error);

/* False if it could not be executed, of which it has complained itself. */
bool command_let_go(const struct command *command);

/* @flags are waitpid()'s. */
void command_reap(struct command *command, int flags);

/* Waits for one on @signals, which is from command_catch_signals(). */
void command_take_signal(struct command *command, int signals);

/*
 * Returns @status, or dies of the signal that ended the command if this process had it too.
 * That is how a shell tells that Ctrl-C was not handled, and so ends its loop.
 */
int command_pass_on_end(const struct command *command, int status);

#endif
