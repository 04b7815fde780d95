// SPDX-License-Identifier: GPL-2.0
/*
 * profile record. The command's process is made first and held back until the
 * module follows it, so it inherits nothing of the recorder's.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/profile/profile.h"
#include "cmd/profile/user.h"
#include "record/recorder.h"

struct command {
	pid_t pid;
	int gate; /* a byte lets it go; one comes back if it cannot be executed */
	bool ended;
	int status;
};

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

static void spawn(struct command *command, char **argv, const struct user *user)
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

/* False if it could not be executed, of which it has complained itself. */
static bool let_go(const struct command *command)
{
	char byte = 0;

	return write(command->gate, &byte, 1) == 1 &&
	       !read(command->gate, &byte, 1);
}

static void reap(struct command *command, int flags)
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
static void take_signal(struct command *command, int signals)
{
	struct signalfd_siginfo info;

	if (read(signals, &info, sizeof(info)) < 0 || command->ended)
		return;
	if (info.ssi_signo == SIGCHLD)
		reap(command, WNOHANG);
	else if (info.ssi_code != SI_KERNEL || info.ssi_signo == SIGHUP)
		kill(command->pid, info.ssi_signo);
}

static int supervise(struct recorder *recorder, struct command *command,
		     int signals)
{
	json_auto_t *result = NULL;
	bool complete;

	while (recorder_run(recorder, signals)) {
		take_signal(command, signals);
		if (command->ended)
			recorder_stop(recorder, RECORDER_COMMAND_ENDED);
	}
	result = recorder_status(recorder);
	recorder_destroy(recorder);
	complete = print_summary(stderr, result);

	/* A limit ends the recording, not the command. */
	while (!command->ended)
		take_signal(command, signals);
	return complete ? command->status : EXIT_RECORD_FAILED;
}

static int record(const struct record_config *config, struct command *command)
{
	g_autoptr(GError) error = NULL;
	struct recorder *recorder = recorder_create(config, &error);
	int signals = signals_catch();

	if (recorder && signals < 0)
		fail_errno(&error, "cannot catch signals");
	if (!error && let_go(command) && recorder_commit(recorder, &error))
		return supervise(recorder, command, signals);

	if (error) {
		complain("%s", error->message);
		kill(command->pid, SIGKILL);
	}
	if (recorder)
		recorder_destroy(recorder);
	reap(command, 0);
	return error ? EXIT_RECORD_FAILED : command->status;
}

int run_record(struct options *options)
{
	g_autofree char *name = g_strdup_printf("record-%d", getpid());
	struct record_config *config = &options->config;
	struct command command = {};
	GError *error = NULL;
	struct user user;

	if (!options->user)
		user_by_id(&user, config->owner, config->group);
	else if (!user_by_name(&user, options->user, &error))
		die(EXIT_RECORD_FAILED, "%s", error->message);
	signals_prepare();
	spawn(&command, config->command, &user);
	user_deinit(&user);

	config->name = config->name ?: name;
	g_array_append_val(config->pids, command.pid);
	return record(config, &command);
}
