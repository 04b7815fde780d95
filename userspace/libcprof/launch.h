/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Carries a run of "profile record --calls" over to a program that the process
 * executes. This may run after vfork(), so it uses no memory but the stack.
 */
#ifndef LIBCPROF_LAUNCH_H
#define LIBCPROF_LAUNCH_H

#include <spawn.h>
#include <stdbool.h>

struct launch {
	/* Calls libc. Returns 0 only if it has started a child, and set @child. */
	int (*call)(struct launch *launch, char *const *envp);
	const char *path;
	const char *name; /* for the warning, if @path says nothing */
	bool search; /* for @path, in PATH */
	pid_t *child; /* NULL unless it spawns one */
	char *const *argv;

	/* Of execveat() and fexecve(). */
	int fd;
	const char *relative;
	int flags;

	/* Of posix_spawn(). */
	const posix_spawn_file_actions_t *actions;
	const posix_spawnattr_t *attributes;
};

/* Returns what @launch's call does, and leaves its errno. */
int cprof_launch(struct launch *launch, char *const *envp);

/* For system() and popen(), whose shell gets the environment as it is. */
void cprof_launch_shell(void);

#endif
