// SPDX-License-Identifier: GPL-2.0
#include "helper/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Not "profile": a signal from pkill would pass for one sent to the process group. */
#define SERVER_NAME "sprof-helper"

#define MAX_RESULT (256 * MIB)
#define ANSWER_TIMEOUT_MS 60000

/* Its descriptors are the request's, and then the channel. The answer is a PID or -errno. */
struct order {
	intptr_t type; /* from &anchor, as the two processes differ in base address */
	char data[PACKET_MAX_BYTES] __attribute__((aligned(8)));
};

static const char anchor;

static struct {
	bool reachable; /* executing this program leads to fork_server_main() */
	pid_t pid; /* 0 unless it runs */
	bool ready; /* its greeting, which is its PID, has been read */
	int socket;
} server;

static int call(const struct helper_type *type,
		const struct helper_request *request, int result)
{
	GError *error = NULL;
	const void *data;
	GBytes *bytes;
	size_t size;

	confine_limit(RLIMIT_FSIZE, MAX_RESULT);
	bytes = type->call(request, &error);
	data = bytes ? g_bytes_get_data(bytes, &size) : error->message;
	if (!bytes)
		size = strlen(data);
	if (write(result, data, size) != (ssize_t)size)
		return HELPER_LEFT_NOTHING;
	return bytes ? HELPER_LEFT_RESULT : HELPER_LEFT_PROBLEM;
}

static int run_helper(const struct helper_type *type,
		      struct helper_request *request, pid_t caller)
{
	int channel = request->fds.fds[--request->fds.count];

	/* The server's socket makes way for /dev/null. */
	dup2(STDOUT_FILENO, STDIN_FILENO);
	prctl(PR_SET_NAME, type->name);
	if (!type->in_process_group)
		setsid();
	if (!confine_begin(type->confinement,
			   type->outlives_caller ? 0 : caller))
		return HELPER_LEFT_NOTHING;
	if (type->call)
		return call(type, request, channel);
	type->serve(request, channel);
	return EXIT_SUCCESS;
}

/* With CLONE_PARENT, the caller can wait for the helper, and its PID stays valid. */
static pid_t fork_helper(const struct order *order,
			 struct helper_request *request)
{
	const struct helper_type *type =
		(const void *)((intptr_t)&anchor + order->type);
	pid_t caller = getppid(), pid;

	if (!confine_prepare(type->confinement))
		return -errno;
	pid = syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0);
	if (!pid)
		_exit(run_helper(type, request, caller));
	return pid < 0 ? -errno : pid;
}

/* GLib would open the time zone's file to date its message, and then dump core. */
static void on_glib_message(const char *domain, GLogLevelFlags level,
			    const char *text, void *unused)
{
	if (level & G_LOG_LEVEL_ERROR)
		_exit(HELPER_LEFT_NOTHING);
}

static bool take_order(int socket)
{
	static struct order order;
	struct helper_request request = { .data = order.data };
	size_t size =
		packet_receive(socket, &order, sizeof(order) - 1, &request.fds);
	pid_t pid;

	if (!size)
		return false;
	request.size = size - offsetof(struct order, data);
	pid = fork_helper(&order, &request);
	/* The caller keeps its own until the answer, so these are never the last. */
	packet_close_fds(&request.fds);
	memset(&order, 0, size);
	return packet_send(socket, &pid, sizeof(pid), NULL);
}

void fork_server_main(void)
{
	pid_t own = getpid();

	server.reachable = true;
	if (strcmp(program_invocation_name, SERVER_NAME))
		return;
	prctl(PR_SET_NAME, SERVER_NAME);
	g_log_set_default_handler(on_glib_message, NULL);
	packet_send(STDIN_FILENO, &own, sizeof(own), NULL);
	while (take_order(STDIN_FILENO))
		;
	_exit(EXIT_SUCCESS);
}

static void before_exec(void *detached)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	if (detached)
		setsid();
}

/* A minimal container has no /dev/null, and a pipe that has ended is as mute. */
static int open_nothing(void)
{
	int fd = open("/dev/null", O_RDWR | O_CLOEXEC), ends[2];

	if (fd >= 0 || pipe2(ends, O_CLOEXEC))
		return fd;
	close(ends[1]);
	return ends[0];
}

static bool start(bool detached, GError **error)
{
	static const char *const argv[] = { "/proc/self/exe", SERVER_NAME,
					    NULL };
	int ends[2], nothing;

	g_assert(server.reachable);
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return fail_errno(error, "cannot make a socket");
	server.socket = ends[0];
	nothing = open_nothing();
	if (!g_spawn_async_with_fds(
		    "/", (char **)argv, NULL,
		    G_SPAWN_FILE_AND_ARGV_ZERO | G_SPAWN_DO_NOT_REAP_CHILD,
		    before_exec, GINT_TO_POINTER(detached), &server.pid,
		    ends[1], nothing, nothing, error))
		close(ends[0]);
	close(nothing);
	close(ends[1]);
	return server.pid;
}

/* The first helper tries again after a failure, and has somebody to tell. */
void fork_server_start(bool detached)
{
	if (!server.pid)
		start(detached, NULL);
}

void fork_server_stop(void)
{
	if (!server.pid)
		return;
	close(server.socket);
	kill(server.pid, SIGKILL);
	waitpid(server.pid, NULL, 0);
	server.pid = 0;
	server.ready = false;
}

static bool receive(pid_t *answer)
{
	struct pollfd ready = { .fd = server.socket, .events = POLLIN };

	/* Its process group may have been stopped, and only the caller continued. */
	kill(server.pid, SIGCONT);
	return TEMP_FAILURE_RETRY(poll(&ready, 1, ANSWER_TIMEOUT_MS)) > 0 &&
	       packet_receive(server.socket, answer, sizeof(*answer), NULL);
}

bool fork_server_await(void)
{
	pid_t greeting;

	if (server.pid && !server.ready)
		server.ready = receive(&greeting);
	if (!server.ready)
		fork_server_stop();
	return server.ready;
}

static bool exchange(const struct order *order, size_t size,
		     const struct packet_fds *fds, pid_t *answer)
{
	if (fork_server_await() &&
	    packet_send(server.socket, order, size, fds) && receive(answer))
		return true;
	fork_server_stop();
	return false;
}

pid_t fork_server_spawn(const struct helper_type *type,
			const struct helper_request *request, int channel,
			GError **error)
{
	size_t size = offsetof(struct order, data) + request->size;
	g_autofree struct order *order = g_new(struct order, 1);
	struct packet_fds fds = request->fds;
	pid_t pid = -ECHILD;

	if (request->size >= sizeof(order->data)) {
		fail(error, "a name or path is too long");
		return -1;
	}
	order->type = (intptr_t)type - (intptr_t)&anchor;
	if (request->size)
		memcpy(order->data, request->data, request->size);
	fds.fds[fds.count++] = channel;
	/* A server that has been killed is replaced. */
	if (!exchange(order, size, &fds, &pid)) {
		if (!start(!type->in_process_group, error))
			return -1;
		exchange(order, size, &fds, &pid);
	}
	if (pid > 0)
		return pid;
	errno = -pid;
	fail_errno(error, "cannot start a helper process");
	return -1;
}
