// SPDX-License-Identifier: GPL-2.0
#include "record/output/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helper/user.h"

/* Or one that hangs would keep every later file from its turn. */
#define LIMIT_MINUTES 10

#define TAIL_BYTES 200
#define PIPE_BYTES 65536

static void execute(const struct hook_program *program, int directory,
		    const char *file, int output)
{
	struct user user;
	sigset_t none;

	dup2(output, STDOUT_FILENO);
	dup2(output, STDERR_FILENO);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	user_by_id(&user, program->owner, program->group);
	if (setsid() >= 0 && !fchdir(directory) && user_become(&user))
		execl(program->path, program->path, file, NULL);
	dprintf(STDERR_FILENO, "cannot run it as user %u: %s", program->owner,
		g_strerror(errno));
}

bool hook_start(struct hook *hook, const struct hook_program *program,
		int directory, const char *file, GError **error)
{
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return fail_errno(error, "cannot make a pipe");
	pid = fork();
	if (!pid) {
		execute(program, directory, file, ends[1]);
		_exit(126);
	}
	if (pid < 0)
		fail_errno(error, "cannot start a process");
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return false;
	}
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	*hook = (struct hook){
		.pid = pid,
		.pidfd = syscall(SYS_pidfd_open, pid, 0),
		.output = ends[0],
		.tail = g_string_new(NULL),
		.deadline = g_get_monotonic_time() +
			    LIMIT_MINUTES * G_TIME_SPAN_MINUTE,
	};
	return true;
}

void hook_prepare(const struct hook *hook, struct pollfd fds[HOOK_FDS])
{
	fds[0] = (struct pollfd){ .fd = hook->pidfd, .events = POLLIN };
	fds[1] = (struct pollfd){ .fd = hook->output, .events = POLLIN };
}

static void close_output(struct hook *hook)
{
	if (hook->output >= 0)
		close(hook->output);
	hook->output = -1;
}

static void read_output(struct hook *hook)
{
	char bytes[PIPE_BYTES];
	ssize_t size =
		hook->output < 0 ? 0 : read(hook->output, bytes, sizeof(bytes));

	if (!size)
		close_output(hook);
	if (size > 0)
		g_string_append_len(hook->tail, bytes, size);
	if (hook->tail->len > TAIL_BYTES)
		g_string_erase(hook->tail, 0, hook->tail->len - TAIL_BYTES);
}

static void explain(struct hook *hook, int status, GError **error)
{
	const char *text = g_strchomp(hook->tail->str);
	const char *line = strrchr(text, '\n');
	const char *colon = *text ? ": " : "";

	line = line ? line + 1 : text;
	if (hook->killed)
		fail(error, "it was killed after %d minutes", LIMIT_MINUTES);
	else if (WIFSIGNALED(status))
		fail(error, "it got signal %d%s%s", WTERMSIG(status), colon,
		     line);
	else
		fail(error, "it exited with status %d%s%s", WEXITSTATUS(status),
		     colon, line);
}

bool hook_has_ended(struct hook *hook, GError **error)
{
	int status = 0;
	bool ended = waitpid(hook->pid, &status, WNOHANG);

	read_output(hook);
	if (!ended) {
		if (g_get_monotonic_time() >= hook->deadline)
			hook->killed |= !kill(-hook->pid, SIGKILL);
		return false;
	}
	if (status)
		explain(hook, status, error);
	close_output(hook);
	if (hook->pidfd >= 0)
		close(hook->pidfd);
	g_string_free(hook->tail, true);
	return true;
}
