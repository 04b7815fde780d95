// SPDX-License-Identifier: GPL-2.0
#include "record/packet.h"

#include <sys/socket.h>
#include <unistd.h>

#define MAX_BYTES 65536

union rights {
	struct cmsghdr head;
	char room[CMSG_SPACE(PACKET_MAX_FDS * sizeof(int))];
};

bool packet_send(int socket, const json_t *message,
		 const struct packet_fds *fds)
{
	g_autofree char *text = json_dumps(message, JSON_COMPACT);
	struct iovec bytes = { text, text ? strlen(text) : 0 };
	struct msghdr packet = { .msg_iov = &bytes, .msg_iovlen = 1 };
	size_t size = fds ? fds->count * sizeof(int) : 0;
	union rights rights = { .room = {} };

	if (size) {
		rights.head.cmsg_len = CMSG_LEN(size);
		rights.head.cmsg_level = SOL_SOCKET;
		rights.head.cmsg_type = SCM_RIGHTS;
		memcpy(rights.room + CMSG_LEN(0), fds->fds, size);
		packet.msg_control = &rights;
		packet.msg_controllen = CMSG_SPACE(size);
	}
	return text &&
	       sendmsg(socket, &packet, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

json_t *packet_receive(int socket, struct packet_fds *fds)
{
	g_autofree char *text = g_malloc(MAX_BYTES);
	struct iovec bytes = { text, MAX_BYTES };
	union rights rights = { .room = {} };
	struct msghdr packet = { .msg_iov = &bytes,
				 .msg_iovlen = 1,
				 .msg_control = &rights,
				 .msg_controllen = fds ? sizeof(rights) : 0 };
	ssize_t size = recvmsg(socket, &packet, MSG_CMSG_CLOEXEC);

	if (fds && rights.head.cmsg_type == SCM_RIGHTS) {
		fds->count = (rights.head.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(fds->fds, rights.room + CMSG_LEN(0),
		       fds->count * sizeof(int));
	}
	if (size <= 0 || (fds && packet.msg_flags & MSG_CTRUNC))
		return NULL;
	return json_loadb(text, size, 0, NULL);
}

void packet_close_fds(struct packet_fds *fds)
{
	while (fds->count)
		close(fds->fds[--fds->count]);
}
