// SPDX-License-Identifier: GPL-2.0
#include "cmd/profile/command.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/profile/profile.h"

static int execute(char **argv, const struct user *user)
{
	int code;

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

void command_spawn(struct command *command, char **argv,
		   const struct user *user)
{
	int gate[2], status;
	char byte;

	command->pid =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) ?
			-1 :
			fork();
	if (command->pid < 0)
		die(EXIT_RECORD_FAILED, "cannot start a process: %s",
		    g_strerror(errno));
	close(gate[command->pid ? 1 : 0]);
	command->gate = gate[0];
	if (command->pid)
		return;

	if (read(gate[1], &byte, 1) != 1)
		_exit(EXIT_RECORD_FAILED);
	status = execute(argv, user);
	send(gate[1], "", 1, MSG_NOSIGNAL);
	_exit(status);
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
	command->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
						WEXITSTATUS(status);
}

/*
 * Signals are meant for the command, and the recording ends when that does. It
 * has had its own copy of those that the terminal sends to the whole group.
 */
void command_take_signal(struct command *command, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) < 0 || command->ended)
		return;
	if (info.ssi_signo == SIGCHLD)
		command_reap(command, WNOHANG);
	else if (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP)
		kill(command->pid, info.ssi_signo);
}
