// SPDX-License-Identifier: GPL-2.0
/*
 * profile record. The command's process is made first and held back until the
 * module follows it, so it inherits nothing of the recorder's.
 */
#include <unistd.h>

#include "cmd/profile/command.h"
#include "cmd/profile/profile.h"
#include "record/jit/cleaner.h"
#include "record/jit/environment.h"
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
	if (complete)
		print_findings(stderr, result);
	return complete ? command->status : EXIT_RECORD_FAILED;
}

static int record(const struct record_config *config, struct command *command)
{
	g_autoptr(GError) error = NULL;
	struct recorder *recorder = recorder_create(config, &error);
	int signals = recorder ? command_catch_signals(command, &error) : -1;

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

/* Returns the cleaner, or NULL. No problem here is worth losing the recording for. */
static struct helper *prepare_runtimes(struct record_config *config,
				       const struct user *user)
{
	g_autoptr(GError) error = NULL;
	struct helper *cleaner;

	if (!jit_environment_set(config->command, user, &error))
		complain("%s", error->message);
	g_clear_error(&error);
	cleaner = jit_cleaner_start(config->command, user, &error);
	if (cleaner)
		config->jit_cleaner = cleaner->pid;
	else
		complain(
			"the files that --jit makes runtimes write will stay: %s",
			error->message);
	return cleaner;
}

static int record_samples(struct record_config *config, const struct user *user)
{
	g_autofree char *name = g_strdup_printf("record-%d", getpid());
	struct helper *cleaner = config->jit ? prepare_runtimes(config, user) :
					       NULL;
	struct command command = {};
	int status;

	command_spawn(&command, config, user);
	config->name = config->name ?: name;
	g_array_append_val(config->pids, command.pid);
	status = record(config, &command);
	g_clear_pointer(&cleaner, jit_cleaner_finish);
	return command_pass_on_end(&command, status);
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
	fork_server_start(false);
	status = options->calls ? record_calls(config, &user) :
				  record_samples(config, &user);
	user_deinit(&user);
	return status;
}
