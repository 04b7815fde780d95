/* SPDX-License-Identifier: GPL-2.0 */
/* The one kind of message between processes: bytes and descriptors, on a Unix socket. */
#ifndef HELPER_PACKET_H
#define HELPER_PACKET_H

#include <stdbool.h>
#include <sys/types.h>

#define PACKET_MAX_BYTES 65536
#define PACKET_MAX_FDS 128

struct packet_fds {
	size_t count;
	int fds[PACKET_MAX_FDS];
};

/* Never waits. @size is not 0. @fds may be NULL, and stay the caller's. */
bool packet_send(int socket, const void *data, size_t size,
		 const struct packet_fds *fds);

/*
 * Returns the size, or 0 if the peer has gone or the packet is incomplete. Without
 * @fds, descriptors are dropped.
 */
size_t packet_receive(int socket, void *data, size_t room,
		      struct packet_fds *fds);

void packet_close_fds(struct packet_fds *fds);

#endif
