// SPDX-License-Identifier: GPL-2.0
/* profile record --calls: runs a command with libcprof preloaded. */
#include <stdlib.h>

#include "base/text.h"
#include "calls/calls.h"
#include "cmd/profile/command.h"
#include "cmd/profile/profile.h"

static bool explain_emptiness(const struct collection *collection,
			      const char *command, GError **error)
{
	g_autofree char *name = text_printable(command);

	if (collection->failed)
		return fail(error, "no process could be read");
	return fail(
		error,
		"'%s' called no hooks%s, so nothing was written; build it with -finstrument-functions, and if it is static, link it with -lcprof",
		name, collection->uncounted ? " that could be counted" : "");
}

static bool save(const struct calls_run *calls, pid_t command,
		 struct output *output, const struct record_config *config,
		 GError **error)
{
	struct collection collection;
	bool ok;

	collection_init(&collection);
	calls_run_get(calls, command, &collection, config->owner);
	ok = collection.snapshots->len ?
		     save_calls(&collection, output, config, stderr, error) :
		     explain_emptiness(&collection, config->command[0], error);
	print_call_warnings(&collection);
	collection_deinit(&collection);
	return ok;
}

/* False with no error if the command has complained itself. */
static bool run(struct command *command, const struct record_config *config,
		const struct user *user, GError **error)
{
	int signals;
	bool started;

	command_spawn(command, config, user);
	signals = command_catch_signals(command, error);
	if (signals < 0)
		kill(command->pid, SIGKILL);
	started = signals >= 0 && command_let_go(command);
	while (started && !command->ended)
		command_take_signal(command, signals);
	command_reap(command, 0);
	return started;
}

int record_calls(const struct record_config *config, const struct user *user)
{
	struct calls_run *calls = NULL;
	g_autoptr(GError) error = NULL;
	struct command command = {};
	struct output output;

	if (output_open(&output, config->output, config->owner, config->group,
			&error)) {
		/* The file is made afterwards, so that the command cannot meet it. */
		output_postpone(&output);
		calls = calls_run_create(config->command[0], user->uid, &error);
	}
	if (calls && run(&command, config, user, &error))
		save(calls, command.pid, &output, config, &error);
	calls_run_destroy(calls);
	output_close(&output);
	if (error)
		complain("%s", error->message);
	return command_pass_on_end(&command,
				   error ? EXIT_RECORD_FAILED : command.status);
}
