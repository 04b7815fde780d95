// SPDX-License-Identifier: GPL-2.0
/*
 * Every function of libc that executes a program: they reach each other without
 * the dynamic linker. This is not in the static library, where it would hide them.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libcprof/launch.h"
#include "libcprof/system.h"

#define OWN_FDS "/proc/self/fd/"

static struct {
	typeof(execve) *execve;
	typeof(execvpe) *execvpe;
	typeof(execveat) *execveat;
	typeof(fexecve) *fexecve;
	typeof(posix_spawn) *posix_spawn;
	typeof(posix_spawnp) *posix_spawnp;
	typeof(system) *system;
	typeof(popen) *popen;
	bool found;
} libc;

/* At start-up, since neither a signal handler nor a child of vfork() could. */
static __attribute__((constructor)) void find_libc(void)
{
	if (__atomic_load_n(&libc.found, __ATOMIC_ACQUIRE))
		return;
	libc.execve = cprof_look_up(RTLD_NEXT, "execve");
	libc.execvpe = cprof_look_up(RTLD_NEXT, "execvpe");
	libc.execveat = cprof_look_up(RTLD_NEXT, "execveat");
	libc.fexecve = cprof_look_up(RTLD_NEXT, "fexecve");
	libc.posix_spawn = cprof_look_up(RTLD_NEXT, "posix_spawn");
	libc.posix_spawnp = cprof_look_up(RTLD_NEXT, "posix_spawnp");
	libc.system = cprof_look_up(RTLD_NEXT, "system");
	libc.popen = cprof_look_up(RTLD_NEXT, "popen");
	__atomic_store_n(&libc.found, true, __ATOMIC_RELEASE);
}

static int call_exec(struct launch *launch, char *const *envp)
{
	find_libc();
	return (launch->search ? libc.execvpe :
				 libc.execve)(launch->path, launch->argv, envp);
}

static int exec(const char *path, bool search, char *const *argv,
		char *const *envp)
{
	struct launch launch = { .call = call_exec,
				 .path = path,
				 .search = search,
				 .argv = argv };

	return cprof_launch(&launch, envp);
}

INTERPOSED int execve(const char *path, char *const argv[], char *const envp[])
{
	return exec(path, false, argv, envp);
}

INTERPOSED int execv(const char *path, char *const argv[])
{
	return exec(path, false, argv, environ);
}

INTERPOSED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	return exec(file, true, argv, envp);
}

INTERPOSED int execvp(const char *file, char *const argv[])
{
	return exec(file, true, argv, environ);
}

static size_t count_arguments(const char *first, va_list *rest)
{
	size_t count = 0;
	va_list copy;

	va_copy(copy, *rest);
	for (; first; count++)
		first = va_arg(copy, const char *);
	va_end(copy);
	return count;
}

enum list_form {
	LIST_PLAIN,
	LIST_SEARCH,
	LIST_WITH_ENVIRONMENT
};

static int exec_list(const char *path, enum list_form form, const char *first,
		     va_list *rest)
{
	size_t count = count_arguments(first, rest);
	char *argv[count + 1];

	argv[0] = (char *)first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(*rest, char *);
	return exec(path, form == LIST_SEARCH, argv,
		    form == LIST_WITH_ENVIRONMENT ? va_arg(*rest, char **) :
						    environ);
}

INTERPOSED int execl(const char *path, const char *arg, ...)
{
	va_list rest;
	int result;

	va_start(rest, arg);
	result = exec_list(path, LIST_PLAIN, arg, &rest);
	va_end(rest);
	return result;
}

INTERPOSED int execlp(const char *file, const char *arg, ...)
{
	va_list rest;
	int result;

	va_start(rest, arg);
	result = exec_list(file, LIST_SEARCH, arg, &rest);
	va_end(rest);
	return result;
}

INTERPOSED int execle(const char *path, const char *arg, ...)
{
	va_list rest;
	int result;

	va_start(rest, arg);
	result = exec_list(path, LIST_WITH_ENVIRONMENT, arg, &rest);
	va_end(rest);
	return result;
}

static int call_exec_at(struct launch *launch, char *const *envp)
{
	find_libc();
	if (!launch->relative)
		return libc.fexecve(launch->fd, launch->argv, envp);
	return libc.execveat(launch->fd, launch->relative, launch->argv, envp,
			     launch->flags);
}

/* The path through /proc ends as the one that the kernel will tell the program. */
static int exec_at(int fd, const char *relative, char *const *argv,
		   char *const *envp, int flags)
{
	const char *tail = relative ?: "";
	char path[sizeof(OWN_FDS "4294967295/") + strlen(tail)], *end = path;
	struct launch launch = { .call = call_exec_at,
				 .path = path,
				 .name = !*tail && argv ? *argv : NULL,
				 .argv = argv,
				 .fd = fd,
				 .relative = relative,
				 .flags = flags };

	if (fd != AT_FDCWD && *tail != '/') {
		end = cprof_put_number(stpcpy(path, OWN_FDS), (uint32_t)fd);
		end = stpcpy(end, *tail ? "/" : "");
	}
	stpcpy(end, tail);
	return cprof_launch(&launch, envp);
}

INTERPOSED int execveat(int fd, const char *path, char *const argv[],
			char *const envp[], int flags)
{
	return exec_at(fd, path, argv, envp, flags);
}

INTERPOSED int fexecve(int fd, char *const argv[], char *const envp[])
{
	return exec_at(fd, NULL, argv, envp, 0);
}

static int call_spawn(struct launch *launch, char *const *envp)
{
	find_libc();
	return (launch->search ? libc.posix_spawnp : libc.posix_spawn)(
		launch->child, launch->path, launch->actions,
		launch->attributes, launch->argv, envp);
}

/* libc stores into @pid itself, since a handler of SIGCHLD may read it at once. */
static int spawn(pid_t *pid, const char *path, bool search,
		 const posix_spawn_file_actions_t *actions,
		 const posix_spawnattr_t *attributes, char *const *argv,
		 char *const *envp)
{
	pid_t child;
	struct launch launch = { .call = call_spawn,
				 .path = path,
				 .search = search,
				 .child = pid ?: &child,
				 .argv = argv,
				 .actions = actions,
				 .attributes = attributes };

	return cprof_launch(&launch, envp);
}

INTERPOSED int posix_spawn(pid_t *pid, const char *path,
			   const posix_spawn_file_actions_t *file_actions,
			   const posix_spawnattr_t *attrp, char *const argv[],
			   char *const envp[])
{
	return spawn(pid, path, false, file_actions, attrp, argv, envp);
}

INTERPOSED int posix_spawnp(pid_t *pid, const char *file,
			    const posix_spawn_file_actions_t *file_actions,
			    const posix_spawnattr_t *attrp, char *const argv[],
			    char *const envp[])
{
	return spawn(pid, file, true, file_actions, attrp, argv, envp);
}

INTERPOSED int system(const char *command)
{
	find_libc();
	cprof_launch_shell();
	return libc.system(command);
}

INTERPOSED FILE *popen(const char *command, const char *modes)
{
	find_libc();
	cprof_launch_shell();
	return libc.popen(command, modes);
}
