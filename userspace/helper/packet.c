// SPDX-License-Identifier: GPL-2.0
#include "helper/packet.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
	struct cmsghdr head;
	char room[CMSG_SPACE(PACKET_MAX_FDS * sizeof(int))];
};

bool packet_send(int socket, const void *data, size_t size,
		 const struct packet_fds *fds)
{
	struct iovec bytes = { (void *)data, size };
	struct msghdr packet = { .msg_iov = &bytes, .msg_iovlen = 1 };
	size_t length = fds ? fds->count * sizeof(int) : 0;
	union rights rights = { .room = {} };

	if (length) {
		rights.head.cmsg_len = CMSG_LEN(length);
		rights.head.cmsg_level = SOL_SOCKET;
		rights.head.cmsg_type = SCM_RIGHTS;
		memcpy(rights.room + CMSG_LEN(0), fds->fds, length);
		packet.msg_control = &rights;
		packet.msg_controllen = CMSG_SPACE(length);
	}
	return sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

size_t packet_receive(int socket, void *data, size_t room,
		      struct packet_fds *fds)
{
	struct iovec bytes = { data, room };
	union rights rights = { .room = {} };
	struct msghdr packet = { .msg_iov = &bytes,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = fds ? sizeof(rights) : 0 };
	ssize_t size =
		TEMP_FAILURE_RETRY(recvmsg(socket, &packet, MSG_CMSG_CLOEXEC));

	if (fds && rights.head.cmsg_type == SCM_RIGHTS) {
		fds->count = (rights.head.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fds, rights.room + CMSG_LEN(0),
		       fds->count * sizeof(int));
	}
	if (size < 0 || packet.msg_flags & (MSG_TRUNC | (fds ? MSG_CTRUNC : 0)))
		return 0;
	return size;
}

void packet_close_fds(struct packet_fds *fds)
{
	while (fds->count)
		close(fds->fds[--fds->count]);
}
