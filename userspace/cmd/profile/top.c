// SPDX-License-Identifier: GPL-2.0
/*
 * profile top. This process is the recorder and the view is its child, so the
 * recording cannot outlive the command, however that ends.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "cmd/profile/profile.h"
#include "helper/fork_server.h"
#include "record/recorder.h"

struct viewer {
	pid_t pid;
	bool dismissed; /* by a signal, so its status says nothing */
	bool ended;
	bool failed;
};

static char *find_viewer(void)
{
	char *path = find_analyser();

	if (!path)
		die(EXIT_FAILURE,
		    "'top' needs " ANALYSER
		    ", which is neither beside this program nor in PATH; install it");
	return path;
}

/* A file that goes when this process does. Returns a path that others can use. */
static char *create_nameless_file(void)
{
	g_autofree char *name =
		g_build_filename(g_get_tmp_dir(), "profile-XXXXXX", NULL);
	g_autofree char *self = g_file_read_link("/proc/self", NULL);
	int fd;

	if (!self)
		die(EXIT_FAILURE, "cannot read /proc/self; mount /proc");
	fd = mkostemp(name, O_CLOEXEC);
	if (fd < 0 || unlink(name))
		die(EXIT_FAILURE,
		    "cannot create a file in %s: %s; set TMPDIR, or give -o",
		    g_get_tmp_dir(), g_strerror(errno));
	return g_strdup_printf("/proc/%s/fd/%d", self, fd);
}

static void before_viewer(void *parent)
{
	sigset_t none;

	signals_restore();
	/* On this, the view puts the terminal back as it was. */
	signal(SIGTERM, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (getppid() != GPOINTER_TO_INT(parent))
		_exit(EXIT_FAILURE);
}

static void spawn_viewer(struct viewer *viewer, const char *program,
			 const char *file, GError **error)
{
	const char *const argv[] = {
		program, ANALYSER, "top", "-i", file, NULL
	};

	g_spawn_async(NULL, (char **)argv, NULL,
		      G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD |
			      G_SPAWN_CHILD_INHERITS_STDIN |
			      G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
		      before_viewer, GINT_TO_POINTER(getpid()), &viewer->pid,
		      error);
}

static void take_signal(struct viewer *viewer, int signals)
{
	struct signalfd_siginfo info;
	int status;

	if (!signals_read(signals, &info) || viewer->ended)
		return;
	if (signals_mean_stop((int)info.ssi_signo)) {
		viewer->dismissed = true;
		kill(viewer->pid, SIGTERM);
		kill(viewer->pid, SIGCONT);
	} else if (waitpid(viewer->pid, &status, WNOHANG) > 0) {
		viewer->ended = true;
		viewer->failed = status && !viewer->dismissed;
	}
}

/* Of a file that is not kept, only a failure is worth telling. */
static bool report(const json_t *result, bool kept)
{
	const char *error = json_string_value(json_object_get(result, "error"));
	g_autofree char *text = text_printable(error ?: "");

	if (kept)
		return print_summary(stdout, result);
	if (error)
		complain("the recording ended early: %s", text);
	return !error;
}

static int watch(const struct record_config *config, const char *program,
		 bool kept)
{
	g_autoptr(GError) error = NULL;
	struct recorder *recorder = recorder_create(config, &error);
	int signals = recorder ? signals_catch(&error) : -1;
	json_auto_t *result = NULL;
	struct viewer viewer = {};

	if (!error && recorder_commit(recorder, &error))
		spawn_viewer(&viewer, program, config->output, &error);
	if (error) {
		if (recorder)
			recorder_destroy(recorder);
		complain("%s", error->message);
		return error->code == ERANGE ? EXIT_USAGE : EXIT_FAILURE;
	}

	while (recorder_run(recorder, signals)) {
		take_signal(&viewer, signals);
		if (viewer.ended || viewer.dismissed)
			recorder_stop(recorder, RECORDER_STOPPED);
	}
	result = recorder_status(recorder);
	recorder_destroy(recorder);

	/* A limit ends the recording, not the view. */
	while (!viewer.ended)
		take_signal(&viewer, signals);
	return report(result, kept) && !viewer.failed ? EXIT_SUCCESS :
							EXIT_FAILURE;
}

int run_top(struct options *options)
{
	g_autofree char *name = g_strdup_printf("top-%d", getpid());
	struct record_config *config = &options->config;
	g_autofree char *program = find_viewer();
	g_autofree char *nameless = NULL;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die(EXIT_FAILURE,
		    "'top' needs a terminal; 'profile start' records without one");
	if (!config->output)
		config->output = nameless = create_nameless_file();
	config->name = config->name ?: name;
	signals_prepare();
	fork_server_start(true);
	return watch(config, program, !nameless);
}
