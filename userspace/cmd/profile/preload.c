// SPDX-License-Identifier: GPL-2.0
/*
 * profile record --calls. The command's processes keep their shared memory in a
 * folder of their own, where no get or reset meets it.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "calls/roster.h"
#include "calls/survivors.h"
#include "cmd/profile/calls.h"
#include "cmd/profile/command.h"

#define LIBRARY "libcprof.so.1"

struct shared_memory {
	struct folder outer;
	struct folder folder; /* the command's CPROF_DIR */
	int roster;
};

/* The one beside this program, or else the loader's choice. */
static char *find_library(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *path =
		self ? g_canonicalize_filename("../../lib/" LIBRARY, self) :
		       NULL;

	return g_strdup(path && !access(path, R_OK) ? path : LIBRARY);
}

static bool set_environment(const struct shared_memory *memory,
			    const char *command, GError **error)
{
	const struct folder *outer = &memory->outer;
	g_autofree char *library = find_library(), *list = NULL;
	const char *others = getenv("LD_PRELOAD");

	/* These part the names in LD_PRELOAD, and cannot be quoted. */
	if (strpbrk(library, ": ")) {
		if (symlinkat(library, outer->fd, CPROF_PREFIX "so"))
			return fail_errno(error, "cannot link to " LIBRARY);
		g_free(library);
		library =
			g_build_filename(outer->path, CPROF_PREFIX "so", NULL);
	}
	list = g_strjoin(others && *others ? ":" : "", others ?: "", library,
			 NULL);
	return ((!roster_can_preload(command) ||
		 !setenv("LD_PRELOAD", list, true)) &&
		!setenv("CPROF_DIR", memory->folder.path, true) &&
		!setenv("CPROF_KEEP", "0", true)) ||
	       fail_errno(error, "cannot set the command's environment");
}

static bool create_memory(struct shared_memory *memory, const char *command,
			  uid_t owner, GError **error)
{
	struct folder parent;

	if (folder_open(&parent, error)) {
		folder_sweep(&parent, owner);
		if (folder_create_private(&memory->outer, &memory->folder,
					  &parent, owner, error))
			memory->roster =
				roster_create(&memory->folder, command, error);
	}
	folder_close(&parent);
	return memory->roster >= 0;
}

static void remove_memory(struct shared_memory *memory)
{
	if (memory->roster >= 0)
		close(memory->roster);
	folder_close(&memory->folder);
	folder_remove_private(&memory->outer);
	folder_close(&memory->outer);
}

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

static bool save(const struct shared_memory *memory, pid_t command,
		 struct output *output, const struct record_config *config,
		 GError **error)
{
	g_autoptr(GArray) entries = NULL;
	struct collection collection;
	bool ok;

	collection_init(&collection);
	/* First, since its lock keeps a program that is just starting on the roster. */
	survivors_warn(&memory->folder, memory->roster, &collection);
	roster_warn(memory->roster, command, &collection);
	entries = folder_list(&memory->folder, config->pids, config->owner);
	collection_take(&collection, &memory->folder, entries, UINT64_MAX);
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
	signals = signals_catch();
	if (signals < 0) {
		fail_errno(error, "cannot catch signals");
		kill(command->pid, SIGKILL);
	}
	started = signals >= 0 && command_let_go(command);
	while (started && !command->ended)
		command_take_signal(command, signals);
	command_reap(command, 0);
	return started;
}

/* The file is made afterwards, so that the command cannot meet it. */
static bool check_output(struct output *output,
			 const struct record_config *config, GError **error)
{
	if (!output_open(output, config->output, config->owner, config->group,
			 error))
		return false;
	output_postpone(output);
	return true;
}

int record_calls(const struct record_config *config, const struct user *user)
{
	struct shared_memory memory = { .outer.fd = -1,
					.folder.fd = -1,
					.roster = -1 };
	g_autoptr(GError) error = NULL;
	struct command command = {};
	struct output output;

	if (check_output(&output, config, &error) &&
	    create_memory(&memory, config->command[0], user->uid, &error) &&
	    set_environment(&memory, config->command[0], &error) &&
	    run(&command, config, user, &error))
		save(&memory, command.pid, &output, config, &error);
	remove_memory(&memory);
	output_close(&output);
	if (error)
		complain("%s", error->message);
	return command_pass_on_end(&command,
				   error ? EXIT_RECORD_FAILED : command.status);
}
