// SPDX-License-Identifier: GPL-2.0
#include "record/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/securebits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/expendable.h"
#include "base/units.h"
#include "elf/digest.h"
#include "record/held.h"
#include "record/tables.h"

#define NOBODY 65534
#define MAX_DIGEST (256 * MIB)
#define MAX_PROBLEM 2048
#define MAX_OPEN 16
#define ASK_TIMEOUT_S 60

/* Each mapping makes every later fork() dearer, by more than a small copy does. */
#define LEAST_MAPPED (64 * KIB)

/* The exit status says what the result file holds. */
enum {
	LEFT_DIGEST,
	LEFT_PROBLEM,
	LEFT_NOTHING
};

static int compare_fds(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

void sandbox_close_others(const int *fds, size_t count)
{
	g_autofree int *sorted = g_memdup2(fds, count * sizeof(*fds));
	int from = 0;

	if (count)
		qsort(sorted, count, sizeof(*sorted), compare_fds);
	for (size_t i = 0; i < count; i++) {
		if (from < sorted[i])
			close_range(from, sorted[i] - 1, 0);
		from = MAX(from, sorted[i] + 1);
	}
	close_range(from, ~0U, 0);
}

bool sandbox_become(uid_t uid, gid_t gid)
{
	return !setresgid(gid, gid, gid) && !setresuid(uid, uid, uid);
}

/* Looks first, since merely opening a device can have effects. */
static int reopen(int path_fd)
{
	struct stat status;

	if (fstat(path_fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -ENODEV;
	path_fd = held_reopen(path_fd, O_RDONLY);
	return path_fd < 0 ? -errno : path_fd;
}

/*
 * FUSE and NFS refuse root. Capabilities are kept across the change of user, so
 * that there is a way back, and so that the user cannot trace this process.
 */
static int reopen_as_user(int path_fd, const struct sprof_object_record *file)
{
	if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) ||
	    !sandbox_become(file->uid, file->gid))
		return -errno;
	return reopen(path_fd);
}

/*
 * Root becomes nobody. Only leaving user 0 with the secure bits clear sheds the
 * capabilities.
 */
static bool give_up_root(uid_t uid, gid_t gid, GError **error)
{
	return (sandbox_become(0, 0) && !prctl(PR_SET_SECUREBITS, 0) &&
		!setgroups(0, NULL) &&
		sandbox_become(uid ?: NOBODY, gid ?: NOBODY)) ||
	       fail_errno(error, "cannot drop privileges to read it");
}

static bool confine(rlim_t files, pid_t recorder, GError **error)
{
	const struct {
		int resource;
		rlim_t value;
	} limits[] = {
		{ RLIMIT_CORE, 0 },	      { RLIMIT_NOFILE, files },
		{ RLIMIT_NPROC, 0 },	      { RLIMIT_DATA, EXPENDABLE_HEAP },
		{ RLIMIT_FSIZE, MAX_DIGEST },
	};

	if (prctl(PR_SET_DUMPABLE, 0) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != recorder)
		return fail_errno(error, "cannot isolate its reader");
	for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
		struct rlimit limit;

		getrlimit(limits[i].resource, &limit);
		limit.rlim_max = MIN(limit.rlim_max, limits[i].value);
		limit.rlim_cur = limit.rlim_max;
		if (setrlimit(limits[i].resource, &limit))
			return fail_errno(error, "cannot limit its reader");
	}
	return true;
}

bool sandbox_unchanged(int fd, const struct sprof_object_record *file,
		       GError **error)
{
	struct stat status;

	if (fstat(fd, &status))
		return fail_errno(error, "cannot examine it");
	return ((__u64)status.st_size == file->file_size &&
		status.st_mtim.tv_sec == file->mtime_sec &&
		status.st_mtim.tv_nsec == file->mtime_nsec) ||
	       fail(error, "it was rewritten after it ran");
}

int sandbox_open(int path_fd, const struct sprof_object_record *file,
		 GError **error)
{
	int fd = reopen(path_fd);

	if (file && (fd == -EACCES || fd == -EPERM))
		fd = reopen_as_user(path_fd, file);
	if (fd >= 0)
		return fd;
	errno = -fd;
	if (fd == -ENODEV)
		fail(error, "it is not a regular file");
	else
		fail_errno(error, "cannot open it");
	return -1;
}

static GBytes *digest_file(int path_fd, const struct sprof_object_record *file,
			   struct cache tables, pid_t recorder, GError **error)
{
	int fd = sandbox_open(path_fd, file, error);
	g_autoptr(GBytes) earlier = NULL;

	if (fd < 0)
		return NULL;
	earlier = tables_load(&tables, fd);
	cache_deinit(&tables);
	/* If it took the file's user to open it, FUSE answers no other. */
	if (!give_up_root(geteuid(), geteuid() ? getegid() : 0, error) ||
	    !confine(0, recorder, error) || !sandbox_unchanged(fd, file, error))
		return NULL;
	return digest_rebuild(fd, earlier, error);
}

/* Returns the exit status. @error is set unless @bytes is. */
static int leave(int result, GBytes *bytes, const GError *error)
{
	size_t size;
	const void *data = bytes ? g_bytes_get_data(bytes, &size) :
				   error->message;

	if (!bytes)
		size = strlen(data);
	if (write(result, data, size) != (ssize_t)size)
		return LEFT_NOTHING;
	return bytes ? LEFT_DIGEST : LEFT_PROBLEM;
}

static int run(int result, int path_fd, const struct sprof_object_record *file,
	       const struct cache *tables, pid_t recorder)
{
	int needed[] = { result, path_fd, tables->folder };
	GError *error = NULL;
	GBytes *digest;

	sandbox_close_others(needed, G_N_ELEMENTS(needed));
	prctl(PR_SET_NAME, "profile-digest");
	become_expendable();
	digest = digest_file(path_fd, file, *tables, recorder, &error);
	return leave(result, digest, error);
}

/* Returns true twice, like fork(): in the new process, @sandbox's pid is 0. */
static bool split(struct sandbox *sandbox, GError **error)
{
	sandbox->result =
		memfd_create("digest", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (sandbox->result < 0)
		return fail_errno(error, "cannot make room for its digest");
	sandbox->pid = fork();
	if (!sandbox->pid)
		return true;
	if (sandbox->pid > 0) {
		sandbox->pidfd = syscall(SYS_pidfd_open, sandbox->pid, 0);
		if (sandbox->pidfd >= 0)
			return true;
		sandbox_kill(sandbox);
	}
	fail_errno(error, "cannot start a process to read it");
	close(sandbox->result);
	return false;
}

bool sandbox_start(struct sandbox *sandbox, int path_fd,
		   const struct sprof_object_record *file,
		   const struct cache *tables, GError **error)
{
	pid_t recorder = getpid();

	if (!split(sandbox, error))
		return false;
	if (!sandbox->pid)
		_exit(run(sandbox->result, path_fd, file, tables, recorder));
	return true;
}

/* Sealed, so that what digest_parse() has checked stays as it was. */
static GBytes *map_result(int fd, GError **error)
{
	g_autoptr(GMappedFile) file = NULL;

	if (fcntl(fd, F_ADD_SEALS,
		  F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE)) {
		fail_errno(error, "cannot seal its digest");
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

GBytes *sandbox_finish(struct sandbox *sandbox, GError **error)
{
	char problem[MAX_PROBLEM] = "";
	GBytes *digest = NULL;
	int status;

	if (waitpid(sandbox->pid, &status, 0) < 0)
		fail_errno(error, "lost the process that read it");
	else if (WIFSIGNALED(status))
		fail(error, "the process that read it died: %s",
		     g_strsignal(WTERMSIG(status)));
	else if (WEXITSTATUS(status) == LEFT_DIGEST)
		digest = map_result(sandbox->result, error);
	else if (WEXITSTATUS(status) == LEFT_PROBLEM &&
		 pread(sandbox->result, problem, sizeof(problem) - 1, 0) > 0)
		fail(error, "%s", problem);
	else
		fail(error, "its names and unwind data are too large");
	close(sandbox->pidfd);
	close(sandbox->result);
	return digest;
}

void sandbox_kill(const struct sandbox *sandbox)
{
	kill(sandbox->pid, SIGKILL);
}

void sandbox_abandon(struct sandbox *sandbox)
{
	sandbox_kill(sandbox);
	close(sandbox->pidfd);
	close(sandbox->result);
}

/* The file's owner gains nothing by taking this process over. */
static int run_job(int result, int fd, sandbox_job *job, void *context,
		   pid_t asker)
{
	int needed[] = { result, fd };
	GBytes *answer = NULL;
	GError *error = NULL;
	struct stat status;

	sandbox_close_others(needed, G_N_ELEMENTS(needed));
	prctl(PR_SET_NAME, "profile-probes");
	become_expendable();
	if (fstat(fd, &status))
		fail_errno(&error, "cannot examine it");
	else if ((geteuid() || give_up_root(status.st_uid, 0, &error)) &&
		 confine(MAX_OPEN, asker, &error))
		answer = job(context, &error);
	return leave(result, answer, error);
}

GBytes *sandbox_ask(int fd, sandbox_job *job, void *context, GError **error)
{
	struct pollfd ended = { .events = POLLIN };
	struct sandbox sandbox = {};
	pid_t asker = getpid();

	if (!split(&sandbox, error))
		return NULL;
	if (!sandbox.pid)
		_exit(run_job(sandbox.result, fd, job, context, asker));
	ended.fd = sandbox.pidfd;
	if (TEMP_FAILURE_RETRY(poll(&ended, 1, ASK_TIMEOUT_S * 1000)) > 0)
		return sandbox_finish(&sandbox, error);
	sandbox_abandon(&sandbox);
	fail(error, "it could not be read within %d s; copy it to a local disk",
	     ASK_TIMEOUT_S);
	return NULL;
}

bool sandbox_reap(pid_t pid)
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
