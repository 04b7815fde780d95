// SPDX-License-Identifier: GPL-2.0
#include "helper/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"

#define MAX_READER_FDS 64
#define MAX_FILTER 256 /* instructions */

/* The sanitizer's shadow memory counts as heap. */
#ifdef __SANITIZE_ADDRESS__
#define MAX_HEAP RLIM_INFINITY
#else
#define MAX_HEAP (2 * GIB)
#endif

#define INTRUDING                                     \
	"socketpair bind execve execveat ptrace bpf " \
	"process_vm_readv process_vm_writev io_uring_setup"
#define ESCAPING "socket connect " INTRUDING
#define OPENING "open openat openat2 creat open_by_handle_at"
#define COMPUTING                                                      \
	"read pread64 write lseek close fstat newfstatat statx brk "   \
	"mmap mremap munmap mprotect madvise futex sysinfo getrandom " \
	"clock_gettime gettimeofday restart_syscall exit exit_group "  \
	"sigaltstack" /* AddressSanitizer asks, before _exit() */
/* Not openat2(): its flags are in memory, where a filter cannot see them. */
#define READING                                                       \
	"getdents64 readlink readlinkat access faccessat faccessat2 " \
	"getcwd dup getuid geteuid poll ppoll sendto recvfrom"
#define CALLING "openat unlinkat connect getsockopt"

/*
 * A call that no list names fails, but does not kill: another C library may try it, and
 * do without.
 */
static const struct {
	uint32_t otherwise;
	const char *allowed, *fatal;
} policies[] = {
	[CONFINE_PARSER] = { SCMP_ACT_ERRNO(EPERM), COMPUTING,
			     ESCAPING " " OPENING },
	[CONFINE_READER] = { SCMP_ACT_ERRNO(EPERM), COMPUTING " " READING,
			     ESCAPING },
	[CONFINE_CLIENT] = { SCMP_ACT_ERRNO(EPERM),
			     COMPUTING " " READING " " CALLING, INTRUDING },
	[CONFINE_OFFLINE] = { SCMP_ACT_ALLOW, "", ESCAPING },
};

static struct {
	struct sock_filter code[MAX_FILTER];
	unsigned short length; /* 0 until it is compiled */
} filters[G_N_ELEMENTS(policies)];

static struct {
	enum confinement confinement;
	pid_t caller;
	bool privileged;
} self;

/* Like libseccomp's own functions, these two return 0 or -errno. */
static int add_calls(scmp_filter_ctx filter, uint32_t action, const char *list)
{
	g_auto(GStrv) names = g_strsplit(list, " ", -1);
	int result = 0;

	for (char **name = names; *name && !result; name++)
		result = seccomp_rule_add(
			filter, action, seccomp_syscall_resolve_name(*name), 0);
	return result;
}

static int add_rules(scmp_filter_ctx filter, enum confinement confinement)
{
	const int writing = O_ACCMODE | O_CREAT | O_TRUNC;
	int result =
		add_calls(filter, SCMP_ACT_KILL_PROCESS, policies[confinement].fatal) ?:
			add_calls(filter, SCMP_ACT_ALLOW,
				  policies[confinement].allowed);

	/* Later commands of fcntl() take locks and send signals. */
	if (!result && confinement != CONFINE_OFFLINE)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
					  SCMP_SYS(fcntl), 1,
					  SCMP_A1(SCMP_CMP_LE, F_GETFL, 0));
	if (!result && confinement == CONFINE_READER)
		result = seccomp_rule_add(
			filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
			SCMP_A2(SCMP_CMP_MASKED_EQ, writing, O_RDONLY));
	if (!result && confinement == CONFINE_CLIENT)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
					  SCMP_SYS(socket), 1,
					  SCMP_A0(SCMP_CMP_EQ, AF_UNIX, 0));
	if (!result && confinement == CONFINE_CLIENT)
		result = seccomp_rule_add(filter, SCMP_ACT_ALLOW,
					  SCMP_SYS(pidfd_send_signal), 1,
					  SCMP_A1(SCMP_CMP_EQ, SIGQUIT, 0));
	return result;
}

static int compile(enum confinement confinement, int fd)
{
	scmp_filter_ctx filter = seccomp_init(policies[confinement].otherwise);
	/* The kernel runs a new filter for every call number, and a tree is quicker than a list. */
	int result = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2) ?:
			     add_rules(filter, confinement)		   ?:
			     seccomp_export_bpf(filter, fd);
	struct sock_filter *code = filters[confinement].code;
	ssize_t size = pread(fd, code, MAX_FILTER * sizeof(*code), 0);

	seccomp_release(filter);
	if (!result && size > 0)
		filters[confinement].length = size / sizeof(*code);
	return result;
}

bool confine_prepare(enum confinement confinement)
{
	int fd, result;

	if (confinement == CONFINE_NONE || filters[confinement].length)
		return true;
	/* Error messages use iconv, whose first use opens a list of modules. */
	g_iconv_close(g_iconv_open("UTF-8", "ASCII"));
	fd = memfd_create("filter", 0);
	if (fd < 0)
		return false;
	result = compile(confinement, fd);
	close(fd);
	errno = -result;
	return !result;
}

static bool load_filter(void)
{
	struct sock_fprog program = { filters[self.confinement].length,
				      filters[self.confinement].code };

	return !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	       !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
}

static bool die_with_caller(void)
{
	return !self.caller ||
	       (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == self.caller);
}

void confine_make_expendable(void)
{
	int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return;
	(void)!write(fd, "1000", strlen("1000"));
	close(fd);
}

bool confine_begin(enum confinement confinement, pid_t caller)
{
	self.confinement = confinement;
	self.caller = caller;
	self.privileged = !geteuid();
	if (confinement < CONFINE_OFFLINE)
		confine_make_expendable();
	return die_with_caller() &&
	       (confinement != CONFINE_OFFLINE || load_filter());
}

bool confine_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	getrlimit(resource, &limit);
	value = MIN(value, limit.rlim_max);
	return !setrlimit(resource, &(struct rlimit){ value, value });
}

bool confine_pose_as(uid_t uid, gid_t gid)
{
	return !prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP) &&
	       !setresgid(gid, gid, gid) && !setresuid(uid, uid, uid);
}

/*
 * The root of a container may be its only user, or lack the capabilities to become another.
 * It then stays root in name, if that lets it read no more than the author of its input can.
 */
static bool may_keep_user(uid_t file_uid)
{
	return (errno == EPERM || errno == EINVAL) &&
	       (self.confinement == CONFINE_PARSER || file_uid == geteuid());
}

static bool drop_privileges(uid_t uid, gid_t gid, uid_t file_uid)
{
	struct __user_cap_header_struct head = { _LINUX_CAPABILITY_VERSION_3,
						 0 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	if (!setgroups(0, NULL) && confine_pose_as(uid, gid))
		setfsuid(file_uid);
	else if (!may_keep_user(file_uid))
		return false;
	return !syscall(SYS_capset, &head, none);
}

bool confine(uid_t uid, gid_t gid, uid_t file_uid, GError **error)
{
	rlim_t fds = self.confinement == CONFINE_PARSER ? 0 : MAX_READER_FDS;

	if (self.privileged && !drop_privileges(uid, gid, file_uid))
		return fail_errno(error, "cannot drop privileges");
	/* A change of user cancels the signal on the caller's death. */
	return (die_with_caller() && !prctl(PR_SET_DUMPABLE, 0) &&
		confine_limit(RLIMIT_CORE, 0) &&
		confine_limit(RLIMIT_NPROC, 0) &&
		confine_limit(RLIMIT_NOFILE, fds) &&
		confine_limit(RLIMIT_DATA, MAX_HEAP) && load_filter()) ||
	       fail_errno(error, "cannot sandbox a helper process");
}
