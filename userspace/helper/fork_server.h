/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The process that helpers are forked from. It is this same program, executed afresh, so
 * it has never seen a sample. Every signal is blocked in it and in its helpers.
 */
#ifndef HELPER_FORK_SERVER_H
#define HELPER_FORK_SERVER_H

#include "base/units.h"
#include "helper/confine.h"
#include "helper/packet.h"
#include "helper/quota.h"

/* All that a helper knows of its caller. */
struct helper_request {
	const void *data; /* aligned for any structure, and followed by a NUL */
	size_t size;
	struct packet_fds fds; /* they stay the caller's too */
	uid_t user; /* whose quota it uses */
	int mount;
};

/* A constant with static storage, since the fork server is told only where it is. */
struct helper_type {
	const char *name; /* as ps shows it */

	/* One of the two is set. A call has one result; see helper_finish(). */
	GBytes *(*call)(const struct helper_request *request, GError **error);
	void (*serve)(const struct helper_request *request, int socket);

	enum confinement confinement;
	bool outlives_caller;
	bool in_process_group; /* else it has a session of its own */
	int max, max_per_user; /* at one time; 0 is no limit */
};

/* The exit status of a call says what its result file holds. */
enum {
	HELPER_LEFT_RESULT,
	HELPER_LEFT_PROBLEM,
	HELPER_LEFT_NOTHING
};

/* Call first in main(). In the fork server, it does not return. */
void fork_server_main(void);

/*
 * Starts it ahead of the first helper, and before the environment changes. With
 * @detached it leaves the terminal's session, and can have no helper in_process_group.
 */
void fork_server_start(bool detached);
void fork_server_stop(void);

/* Until this returns, the server may still be named "exe". False if there is none. */
bool fork_server_await(void);

/* For helper_start(). Returns the new process, which has @channel, or -1. */
pid_t fork_server_spawn(const struct helper_type *type,
			const struct helper_request *request, int channel,
			GError **error);

#endif
