/* SPDX-License-Identifier: GPL-2.0 */
/* A JSON value, and perhaps descriptors, in one packet of a Unix socket. */
#ifndef RECORD_PACKET_H
#define RECORD_PACKET_H

#include <jansson.h>

#include "base/error.h"

#define PACKET_MAX_FDS 128

struct packet_fds {
	size_t count;
	int fds[PACKET_MAX_FDS];
};

/* Never waits. @fds may be NULL, and stay the caller's. */
bool packet_send(int socket, const json_t *message,
		 const struct packet_fds *fds);

/* NULL at the end, or if it is not whole. Without @fds, descriptors are dropped. */
json_t *packet_receive(int socket, struct packet_fds *fds);

void packet_close_fds(struct packet_fds *fds);

#endif
