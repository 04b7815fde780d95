// SPDX-License-Identifier: GPL-2.0
#include "cmd/profile/command.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/profile/profile.h"
#include "record/output/output.h"

static int execute(const struct record_config *config, const struct user *user)
{
	char **argv = config->command;
	int code;

	/* What it prints would damage the profile. */
	if (output_shares(config->output, STDOUT_FILENO))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (!user_become(user)) {
		complain("cannot become user %u: %s", user->uid,
			 g_strerror(errno));
		return EXIT_RECORD_FAILED;
	}
	signals_restore();
	execvp(argv[0], argv);
	code = errno;
	complain("cannot run '%s': %s%s", argv[0], g_strerror(code),
		 code == ENOENT && !strchr(argv[0], '/') ?
			 "; give its path, since sudo may have changed PATH" :
			 "");
	return code == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

void command_spawn(struct command *command, const struct record_config *config,
		   const struct user *user)
{
	int gate[2], status;
	char byte;

	sigemptyset(&command->received);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate))
		die(EXIT_RECORD_FAILED, "cannot make a socket: %s",
		    g_strerror(errno));
	command->pid = fork();
	if (command->pid < 0)
		die(EXIT_RECORD_FAILED, "cannot start a process: %s",
		    g_strerror(errno));
	close(gate[command->pid ? 1 : 0]);
	command->gate = gate[0];
	if (command->pid)
		return;

	if (read(gate[1], &byte, 1) != 1)
		_exit(EXIT_RECORD_FAILED);
	status = execute(config, user);
	send(gate[1], "", 1, MSG_NOSIGNAL);
	_exit(status);
}

int command_catch_signals(struct command *command, GError **error)
{
	command->witness = helper_start(&signal_witness,
					&(struct helper_request){}, error);
	return command->witness ? signals_catch(error) : -1;
}

bool command_let_go(const struct command *command)
{
	char byte = 0;

	return write(command->gate, &byte, 1) == 1 &&
	       !read(command->gate, &byte, 1);
}

void command_reap(struct command *command, int flags)
{
	int status;

	if (command->ended || waitpid(command->pid, &status, flags) <= 0)
		return;
	command->ended = true;
	command->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	command->status = command->signal ? 128 + command->signal :
					    WEXITSTATUS(status);
	g_clear_pointer(&command->witness, helper_stop);
}

/* Takes the second copy of one that was sent to this process and then to its group. */
static void discard_pending(int number)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, number);
	sigtimedwait(&set, NULL, &(struct timespec){});
}

/* The command gets what it would have got in this process's place, and no more. */
static void pass_on(const struct command *command,
		    const struct signalfd_siginfo *info)
{
	union sigval value = { .sival_ptr = (void *)info->ssi_ptr };
	int number = (int)info->ssi_signo;

	if (!witness_had(command->witness, number)) {
		if (info->ssi_code == SI_QUEUE)
			sigqueue(command->pid, number, value);
		else
			kill(command->pid, number);
		return;
	}
	if (number < SIGRTMIN)
		discard_pending(number);
	/* As the group's leader, it could not have left the group. */
	if (getpgrp() == getpid() && getpgid(command->pid) == command->pid)
		kill(-command->pid, number);
}

/* Signals are meant for the command, and the recording ends when that does. */
void command_take_signal(struct command *command, int signals)
{
	struct signalfd_siginfo info;

	if (!signals_read(signals, &info))
		return;
	sigaddset(&command->received, (int)info.ssi_signo);
	if (info.ssi_signo == SIGCHLD)
		command_reap(command, WNOHANG);
	else if (!command->ended)
		pass_on(command, &info);
}

int command_pass_on_end(const struct command *command, int status)
{
	sigset_t pending;

	sigpending(&pending);
	if (command->signal &&
	    (sigismember(&command->received, command->signal) ||
	     sigismember(&pending, command->signal)))
		signals_die_of(command->signal);
	return status;
}
