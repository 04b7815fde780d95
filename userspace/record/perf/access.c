// SPDX-License-Identifier: GPL-2.0
#include "record/perf/access.h"

#include <linux/capability.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "base/timens.h"
#include "base/units.h"
#include "record/perf/parse.h"

#define UPSTREAM_LEVEL 2
#define DEBIAN_LEVEL 3

#define ALLOW \
	"run this with sudo, or let users profile their own programs with 'sudo sysctl kernel.perf_event_paranoid=2'"

int access_open_event(const struct perf_event_attr *attr, int pid, int cpu,
		      unsigned long flags)
{
	struct perf_event_attr sized = *attr;
	int fd;

	sized.size = sizeof(sized);
	fd = syscall(SYS_perf_event_open, &sized, pid, cpu, -1,
		     flags | PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* Returns an errno, or 0. The event is never enabled. */
static int try_event(struct perf_event_attr attr, int pid, int cpu)
{
	int fd;

	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = true;
	fd = access_open_event(&attr, pid, cpu, 0);
	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

static long read_setting(const char *name, long otherwise)
{
	g_autofree char *text = text_read("/proc/sys/kernel/%s", name);

	return text ? strtol(text, NULL, 10) : otherwise;
}

bool access_explain(int code, int level, bool filtered, GError **error)
{
	if (filtered && (code == EPERM || code == ENOSYS))
		return fail(
			error,
			"a seccomp filter forbids perf events, as a container's does by default; start the container with --cap-add PERFMON, or profile it from the host with -p");
	if (code == ENOSYS || code == ENOENT || code == ENODEV)
		return fail(
			error,
			"this kernel has no perf events; it takes one with CONFIG_PERF_EVENTS, and a sandbox such as gVisor has none");
	if (code != EACCES && code != EPERM)
		return fail_code(error, code, "cannot open a perf event");
	if (level > UPSTREAM_LEVEL)
		return fail(
			error,
			"kernel.perf_event_paranoid is %d, %s default, which keeps perf events to root; %s",
			level, level == DEBIAN_LEVEL ? "Debian's" : "Ubuntu's",
			geteuid() ?
				ALLOW :
				"in a container, add --cap-add SYS_ADMIN, or run 'sysctl kernel.perf_event_paranoid=2' on the host");
	return fail(
		error,
		"a security module, such as SELinux, forbids perf events; its denial is in the audit log, and its policy must allow perf_event");
}

/* With unshare(CLONE_NEWPID) alone, /proc would describe other processes than perf's. */
static bool check_proc(GError **error)
{
	g_autofree char *self = g_file_read_link("/proc/self", NULL);

	return (self && strtol(self, NULL, 10) == getpid()) ||
	       fail(error,
		    "/proc is missing, or is another PID namespace's; mount it with 'mount -t proc proc /proc'");
}

bool access_find(struct perf_access *access, GError **error)
{
	const struct perf_event_attr user = { .exclude_kernel = true };
	struct perf_event_attr cgroups = user, lost = user;
	int code = try_event(user, 0, -1);

	if (code)
		return access_explain(code,
				      read_setting("perf_event_paranoid", 0),
				      prctl(PR_GET_SECCOMP) > 0, error);
	cgroups.sample_type = PERF_SAMPLE_CGROUP;
	lost.read_format = PERF_READ_LOST;
	*access = (struct perf_access){
		.kernel = !try_event((struct perf_event_attr){}, 0, -1),
		.cpus = !try_event(user, -1, MAX(sched_getcpu(), 0)),
		.cgroups = !try_event(cgroups, 0, -1),
		.lost_counts = !try_event(lost, 0, -1),
	};
	return check_proc(error);
}

static bool may_lock_any(void)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3,
						   0 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
	g_autofree char *map = text_read("/proc/self/uid_map");

	/* A capability counts only in the initial user namespace, which maps every ID. */
	syscall(SYS_capget, &header, sets);
	return (sets->effective & CAP_TO_MASK(CAP_IPC_LOCK) &&
		(!map || strstr(map, "4294967295"))) ||
	       read_setting("perf_event_paranoid", 0) < 0;
}

uint64_t access_locked_memory(bool with_allowance)
{
	uint64_t each = read_setting("perf_event_mlock_kb", 0) * KIB;
	struct rlimit limit;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_MEMLOCK, &limit);
	if (limit.rlim_cur == RLIM_INFINITY || may_lock_any())
		return UINT64_MAX;
	return limit.rlim_cur +
	       (with_allowance ? each * sysconf(_SC_NPROCESSORS_ONLN) : 0);
}

uint64_t access_now(void)
{
	static int64_t offset = INT64_MIN;
	struct timespec now;

	if (offset == INT64_MIN)
		offset = timens_offset();
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec - offset;
}
