// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: launcher FUNCTION PROGRAM ARGUMENT ARGUMENT
 *
 * Runs PROGRAM by that function of libc, with only KEPT=1 in its environment.
 */
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *variables[] = { "KEPT=1", NULL };
static const char *function;

static bool is(const char *name)
{
	return !strcmp(function, name);
}

static int finish(int error, const pid_t *child)
{
	int status;

	return error || waitpid(*child, &status, 0) < 0 || status;
}

static int with_argument(char **argv)
{
	pid_t child;

	if (is("execve"))
		execve(*argv, argv, variables);
	if (is("execvpe"))
		execvpe(*argv, argv, variables);
	if (is("execle"))
		execle(*argv, argv[0], argv[1], argv[2], NULL, variables);
	if (is("execveat"))
		execveat(open(".", O_PATH), *argv, argv, variables, 0);
	if (is("fexecve"))
		fexecve(open(*argv, O_PATH), argv, variables);
	if (is("posix_spawn"))
		return finish(posix_spawn(&child, *argv, NULL, NULL, argv,
					  variables),
			      &child);
	if (is("posix_spawnp"))
		return finish(posix_spawnp(&child, *argv, NULL, NULL, argv,
					   variables),
			      &child);
	return -1;
}

static int with_environ(char **argv)
{
	char command[4096];

	environ = variables;
	if (is("execv"))
		execv(*argv, argv);
	if (is("execvp"))
		execvp(*argv, argv);
	if (is("execl"))
		execl(*argv, argv[0], argv[1], argv[2], NULL);
	if (is("execlp"))
		execlp(*argv, argv[0], argv[1], argv[2], NULL);
	snprintf(command, sizeof(command), "%s %s %s", argv[0], argv[1],
		 argv[2]);
	if (is("system"))
		return !!system(command);
	if (is("popen"))
		return !!pclose(popen(command, "w"));
	perror(function);
	return 1;
}

int main(int argc, char **argv)
{
	int status;

	if (argc != 5)
		return 2;
	function = argv[1];
	status = with_argument(argv + 2);
	return status < 0 ? with_environ(argv + 2) : status;
}
