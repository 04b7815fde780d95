// SPDX-License-Identifier: GPL-2.0
/*
 * profile record --calls. The command's processes keep their shared memory in a
 * folder of their own, where no get or reset meets it.
 */
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/profile/calls.h"
#include "cmd/profile/command.h"

#define LIBRARY "libcprof.so.1"

/* The one beside this program, or else the loader's choice. */
static char *find_library(void)
{
	g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
	g_autofree char *path =
		self ? g_canonicalize_filename("../../lib/" LIBRARY, self) :
		       NULL;

	return g_strdup(path && !access(path, R_OK) ? path : LIBRARY);
}

static bool set_environment(const struct folder *folder, GError **error)
{
	g_autofree char *library = find_library(), *list = NULL;
	const char *others = getenv("LD_PRELOAD");

	/* These part the names in LD_PRELOAD, and cannot be quoted. */
	if (strpbrk(library, ": ")) {
		if (symlinkat(library, folder->fd, CPROF_PREFIX "so"))
			return fail_errno(error, "cannot link to " LIBRARY);
		g_free(library);
		library =
			g_build_filename(folder->path, CPROF_PREFIX "so", NULL);
	}
	list = g_strjoin(others && *others ? ":" : "", others ?: "", library,
			 NULL);
	return (!setenv("LD_PRELOAD", list, true) &&
		!setenv("CPROF_DIR", folder->path, true) &&
		!setenv("CPROF_KEEP", "0", true)) ||
	       fail_errno(error, "cannot set the command's environment");
}

static bool make_folder(struct folder *folder, uid_t owner, GError **error)
{
	struct folder parent;
	bool ok = folder_open(&parent, error);

	if (ok) {
		folder_sweep(&parent, owner);
		ok = folder_create_private(folder, &parent, owner, error);
	}
	folder_close(&parent);
	return ok;
}

static bool save(const struct folder *folder, struct output *output,
		 const struct record_config *config, GError **error)
{
	g_autoptr(GArray) entries =
		folder_list(folder, config->pids, config->owner);
	g_autofree char *name = text_printable(config->command[0]);
	struct collection collection;
	bool ok;

	if (!entries->len)
		return fail(
			error,
			"'%s' called no hooks, so nothing was written; build it with -finstrument-functions, and if it is static, link it with -lcprof",
			name);
	collection_init(&collection);
	collection_take(&collection, folder, entries, UINT64_MAX);
	ok = collection.snapshots->len ?
		     save_calls(&collection, output, config, stderr, error) :
		     fail(error, "no process could be read");
	print_call_warnings(&collection);
	collection_deinit(&collection);
	return ok;
}

/* False with no error if the command has complained itself. */
static bool run(struct command *command, char **argv, const struct user *user,
		GError **error)
{
	int signals;
	bool started;

	command_spawn(command, argv, user);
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

int record_calls(const struct record_config *config, const struct user *user)
{
	struct folder folder = { .fd = -1 };
	g_autoptr(GError) error = NULL;
	struct command command = {};
	struct output output;

	if (output_open(&output, config->output, config->owner, config->group,
			&error) &&
	    make_folder(&folder, user->uid, &error) &&
	    set_environment(&folder, &error) &&
	    run(&command, config->command, user, &error))
		save(&folder, &output, config, &error);
	folder_remove_private(&folder);
	folder_close(&folder);
	output_close(&output);
	if (error)
		complain("%s", error->message);
	return error ? EXIT_RECORD_FAILED : command.status;
}
