// SPDX-License-Identifier: GPL-2.0
#include "record/jit/target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/timens.h"
#include "base/units.h"
#include "helper/confine.h"

#define START_TIME_FIELD 22 /* of /proc/PID/stat */

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

/*
 * By the caller's CLOCK_BOOTTIME, rounded down to a clock tick. In a time namespace
 * that can be negative, which /proc shows modulo 2^64. False if @pid is gone.
 */
static bool read_start_time(uint32_t pid, int64_t *start)
{
	g_autofree char *text = text_read("/proc/%u/stat", pid);
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (at)
		*start = strtoull(at, NULL, 10) *
			 (NS_PER_S / sysconf(_SC_CLK_TCK));
	return at;
}

/* Counts the numbers on the line that begins with @key, and sets @last to the last. */
static int read_numbers(const char *text, const char *key, uint32_t *last)
{
	const char *at = text ? strstr(text, key) : NULL;
	int count = 0;
	char *end;

	for (at = at ? at + strlen(key) : ""; *at == '\t'; at = end, count++)
		*last = strtoul(at, &end, 10);
	return count;
}

/*
 * /proc/PID/timens_offsets will not do, as it describes the process's children.
 * A process that is gone is taken to have shared the caller's namespace.
 */
static void join_time_namespace(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/ns/time", pid);
	int fd = open(path, O_RDONLY);

	if (fd < 0)
		return;
	setns(fd, CLONE_NEWTIME);
	close(fd);
}

static int open_in_root(uint32_t pid, const char *path, uint64_t flags,
			uint64_t resolve)
{
	g_autofree char *link = g_strdup_printf("/proc/%u/root", pid);
	struct open_how how = { O_PATH | flags,
				.resolve = RESOLVE_IN_ROOT | resolve };
	int root = open(link, O_PATH | O_DIRECTORY), fd;

	if (root < 0)
		return -1;
	fd = syscall(SYS_openat2, root, path, &how, sizeof(how));
	close(root);
	return fd;
}

/* A runtime maps its jitdump just so that profilers can find it. */
static int find_mapped_dump(const struct jit_target *target)
{
	g_autofree char *maps = g_strdup_printf("/proc/%u/maps", target->pid);
	g_autofree char *name =
		g_strdup_printf("/jit-%u.dump", target->inner_pid);
	g_autofree char *line = NULL, *path = NULL;
	FILE *file = fopen(maps, "re");
	unsigned long start;
	bool found = false;
	size_t size = 0;
	char *at;
	int fd;

	if (!file)
		return -1;
	/* By lines, since the process can make the whole as long as it likes. */
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, name);
	fclose(file);
	if (!found)
		return -1;
	start = strtoul(line, &at, 16);
	path = g_strdup_printf("/proc/%u/map_files/%lx-%lx", target->pid, start,
			       strtoul(at + 1, NULL, 16));
	fd = open(path, O_PATH);
	if (fd >= 0 || errno != EPERM)
		return fd;
	/* That link needs a capability. The file at the path is checked like any other. */
	return open_in_root(target->pid, g_strchomp(strchr(line, '/')), 0,
			    RESOLVE_NO_SYMLINKS);
}

/*
 * Holding /tmp keeps it readable after the last process of a container has gone.
 * Links on the way to it stay within the process's root.
 */
static int find_directory(uint32_t pid)
{
	int tmp = open_in_root(pid, "tmp", O_DIRECTORY, RESOLVE_NO_MAGICLINKS);
	g_autofree char *root = g_strdup_printf("/proc/%u/root", pid);

	return tmp >= 0 ? tmp : open(root, O_PATH | O_DIRECTORY);
}

/* False if the process was in a container and has gone, so that its /tmp is lost. */
static bool examine(struct jit_target *target)
{
	g_autofree char *status = text_read("/proc/%u/status", target->pid);
	int depth = read_numbers(status, "\nNSpid:", &target->inner_pid);

	read_numbers(status, "\nUid:", &target->user);
	target->mapped_dump = find_mapped_dump(target);
	if (target->mapped_dump >= 0)
		jit_detach(&target->mapped_dump, target->pid);
	target->directory = find_directory(target->pid);
	return target->directory >= 0 || depth <= 1;
}

bool jit_target_find(struct jit_target *target, uint32_t pid, uint64_t born,
		     uid_t user, GError **error)
{
	int64_t start, latest;

	*target = (struct jit_target){
		.pid = pid,
		.inner_pid = pid,
		.born = born,
		.user = user,
		.pidfd = syscall(SYS_pidfd_open, pid, 0),
		.directory = -1,
		.mapped_dump = -1,
	};
	join_time_namespace(pid);
	target->clock_offset = timens_offset();

	/* @born excludes suspend. Reading the clocks in this order errs on the late side. */
	latest = born - jit_target_now(target);
	latest += read_clock(CLOCK_BOOTTIME);
	start = latest;
	if (read_start_time(pid, &start) &&
	    (start > latest || !examine(target)))
		return false;
	target->began = read_clock(CLOCK_REALTIME);
	target->began -= read_clock(CLOCK_BOOTTIME) - start;
	if (target->directory < 0)
		target->directory = open("/tmp", O_PATH | O_DIRECTORY);
	if (target->directory < 0)
		return false;
	target->detached = jit_detach(&target->directory, pid);

	/* A mount of its own, so that ".." is no way out of confinement. */
	target->own_fds = syscall(SYS_open_tree, AT_FDCWD, "/proc/self/fd",
				  OPEN_TREE_CLONE);
	/* Without the right to mount, the filter and the user are all that confines. */
	if (target->own_fds < 0 && errno == EPERM)
		target->own_fds = open("/proc/self/fd", O_PATH | O_DIRECTORY);
	return target->own_fds >= 0 ||
	       fail_errno(error, "cannot prepare to look for them");
}

/* The owner of /proc/PID. Unlike reading its files, this cannot block on the process. */
uid_t jit_job_user(const struct jit_job *job)
{
	g_autofree char *path = g_strdup_printf("/proc/%u", job->pid);
	struct stat status;

	return stat(path, &status) ? job->user : status.st_uid;
}

uint64_t jit_target_now(const struct jit_target *target)
{
	return read_clock(CLOCK_MONOTONIC) - target->clock_offset;
}

bool jit_target_has_ended(const struct jit_target *target)
{
	struct pollfd fd = { .fd = target->pidfd, .events = POLLIN };

	return fd.fd < 0 || poll(&fd, 1, 0) > 0;
}

static uint64_t mount_of(int fd)
{
	struct statx status;

	return statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_MNT_ID,
		     &status) ?
		       0 :
		       status.stx_mnt_id;
}

/* The seccomp filter refuses openat2(), so RESOLVE_NO_XDEV is done by hand. */
int jit_target_locate(int directory, const char *name)
{
	int fd = openat(directory, name, O_PATH | O_NOFOLLOW);

	if (fd < 0 || mount_of(fd) == mount_of(directory))
		return fd;
	close(fd);
	return -1;
}

static bool check_file(const struct jit_target *target, int path_fd,
		       GError **error)
{
	struct stat status;

	if (fstat(path_fd, &status))
		return fail_errno(error, "cannot examine it");
	if (S_ISLNK(status.st_mode) ||
	    (S_ISREG(status.st_mode) && status.st_nlink > 1))
		return fail(error, "it is a link, and was not followed");
	if (!S_ISREG(status.st_mode))
		return fail(error, "it is not a regular file");
	if (!status.st_uid || status.st_uid == target->user)
		return true;
	if (target->pidfd < 0)
		return fail(
			error,
			"it belongs to user %u, and the process ended too soon to tell if that was its user",
			status.st_uid);
	return fail(error, "it belongs to user %u, but the process to user %u",
		    status.st_uid, target->user);
}

/* Looks first, since merely opening a device can have effects. */
int jit_target_open(const struct jit_target *target, int path_fd,
		    GError **error)
{
	g_autofree char *name = g_strdup_printf("%d", path_fd);
	int fd;

	if (!check_file(target, path_fd, error))
		return -1;
	fd = openat(target->own_fds, name, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		fail_errno(error, "cannot open it");
	return fd;
}

bool jit_target_confine(const struct jit_target *target, GError **error)
{
	/* A root directory pins its mount, so use /tmp only if ".." could escape from it. */
	int root = target->detached ? target->own_fds : target->directory;

	if (fchdir(root) || (chroot(".") && errno != EPERM) ||
	    !confine_limit(RLIMIT_FSIZE, 0))
		return fail_errno(error, "cannot drop privileges to read them");
	return confine(NOBODY, NOBODY, target->user, error);
}
