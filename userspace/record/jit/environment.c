// SPDX-License-Identifier: GPL-2.0
#include "record/jit/environment.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"

#define MARK "SPROF_JIT"

/*
 * Only the jitdump has lines, but node buffers it and loses the rest if it is killed. It
 * writes the map line by line. Without the third option, all interpreted functions would
 * share one name.
 */
#define NODE_OPTIONS \
	"--perf-prof --perf-basic-prof --interpreted-frames-native-stack"

/* Java 15 and earlier would refuse to start, but for the first option. */
#define JAVA_OPTIONS                                                       \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions " \
	"-XX:+DumpPerfMapAtExit -XX:+PreserveFramePointer"

#define NODE_BAD_OPTION 9 /* its exit status */
#define PROBE_TIMEOUT_S 5

static void before_probe(void *user)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(PROBE_TIMEOUT_S);
	if (!user_become(user))
		_exit(EXIT_FAILURE);
}

/* node checks its options even for --version, which runs no script. */
static bool refuses_options(const char *node, const struct user *user)
{
	const char *const argv[] = { node, "--version", NULL };
	g_auto(GStrv) variables = g_environ_setenv(
		g_get_environ(), "NODE_OPTIONS", NODE_OPTIONS, true);
	int status;

	return g_spawn_sync(NULL, (char **)argv, variables,
			    G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL |
				    G_SPAWN_STDERR_TO_DEV_NULL,
			    before_probe, (void *)user, NULL, NULL, &status,
			    NULL) &&
	       WIFEXITED(status) && WEXITSTATUS(status) == NODE_BAD_OPTION;
}

/* Both runtimes let a later option override an earlier one, so the user's come last. */
static void prepend(const char *variable, const char *options)
{
	const char *own = getenv(variable);
	g_autofree char *all =
		g_strjoin(" ", options, own && *own ? own : NULL, NULL);

	setenv(variable, all, true);
}

bool jit_environment_set(char **command, const struct user *user,
			 GError **error)
{
	g_autofree char *mark = g_strdup_printf("%d", getpid());
	g_autofree char *name = g_path_get_basename(command[0]);
	bool is_node = !strcmp(name, "node") || !strcmp(name, "nodejs");
	const char *node = is_node ? command[0] : "node";
	g_autofree char *shown = text_printable(node);

	setenv(MARK, mark, true);
	prepend("JAVA_TOOL_OPTIONS", JAVA_OPTIONS);
	if (refuses_options(node, user))
		return fail(
			error,
			"'%s' refuses the options of --jit, so JavaScript will have no names; use a later version, or run it with --perf-basic-prof",
			shown);
	prepend("NODE_OPTIONS", NODE_OPTIONS);
	return true;
}

bool jit_environment_is_from(const char *words, pid_t recorder)
{
	g_autofree char *mark = g_strdup_printf(" " MARK "=%d ", recorder);
	g_autofree char *spaced = g_strconcat(" ", words, " ", NULL);

	return strstr(spaced, mark);
}

bool jit_environment_wants_files(const char *words)
{
	g_autoptr(GString) rest = g_string_new(words);

	g_string_replace(rest, NODE_OPTIONS, "", 1);
	g_string_replace(rest, JAVA_OPTIONS, "", 1);
	return g_regex_match_simple(
		"--perf[-_](basic[-_])?prof|--prof\\b|--log(file|[-_](?!level)|\\s|$)|\\+DumpPerfMapAtExit",
		rest->str, G_REGEX_RAW, 0);
}
