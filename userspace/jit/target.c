// SPDX-License-Identifier: GPL-2.0
#include "jit/target.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/mount.h>
#include <linux/openat2.h>
#include <linux/securebits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/expendable.h"
#include "base/timens.h"
#include "base/units.h"
#include "jit/detach.h"

#define NOBODY 65534
#define START_TIME_FIELD 22 /* of /proc/PID/stat */

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static int open_path(int folder, const char *name, int flags, uint64_t resolve)
{
	struct open_how how = { .flags = O_PATH | flags, .resolve = resolve };

	return syscall(SYS_openat2, folder, name, &how, sizeof(how));
}

static char *read_proc(uint32_t pid, const char *name)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, name);
	char *text;

	return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/*
 * By the caller's CLOCK_BOOTTIME, rounded down to a clock tick. In a time namespace
 * that can be negative, which /proc shows modulo 2^64. False if @pid is gone.
 */
static bool read_start_time(uint32_t pid, int64_t *start)
{
	g_autofree char *text = read_proc(pid, "stat");
	const char *at = text ? strrchr(text, ')') : NULL;

	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (at)
		*start = strtoull(at, NULL, 10) *
			 (NS_PER_S / sysconf(_SC_CLK_TCK));
	return at;
}

/* Sets @last to the last number in the line that @key opens, and counts them. */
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
	return open(path, O_PATH);
}

/*
 * Holding /tmp keeps it readable after the last process of a container has gone.
 * Links on the way to it stay within the process's root.
 */
static int find_folder(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/root", pid);
	int root = open(path, O_PATH | O_DIRECTORY), tmp;

	if (root < 0)
		return -1;
	tmp = open_path(root, "tmp", O_DIRECTORY,
			RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
	if (tmp < 0)
		return root;
	close(root);
	return tmp;
}

/* False if it is gone, and a container with it. */
static bool examine(struct jit_target *target)
{
	g_autofree char *status = read_proc(target->pid, "status");
	int depth = read_numbers(status, "\nNSpid:", &target->inner_pid);

	read_numbers(status, "\nUid:", &target->user);
	target->mapped_dump = find_mapped_dump(target);
	if (target->mapped_dump >= 0)
		jit_detach(&target->mapped_dump, target->pid);
	target->folder = find_folder(target->pid);
	return target->folder >= 0 || depth <= 1;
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
		.folder = -1,
		.mapped_dump = -1,
	};
	join_time_namespace(pid);
	target->clock_offset = timens_offset();

	/* @born leaves out time suspended. In this order, a delay only adds. */
	latest = born - jit_target_now(target);
	latest += read_clock(CLOCK_BOOTTIME);
	start = latest;
	if (read_start_time(pid, &start) &&
	    (start > latest || !examine(target)))
		return false;
	target->began = read_clock(CLOCK_REALTIME);
	target->began -= read_clock(CLOCK_BOOTTIME) - start;
	if (target->folder < 0)
		target->folder = open("/tmp", O_PATH | O_DIRECTORY);
	if (target->folder < 0)
		return false;
	target->detached = jit_detach(&target->folder, pid);

	/* A mount of its own, so that ".." is no way out of confinement. */
	target->own_fds = syscall(SYS_open_tree, AT_FDCWD, "/proc/self/fd",
				  OPEN_TREE_CLONE);
	return target->own_fds >= 0 ||
	       fail_errno(error, "cannot prepare to look for them");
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

int jit_target_locate(int folder, const char *name)
{
	return open_path(folder, name, O_NOFOLLOW, RESOLVE_NO_XDEV);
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

static bool limit(int resource, rlim_t value)
{
	struct rlimit now;

	getrlimit(resource, &now);
	value = MIN(value, now.rlim_max);
	return !setrlimit(resource, &(struct rlimit){ value, value });
}

static bool become_nobody(uid_t user)
{
	struct __user_cap_header_struct head = { _LINUX_CAPABILITY_VERSION_3,
						 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	if (prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) ||
	    setgroups(0, NULL) || setresgid(NOBODY, NOBODY, NOBODY) ||
	    setresuid(NOBODY, NOBODY, NOBODY))
		return false;
	setfsuid(user);
	return !syscall(SYS_capset, &head, none);
}

bool jit_target_confine(const struct jit_target *target, GError **error)
{
	/* A root cannot be closed, so it is /tmp only if ".." would leave that. */
	int root = target->detached ? target->own_fds : target->folder;
	pid_t parent = getppid();

	/* Error messages use iconv, whose first use reads what modules to load. */
	g_iconv_close(g_iconv_open("UTF-8", "ASCII"));
	if (fchdir(root) || chroot(".") || !become_nobody(target->user) ||
	    prctl(PR_SET_DUMPABLE, 0) ||
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent ||
	    !limit(RLIMIT_CORE, 0) || !limit(RLIMIT_NPROC, 0) ||
	    !limit(RLIMIT_FSIZE, 0) || !limit(RLIMIT_DATA, EXPENDABLE_HEAP))
		return fail_errno(error, "cannot drop privileges to read them");
	return true;
}
