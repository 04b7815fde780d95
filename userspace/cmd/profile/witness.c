// SPDX-License-Identifier: GPL-2.0
#include "cmd/profile/command.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

/* timeout(1) signals its child, and a moment later the group. */
#define GRACE (50 * NS_PER_MS)

static void answer(const struct helper_request *request, int socket)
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

/* Not "profile": a signal from pkill would pass for one sent to the group. */
const struct helper_type signal_witness = {
	.name = "sprof-signals",
	.serve = answer,
	.confinement = CONFINE_OFFLINE,
	.in_process_group = true,
};

bool witness_had(const struct helper *witness, int number)
{
	bool had = false;

	/* The group may have been stopped, and only a part of it continued. */
	kill(witness->pid, SIGCONT);
	return send(witness->channel, &number, sizeof(number), MSG_NOSIGNAL) >
		       0 &&
	       read(witness->channel, &had, sizeof(had)) > 0 && had;
}
