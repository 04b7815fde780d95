// SPDX-License-Identifier: GPL-2.0
#include "helper/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_PROBLEM 2048

/* A smaller result is copied, since a process can have only so many mappings. */
#define LEAST_MAPPED (64 * KIB)

static GQueue released;

static bool has_room(const struct helper_type *type, int64_t user, int limit)
{
	struct quota used =
		quota_of((struct quota_key){ type, user, QUOTA_ANY });

	return !limit || used.running + used.released < limit;
}

bool helper_may_start(const struct helper_type *type, uid_t user)
{
	return has_room(type, QUOTA_ANY, type->max) &&
	       has_room(type, user, type->max_per_user);
}

static bool open_channel(const struct helper_type *type, int ends[2])
{
	if (type->serve)
		return !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0,
				   ends);
	ends[0] = memfd_create("result", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	ends[1] = ends[0];
	return ends[0] >= 0;
}

struct helper *helper_start(const struct helper_type *type,
			    const struct helper_request *request,
			    GError **error)
{
	struct helper helper = {
		.pidfd = -1,
		.owner = { type, request->user, request->mount },
	};
	int ends[2];

	helpers_reap();
	errno = EDQUOT;
	if (!helper_may_start(type, request->user) ||
	    !open_channel(type, ends)) {
		fail_errno(error, "cannot start a helper process");
		return NULL;
	}
	helper.channel = ends[0];
	helper.pid = fork_server_spawn(type, request, ends[1], error);
	if (type->serve)
		close(ends[1]);
	if (helper.pid < 0) {
		close(ends[0]);
		return NULL;
	}
	quota_add(helper.owner, (struct quota){ .running = 1 });
	if (type->serve || helper_pidfd(&helper) >= 0)
		return g_memdup2(&helper, sizeof(helper));
	fail_errno(error, "cannot start a helper process");
	helper_abandon(g_memdup2(&helper, sizeof(helper)));
	return NULL;
}

int helper_pidfd(struct helper *helper)
{
	if (helper->pidfd < 0)
		helper->pidfd = syscall(SYS_pidfd_open, helper->pid, 0);
	return helper->pidfd;
}

bool helper_wait(struct helper *helper, int timeout_ms)
{
	struct pollfd ended = { .fd = helper_pidfd(helper), .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&ended, 1, timeout_ms)) > 0;
}

/* A helper that was killed, and is stuck, gives its memory back here. */
static bool reap(pid_t pid)
{
	int pidfd;

	if (waitpid(pid, NULL, WNOHANG))
		return true;
	pidfd = syscall(SYS_pidfd_open, pid, 0);
	if (pidfd >= 0) {
		/* This refuses a process that is not dying. */
		syscall(SYS_process_mrelease, pidfd, 0);
		close(pidfd);
	}
	return false;
}

void helpers_reap(void)
{
	for (guint left = released.length; left; left--) {
		struct helper *helper = g_queue_pop_head(&released);

		if (!reap(helper->pid)) {
			g_queue_push_tail(&released, helper);
			continue;
		}
		quota_add(helper->owner, (struct quota){ .released = -1 });
		g_free(helper);
	}
}

static void hang_up(struct helper *helper)
{
	close(helper->channel);
	if (helper->pidfd >= 0)
		close(helper->pidfd);
	quota_add(helper->owner, (struct quota){ .running = -1 });
}

void helper_release(struct helper *helper)
{
	hang_up(helper);
	quota_add(helper->owner, (struct quota){ .released = 1 });
	g_queue_push_tail(&released, helper);
}

void helper_abandon(struct helper *helper)
{
	kill(helper->pid, SIGKILL);
	helper_release(helper);
}

void helper_stop(struct helper *helper)
{
	kill(helper->pid, SIGKILL);
	waitpid(helper->pid, NULL, 0);
	hang_up(helper);
	g_free(helper);
}

/* Sealed, so that the bytes cannot change once the caller has checked them. */
static GBytes *map_result(int fd, GError **error)
{
	g_autoptr(GMappedFile) file = NULL;

	if (fcntl(fd, F_ADD_SEALS,
		  F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)) {
		fail_errno(error, "cannot seal what was read from it");
		return NULL;
	}
	file = g_mapped_file_new_from_fd(fd, false, error);
	if (!file)
		return NULL;
	if (g_mapped_file_get_length(file) >= LEAST_MAPPED)
		return g_mapped_file_get_bytes(file);
	return g_bytes_new(g_mapped_file_get_contents(file),
			   g_mapped_file_get_length(file));
}

GBytes *helper_finish(struct helper *helper, GError **error)
{
	char problem[MAX_PROBLEM] = "";
	GBytes *result = NULL;
	int status;

	if (waitpid(helper->pid, &status, 0) < 0)
		fail_errno(error, "lost the process that read it");
	else if (WIFSIGNALED(status))
		fail(error, "the process that read it died: %s",
		     g_strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) == HELPER_LEFT_RESULT)
		result = map_result(helper->channel, error);
	else if (WEXITSTATUS(status) == HELPER_LEFT_PROBLEM &&
		 pread(helper->channel, problem, sizeof(problem) - 1, 0) > 0)
		fail(error, "%s", problem);
	else
		fail(error, "its names and unwind data are too large");
	hang_up(helper);
	g_free(helper);
	return result;
}
