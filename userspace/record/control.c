// SPDX-License-Identifier: GPL-2.0
#include "record/control.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/registry.h"

struct client {
	int fd; /* -1: a free place */
	json_t *request; /* once it has come */
	bool waiting; /* for the result */
};

struct control {
	const char *name;
	control_answer_fn *answer;
	void *context;
	int listener;
	struct client clients[CONTROL_MAX_CLIENTS];
};

static void hang_up(struct client *client)
{
	close(client->fd);
	json_decref(client->request);
	*client = (struct client){ .fd = -1 };
}

static void answer_client(struct control *control, struct client *client)
{
	const char *request =
		json_string_value(json_object_get(client->request, "request"));
	struct packet_fds fds = {};
	json_auto_t *answer = NULL;

	if (request) {
		answer = control->answer(control->context, request,
					 client->request, &fds);
		client->waiting = !answer;
		if (client->waiting || answer == CONTROL_LATER)
			return;
		packet_send(client->fd, answer, &fds);
	}
	hang_up(client);
}

static void serve(struct control *control, struct client *client)
{
	if (client->request) {
		hang_up(client);
		return;
	}
	client->request = packet_receive(client->fd, NULL);
	answer_client(control, client);
}

static bool is_put_off(const struct client *client)
{
	return client->request && !client->waiting;
}

bool control_is_busy(const struct control *control)
{
	for (int i = 0; i < CONTROL_MAX_CLIENTS; i++)
		if (is_put_off(&control->clients[i]))
			return true;
	return false;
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
		} else if (is_put_off(client)) {
			answer_client(control, client);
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
			packet_send(client->fd, result, NULL);
		hang_up(client);
	}
	g_free(control);
}

static json_t *await_answer(int fd, const char *name, int seconds,
			    struct packet_fds *fds, GError **error)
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
	answer = packet_receive(fd, fds);
	if (!answer)
		g_set_error(error, SPROF_ERROR, ENOENT,
			    "recording '%s' has ended", name);
	return answer;
}

json_t *control_fetch(const char *name, const char *request, json_t *arguments,
		      int seconds, struct packet_fds *fds, GError **error)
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
	packet_send(fd, message, NULL);
	answer = await_answer(fd, name, seconds, fds, error);
	close(fd);
	refusal = json_string_value(json_object_get(answer, "refused"));
	if (!refusal)
		return json_incref(answer);
	fail(error, "recording '%s' refused: %s", name, refusal);
	return NULL;
}

json_t *control_ask(const char *name, const char *request, json_t *arguments,
		    int seconds, GError **error)
{
	return control_fetch(name, request, arguments, seconds, NULL, error);
}
