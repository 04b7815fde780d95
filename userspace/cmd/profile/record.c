// SPDX-License-Identifier: GPL-2.0
/*
 * profile record. The command's process is made first and held back until the
 * module follows it, so it inherits nothing of the recorder's.
 */
#include <unistd.h>

#include "cmd/profile/command.h"
#include "cmd/profile/profile.h"
#include "record/recorder.h"

static int supervise(struct recorder *recorder, struct command *command,
		     int signals)
{
	json_auto_t *result = NULL;
	bool complete;

	while (recorder_run(recorder, signals)) {
		command_take_signal(command, signals);
		if (command->ended)
			recorder_command_ended(recorder, command->status);
	}
	result = recorder_status(recorder);
	recorder_destroy(recorder);
	complete = print_summary(stderr, result);

	/* A limit ends the recording, not the command. */
	while (!command->ended)
		command_take_signal(command, signals);
	return complete ? command->status : EXIT_RECORD_FAILED;
}

static int record(const struct record_config *config, struct command *command)
{
	g_autoptr(GError) error = NULL;
	struct recorder *recorder = recorder_create(config, &error);
	int signals = signals_catch();

	if (recorder && signals < 0)
		fail_errno(&error, "cannot catch signals");
	if (!error && command_let_go(command) &&
	    recorder_commit(recorder, &error))
		return supervise(recorder, command, signals);

	if (error) {
		complain("%s", error->message);
		kill(command->pid, SIGKILL);
	}
	if (recorder)
		recorder_destroy(recorder);
	command_reap(command, 0);
	return error ? EXIT_RECORD_FAILED : command->status;
}

static int record_samples(struct record_config *config, const struct user *user)
{
	g_autofree char *name = g_strdup_printf("record-%d", getpid());
	struct command command = {};

	command_spawn(&command, config, user);
	config->name = config->name ?: name;
	g_array_append_val(config->pids, command.pid);
	return command_pass_on_end(&command, record(config, &command));
}

int run_record(struct options *options)
{
	struct record_config *config = &options->config;
	GError *error = NULL;
	struct user user;
	int status;

	if (!options->user)
		user_by_id(&user, config->owner, config->group);
	else if (!user_by_name(&user, options->user, &error))
		die(EXIT_RECORD_FAILED, "%s", error->message);
	signals_prepare();
	status = options->calls ? record_calls(config, &user) :
				  record_samples(config, &user);
	user_deinit(&user);
	return status;
}
