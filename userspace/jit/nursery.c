// SPDX-License-Identifier: GPL-2.0
#include "jit/nursery.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* With those that the recorder has given up, but that are stuck. */
#define MAX_CHILDREN 2048
#define REAP_INTERVAL_MS 1000
#define ORDER_COST 1024 /* bytes of a socket's buffer */

/* A job, and the socket for its watcher. */
struct order {
	struct jit_job job;
	struct iovec data;
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
};

static struct cmsghdr *order_init(struct order *order)
{
	*order = (struct order){
		.data = { &order->job, sizeof(order->job) },
		.message = { .msg_iov = &order->data,
			     .msg_iovlen = 1,
			     .msg_control = order->control,
			     .msg_controllen = sizeof(order->control) },
	};
	return (struct cmsghdr *)order->control;
}

static _Noreturn void become_watcher(int socket, const struct jit_job *job)
{
	/* Whatever a library prints must reach no file. */
	dup2(socket, 0);
	close(socket);
	for (int fd = 1; fd <= STDERR_FILENO; fd++)
		open("/", O_PATH);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	jit_watch(0, job);
	_exit(0);
}

static void await_order(unsigned int *children)
{
	struct pollfd orders = { .fd = 0, .events = POLLIN };
	int ready;

	do {
		ready = poll(&orders, 1, *children ? REAP_INTERVAL_MS : -1);
		while (waitpid(-1, NULL, WNOHANG) > 0)
			--*children;
	} while (ready <= 0);
}

static _Noreturn void run(int socket)
{
	unsigned int children = 0;

	dup2(socket, 0);
	close_range(1, ~0U, 0);
	prctl(PR_SET_NAME, "profile-jit");
	for (;;) {
		struct order order;
		struct cmsghdr *head = order_init(&order);
		pid_t pid;
		int fd;

		await_order(&children);
		if (recvmsg(0, &order.message, 0) <= 0)
			_exit(0);
		if (!order.message.msg_controllen)
			continue;
		memcpy(&fd, CMSG_DATA(head), sizeof(fd));
		pid = children < MAX_CHILDREN ? fork() : -1;
		if (!pid)
			become_watcher(fd, &order.job);
		children += pid > 0;
		close(fd);
	}
}

static bool make_pair(int ends[2])
{
	return !socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) &&
	       !fcntl(ends[0], F_SETFL, O_NONBLOCK);
}

static bool open_nursery(struct jit_nursery *nursery)
{
	int ends[2];
	pid_t pid;

	if (!make_pair(ends))
		return false;
	/* Orders come in bursts, as a recording of a whole machine begins. */
	setsockopt(ends[0], SOL_SOCKET, SO_SNDBUFFORCE,
		   &(int){ MAX_CHILDREN * ORDER_COST }, sizeof(int));
	pid = fork();
	if (!pid)
		run(ends[1]);
	close(ends[1]);
	if (pid < 0)
		close(ends[0]);
	else
		*nursery = (struct jit_nursery){ pid, ends[0] };
	return pid > 0;
}

int jit_nursery_start(struct jit_nursery *nursery, const struct jit_job *job,
		      GError **error)
{
	struct order order;
	struct cmsghdr *head = order_init(&order);
	int ends[2];

	if ((!nursery->pid && !open_nursery(nursery)) || !make_pair(ends)) {
		fail_errno(error, "cannot start a process to read them");
		return -1;
	}
	order.job = *job;
	head->cmsg_level = SOL_SOCKET;
	head->cmsg_type = SCM_RIGHTS;
	head->cmsg_len = CMSG_LEN(sizeof(int));
	memcpy(CMSG_DATA(head), &ends[1], sizeof(int));
	if (sendmsg(nursery->socket, &order.message, MSG_NOSIGNAL) < 0) {
		fail_errno(error, "cannot ask for a process to read them");
		close(ends[0]);
		ends[0] = -1;
	}
	close(ends[1]);
	return ends[0];
}

void jit_nursery_stop(struct jit_nursery *nursery)
{
	if (!nursery->pid)
		return;
	close(nursery->socket);
	kill(nursery->pid, SIGKILL);
	waitpid(nursery->pid, NULL, 0);
}
