// SPDX-License-Identifier: GPL-2.0
#include "cmd/profile/witness.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/units.h"
#include "record/sandbox.h"

/* timeout(1) signals its child, and a moment later the group. */
#define GRACE (50 * NS_PER_MS)

/* Or "pkill profile" would reach it, and pass for a signal to the group. */
static void change_name(char **argv)
{
	prctl(PR_SET_NAME, "sprof-signals");
	for (; *argv; argv++)
		memset(*argv, 0, strlen(*argv));
}

static void answer(int socket)
{
	int number;

	while (read(socket, &number, sizeof(number)) == sizeof(number)) {
		/* Real-time signals are counted, so none stands for another. */
		struct timespec wait = { 0, number < SIGRTMIN ? GRACE : 0 };
		sigset_t set;
		bool had;

		sigemptyset(&set);
		sigaddset(&set, number);
		had = TEMP_FAILURE_RETRY(sigtimedwait(&set, NULL, &wait)) > 0;
		send(socket, &had, sizeof(had), MSG_NOSIGNAL);
	}
}

bool witness_start(struct witness *witness, char **argv)
{
	sigset_t all, before;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return false;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	*witness = (struct witness){ fork(), ends[0] };
	if (!witness->pid) {
		sandbox_close_others(&ends[1], 1);
		change_name(argv);
		answer(ends[1]);
		_exit(0);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	close(ends[1]);
	return witness->pid > 0;
}

void witness_stop(struct witness *witness)
{
	kill(witness->pid, SIGKILL);
	waitpid(witness->pid, NULL, 0);
	close(witness->socket);
}

bool witness_had(const struct witness *witness, int number)
{
	bool had = false;

	/* The group may have been stopped, and only a part of it continued. */
	kill(witness->pid, SIGCONT);
	return send(witness->socket, &number, sizeof(number), MSG_NOSIGNAL) >
		       0 &&
	       read(witness->socket, &had, sizeof(had)) > 0 && had;
}
