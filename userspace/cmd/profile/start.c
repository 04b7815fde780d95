// SPDX-License-Identifier: GPL-2.0
/*
 * profile start. The recorder is a child that shares the caller's terminal
 * until sampling runs, so it reports its own errors and Ctrl-C reaches it.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/profile/profile.h"
#include "helper/fork_server.h"
#include "record/control/registry.h"
#include "record/output/output.h"
#include "record/recorder.h"

/* They stay open at first, because -o may name one of them. */
static GArray *inherited_descriptors(void)
{
	GArray *fds = g_array_new(false, false, sizeof(int));
	DIR *directory = opendir("/proc/self/fd");
	const struct dirent *entry;

	if (!directory)
		die(EXIT_FAILURE, "cannot read /proc/self/fd: %s; mount /proc",
		    g_strerror(errno));
	while ((entry = readdir(directory))) {
		int fd = (int)strtol(entry->d_name, NULL, 10);

		if (fd > STDERR_FILENO && fd != dirfd(directory))
			g_array_append_val(fds, fd);
	}
	closedir(directory);
	return fds;
}

static bool detach(const GArray *inherited, GError **error)
{
	int null = open("/dev/null", O_RDWR);

	if (null < 0 || setsid() < 0 || chdir("/"))
		return fail_errno(error, "cannot move to the background");
	for (guint i = 0; i < inherited->len; i++)
		close(g_array_index(inherited, int, i));
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	close(null);
	return true;
}

static void serve(struct recorder *recorder, int signals)
{
	struct signalfd_siginfo info;

	while (recorder_run(recorder, signals))
		if (signals_read(signals, &info) &&
		    signals_mean_stop((int)info.ssi_signo))
			recorder_stop(recorder, "the recorder got a signal");
}

static int run_recorder(const struct record_config *config,
			const GArray *inherited, int ready)
{
	g_autoptr(GError) error = NULL;
	struct recorder *recorder = recorder_create(config, &error);
	int signals = recorder ? signals_catch(&error) : -1;

	if (!error && recorder_commit(recorder, &error) &&
	    detach(inherited, &error)) {
		/* If the caller has gone, so has the wish for a recording. */
		if (send(ready, "", 1, MSG_NOSIGNAL) != 1)
			recorder_stop(recorder, "its start was interrupted");
		close(ready);
		serve(recorder, signals);
	}
	if (recorder)
		recorder_destroy(recorder);
	if (!error)
		return EXIT_SUCCESS;
	complain("%s", error->message);
	return error->code == ERANGE ? EXIT_USAGE : EXIT_FAILURE;
}

static void announce(const struct record_config *config)
{
	g_autofree char *file = text_printable(config->output);
	g_autofree char *which =
		strcmp(config->name, REGISTRY_DEFAULT_NAME) ?
			g_strconcat(" --name ", config->name, NULL) :
			g_strdup("");

	if (config->keep)
		printf("Keeping the latest %g s",
		       (double)config->keep / NS_PER_S);
	else
		printf("Recording %sto %s%s", config->cover ? "coverage " : "",
		       file, config->rotate ? "-*" : "");
	if (!config->events->len && config_takes_samples(config))
		printf(" at %u Hz", config->frequency);
	if (config->rotate)
		printf(", a file every %g s",
		       (double)config->rotate / NS_PER_S);
	if (config->delay)
		printf(", %g s from now", (double)config->delay / NS_PER_S);
	if (config->duration)
		printf(", for %g s", (double)config->duration / NS_PER_S);
	printf("; end with 'profile stop%s'.\n", which);
	if (config->keep)
		printf("Save it at any time with 'profile snapshot%s -o FILE'.\n",
		       which);
}

int run_start(struct options *options)
{
	g_autoptr(GArray) inherited = inherited_descriptors();
	struct record_config *config = &options->config;
	int ready[2], status;
	pid_t child;
	char byte;

	config->name = config->name ?: REGISTRY_DEFAULT_NAME;
	config->leave_result = true;
	signals_prepare();
	/* No pipe: pipes are a likely thing to cover, and this is read after the start. */
	child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ready) ?
			-1 :
			fork();
	if (child < 0)
		die(EXIT_FAILURE, "cannot start the recorder: %s",
		    g_strerror(errno));
	close(ready[child ? 1 : 0]);
	if (!child) {
		fork_server_start(true);
		return run_recorder(config, inherited, ready[1]);
	}

	if (read(ready[0], &byte, 1) == 1) {
		/* It must not go into the profile. */
		if (output_shares(config->output, STDOUT_FILENO))
			dup2(STDERR_FILENO, STDOUT_FILENO);
		announce(config);
		return EXIT_SUCCESS;
	}
	if (waitpid(child, &status, 0) < 0 || !WIFEXITED(status))
		die(EXIT_FAILURE, "the recorder was killed while it started");
	return WEXITSTATUS(status);
}
