// SPDX-License-Identifier: GPL-2.0
/*
 * HotSpot serves requests on the socket /tmp/.java_pidPID, from its own user. It opens that
 * socket when it gets SIGQUIT and finds the file /tmp/.attach_pidPID. Without that file,
 * or once it listens, the signal makes it print a thread dump.
 */
#include "record/jit/jvm_attach.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include "record/jit/jvm_check.h"

#define RETRY_MS 5
#define MAX_STATUS 16384

/* The protocol's version, a command, and its three arguments. */
static const char perfmap_request[] = "1\0jcmd\0Compiler.perfmap\0\0";

struct jvm {
	const struct jit_job *job;
	struct jit_target target;
	FILE *maps; /* NULL until the process is known to be a JVM */
	int status;
	struct sockaddr_un socket;
	char trigger[32];
	char map[32];
	bool owns_map; /* there was none before the first request */
	bool signalled; /* and the trigger must stay until it has seen that */
	int64_t deadline; /* of the present request, in microseconds */
};

static FILE *open_maps(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid);

	return fopen(path, "re");
}

static bool is_jvm(uint32_t pid)
{
	struct jvm_mappings mappings = {};
	FILE *maps = open_maps(pid);

	if (maps) {
		jvm_read_mappings(maps, &mappings);
		fclose(maps);
	}
	return mappings.hotspot;
}

static char *read_status(const struct jvm *jvm)
{
	char *text = g_malloc0(MAX_STATUS);

	if (pread(jvm->status, text, MAX_STATUS - 1, 0) < 0)
		*text = '\0';
	return text;
}

/* The second number on the line that begins with @key. */
static uint32_t effective_id(const char *status, const char *key)
{
	const char *line = strstr(status, key);
	const char *second = line ? strchr(line + strlen(key), '\t') : NULL;

	return second ? strtoul(second, NULL, 10) : NOBODY;
}

/* Becomes the JVM's user, with the JVM's /tmp as both root and working directory. */
static bool enter(struct jvm *jvm, GError **error)
{
	const struct jit_job *job = jvm->job;
	struct jit_target *target = &jvm->target;
	g_autofree char *path = g_strdup_printf("/proc/%u/status", job->pid);
	g_autofree char *status = NULL;
	uid_t user;

	if (!jit_target_find(target, job->pid, job->born, job->user, NULL))
		return fail(error, "its /tmp is out of reach");
	jvm->maps = open_maps(job->pid);
	jvm->status = open(path, O_RDONLY);
	status = read_status(jvm);
	/* If it still lives, those two are not of another process with its PID. */
	if (!jvm->maps || jit_target_has_ended(target))
		return fail(error, "it has ended");
	close(target->own_fds);
	close(target->mapped_dump);
	if (fchdir(target->directory) || (chroot(".") && errno != EPERM))
		return fail_errno(error, "cannot change to its /tmp");
	user = effective_id(status, "\nUid:\t");
	if (!confine(user, effective_id(status, "\nGid:\t"), user, error))
		return false;

	jvm->socket.sun_family = AF_UNIX;
	g_snprintf(jvm->socket.sun_path, sizeof(jvm->socket.sun_path),
		   ".java_pid%u", target->inner_pid);
	g_snprintf(jvm->trigger, sizeof(jvm->trigger), ".attach_pid%u",
		   target->inner_pid);
	g_snprintf(jvm->map, sizeof(jvm->map), "perf-%u.map",
		   target->inner_pid);
	jvm->owns_map = access(jvm->map, F_OK);
	return geteuid() == user ||
	       fail(error, "it is another user's; record as root");
}

static void remove_file(const char *name)
{
	unlinkat(AT_FDCWD, name, 0);
}

static int time_left_ms(const struct jvm *jvm)
{
	return MAX(jvm->deadline - g_get_monotonic_time(), 0) / 1000;
}

static bool fail_for_time(GError **error)
{
	return fail(error, "it did not answer within %d s", JVM_TIMEOUT_S);
}

/* -1 unless it is the JVM itself that listens. */
static int connect_to(const struct jvm *jvm)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	if (fd < 0)
		return -1;
	if (!connect(fd, (const void *)&jvm->socket, sizeof(jvm->socket)) &&
	    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	    peer.pid == (pid_t)jvm->target.pid)
		return fd;
	close(fd);
	return -1;
}

/* Whoever creates the trigger sends the signal, so two recorders send only one. */
static bool signal_once(struct jvm *jvm, const char *status, GError **error)
{
	struct jvm_mappings mappings;
	struct stat trigger;
	bool owned;
	int fd;

	jvm_read_mappings(jvm->maps, &mappings);
	if (!jvm_may_signal(&mappings, status, error))
		return false;
	fd = open(jvm->trigger, O_WRONLY | O_CREAT | O_EXCL, 0600);
	if (fd < 0)
		return errno == EEXIST ||
		       fail_errno(error, "cannot create /tmp/%s", jvm->trigger);
	owned = !fstat(fd, &trigger) && trigger.st_uid == geteuid();
	close(fd);
	jvm->signalled = owned && access(jvm->socket.sun_path, F_OK) &&
			 !syscall(SYS_pidfd_send_signal, jvm->target.pidfd,
				  SIGQUIT, NULL, 0);
	if (!jvm->signalled)
		remove_file(jvm->trigger);
	return true;
}

static int attach(struct jvm *jvm, GError **error)
{
	struct pollfd ended = { .fd = jvm->target.pidfd, .events = POLLIN };
	g_autofree char *status = read_status(jvm);
	int fd;

	if (strstr(status, "\nState:\tT") || strstr(status, "\nState:\tt")) {
		fail(error, "it is stopped");
		return -1;
	}
	fd = connect_to(jvm);
	if (fd < 0 && !jvm->signalled && !signal_once(jvm, status, error))
		return -1;
	while (fd < 0 && time_left_ms(jvm) && !poll(&ended, 1, RETRY_MS))
		fd = connect_to(jvm);
	if (jvm->signalled && (fd >= 0 || ended.revents)) {
		remove_file(jvm->trigger);
		jvm->signalled = false;
	}
	if (fd < 0 && ended.revents)
		fail(error, "it has ended");
	else if (fd < 0 && jvm->signalled)
		fail_for_time(error);
	else if (fd < 0)
		fail(error, "it does not listen; remove any old /tmp/%s and %s",
		     jvm->trigger, jvm->socket.sun_path);
	return fd;
}

/* The JVM would write through a link, or into a file that another user has planted. */
static bool reserve_map(const struct jvm *jvm, GError **error)
{
	int fd = open(jvm->map, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK,
		      0600);
	struct stat status;
	bool safe = fd >= 0 && !fstat(fd, &status) && S_ISREG(status.st_mode) &&
		    status.st_nlink == 1 && status.st_uid == geteuid();

	if (fd >= 0)
		close(fd);
	return safe ||
	       fail(error, "/tmp/%s cannot be a plain file of its user's",
		    jvm->map);
}

/* The answer is a status on a line of its own, which is sent once the map is whole. */
static bool exchange(const struct jvm *jvm, int fd, GError **error)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	char answer[256] = "";
	size_t length = 0;
	ssize_t size = send(fd, perfmap_request, sizeof(perfmap_request),
			    MSG_NOSIGNAL);

	while (size > 0 && length < sizeof(answer) - 1) {
		if (poll(&ready, 1, time_left_ms(jvm)) <= 0)
			return fail_for_time(error);
		size = read(fd, answer + length, sizeof(answer) - 1 - length);
		length += MAX(size, 0);
	}
	if (!length)
		return fail(error, "it hung up");
	return g_str_has_prefix(answer, "0\n") ||
	       fail(error, "it answered: %s",
		    g_strstrip(answer + strcspn(answer, "\n")));
}

static bool write_map(struct jvm *jvm, GError **error)
{
	bool ok;
	int fd;

	jvm->deadline = g_get_monotonic_time() +
			(int64_t)JVM_TIMEOUT_S * G_USEC_PER_SEC;
	fd = attach(jvm, error);
	if (fd < 0)
		return false;
	ok = reserve_map(jvm, error) && exchange(jvm, fd, error);
	close(fd);
	return ok;
}

/* After a failed request, the map may be the one that the JVM wrote as it ended. */
static void remove_map(const struct jvm *jvm, bool only_if_empty)
{
	struct stat status;

	if (jvm->owns_map && !lstat(jvm->map, &status) &&
	    !(only_if_empty && status.st_size))
		remove_file(jvm->map);
}

static void run(const struct helper_request *request, int socket)
{
	struct jvm jvm = { .job = request->data };
	g_autoptr(GError) lasting = NULL;
	bool found = false;
	char wanted;

	while (recv(socket, &wanted, 1, 0) > 0) {
		struct jvm_reply reply = { .result = JVM_DONE };
		g_autoptr(GError) error = NULL;

		if (!found && is_jvm(jvm.job->pid)) {
			found = true;
			enter(&jvm, &lasting);
		}
		if (!found)
			reply.result = JVM_NONE;
		else if (lasting)
			error = g_error_copy(lasting);
		else if (wanted == JVM_REMOVE_MAP || !write_map(&jvm, &error))
			remove_map(&jvm, error);
		if (error) {
			reply.result = JVM_FAILED;
			g_strlcpy(reply.problem, error->message,
				  sizeof(reply.problem));
		}
		send(socket, &reply, sizeof(reply), MSG_NOSIGNAL);
	}
}

static const struct helper_type jvm_attach = {
	.name = "profile-attach",
	.serve = run,
	.confinement = CONFINE_CLIENT,
	.max = JIT_MAX_READERS,
	.max_per_user = JIT_MAX_READERS / 2,
};

struct helper *jvm_attach_start(const struct jit_job *job, GError **error)
{
	struct helper_request request = { .data = job,
					  .size = sizeof(*job),
					  .user = jit_job_user(job) };

	return helper_start(&jvm_attach, &request, error);
}
