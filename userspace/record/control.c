// SPDX-License-Identifier: GPL-2.0
#include "record/control.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/registry.h"

#define MAX_PACKET 65536

struct client {
	int fd; /* -1: a free place */
	bool waiting; /* for the result */
};

struct control {
	const char *name;
	control_answer_fn *answer;
	void *context;
	int listener;
	struct client clients[CONTROL_MAX_CLIENTS];
};

static bool send_json(int fd, const json_t *message)
{
	char *text = json_dumps(message, JSON_COMPACT);
	bool sent = text && send(fd, text, strlen(text), MSG_NOSIGNAL) > 0;

	free(text);
	return sent;
}

static json_t *receive_json(int fd)
{
	g_autofree char *packet = g_malloc(MAX_PACKET);
	ssize_t size = recv(fd, packet, MAX_PACKET, 0);

	return size > 0 ? json_loadb(packet, size, 0, NULL) : NULL;
}

static void hang_up(struct client *client)
{
	close(client->fd);
	*client = (struct client){ .fd = -1 };
}

static void serve(struct control *control, struct client *client)
{
	json_auto_t *message = receive_json(client->fd);
	const char *request =
		json_string_value(json_object_get(message, "request"));
	json_auto_t *answer = NULL;

	if (request && !client->waiting) {
		answer = control->answer(control->context, request, message);
		client->waiting = !answer;
		if (client->waiting)
			return;
		send_json(client->fd, answer);
	}
	hang_up(client);
}

void control_prepare(const struct control *control,
		     struct pollfd fds[CONTROL_FDS])
{
	fds[CONTROL_MAX_CLIENTS] =
		(struct pollfd){ .fd = -1, .events = POLLIN };
	for (int i = 0; i < CONTROL_MAX_CLIENTS; i++) {
		fds[i] = (struct pollfd){ .fd = control->clients[i].fd,
					  .events = POLLIN };
		if (fds[i].fd < 0)
			fds[CONTROL_MAX_CLIENTS].fd = control->listener;
	}
}

void control_dispatch(struct control *control,
		      const struct pollfd fds[CONTROL_FDS])
{
	bool calling = fds[CONTROL_MAX_CLIENTS].revents;

	for (int i = 0; i < CONTROL_MAX_CLIENTS; i++) {
		struct client *client = &control->clients[i];

		if (fds[i].revents) {
			serve(control, client);
		} else if (calling && client->fd < 0) {
			client->fd = accept4(control->listener, NULL, NULL,
					     SOCK_NONBLOCK | SOCK_CLOEXEC);
			calling = false;
		}
	}
}

struct control *control_create(const char *name, control_answer_fn *answer,
			       void *context, GError **error)
{
	int listener = registry_claim(name, error);
	struct control *control;

	if (listener < 0)
		return NULL;
	control = g_new(struct control, 1);
	*control = (struct control){ .name = name,
				     .answer = answer,
				     .context = context,
				     .listener = listener };
	for (int i = 0; i < CONTROL_MAX_CLIENTS; i++)
		control->clients[i].fd = -1;
	return control;
}

void control_destroy(struct control *control, const json_t *result, bool leave)
{
	for (int i = 0; i < CONTROL_MAX_CLIENTS; i++)
		leave &= !control->clients[i].waiting;
	if (result && leave)
		registry_save_result(control->name, result);

	/* First, so that whoever has the answer can use the name again. */
	registry_release(control->name, control->listener);
	for (int i = 0; i < CONTROL_MAX_CLIENTS; i++) {
		struct client *client = &control->clients[i];

		if (client->fd < 0)
			continue;
		if (result && client->waiting)
			send_json(client->fd, result);
		hang_up(client);
	}
	g_free(control);
}

static json_t *await_answer(int fd, const char *name, int seconds,
			    GError **error)
{
	struct pollfd ready = { .fd = fd, .events = POLLIN };
	socklen_t size = sizeof(struct ucred);
	struct ucred peer = {};
	json_t *answer;

	if (poll(&ready, 1, seconds * 1000) <= 0) {
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size);
		fail(error,
		     "recording '%s' does not answer; see whether process %d is stopped, or stuck writing its file",
		     name, peer.pid);
		return NULL;
	}
	answer = receive_json(fd);
	if (!answer)
		g_set_error(error, SPROF_ERROR, ENOENT,
			    "recording '%s' has ended", name);
	return answer;
}

json_t *control_ask(const char *name, const char *request, json_t *arguments,
		    int seconds, GError **error)
{
	json_auto_t *message = json_pack("{ss}", "request", request);
	int fd = registry_connect(name, error);
	json_auto_t *answer = NULL;
	const char *refusal;

	if (fd < 0)
		return NULL;
	if (arguments)
		json_object_update_missing(message, arguments);
	/* If this fails the recorder has just gone, which the wait finds out. */
	send_json(fd, message);
	answer = await_answer(fd, name, seconds, error);
	close(fd);
	refusal = json_string_value(json_object_get(answer, "refused"));
	if (!refusal)
		return json_incref(answer);
	fail(error, "recording '%s' refused: %s", name, refusal);
	return NULL;
}
