// SPDX-License-Identifier: GPL-2.0
#include "record/control/control.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/text.h"
#include "record/control/registry.h"

struct control_client {
	struct control *control;
	int fd;
	guint watch; /* 0 once its request has come */
};

struct control {
	const char *name;
	control_request_fn *on_request;
	void *context;
	int listener;
	guint watch;
	GQueue clients;
};

static void send_json(int socket, const json_t *message,
		      const struct packet_fds *fds)
{
	g_autofree char *text = json_dumps(message, JSON_COMPACT);

	if (text)
		packet_send(socket, text, strlen(text), fds);
}

static json_t *receive_json(int socket, struct packet_fds *fds)
{
	g_autofree char *text = g_malloc(PACKET_MAX_BYTES);
	size_t size = packet_receive(socket, text, PACKET_MAX_BYTES, fds);

	return json_loadb(text, size, 0, NULL);
}

void control_answer(struct control_client *client, json_t *answer,
		    const struct packet_fds *fds)
{
	send_json(client->fd, answer, fds);
	json_decref(answer);
	g_queue_remove(&client->control->clients, client);
	g_clear_handle_id(&client->watch, g_source_remove);
	close(client->fd);
	g_free(client);
}

void control_refuse(struct control_client *client, const char *why)
{
	control_answer(client, json_pack("{so}", "refused", text_to_json(why)),
		       NULL);
}

static gboolean on_packet(int fd, GIOCondition condition, void *data)
{
	struct control_client *client = data;
	json_auto_t *arguments = receive_json(fd, NULL);
	const char *request =
		json_string_value(json_object_get(arguments, "request"));

	client->watch = 0;
	if (request)
		client->control->on_request(client->control->context, client,
					    request, arguments);
	else
		control_answer(client, NULL, NULL);
	return G_SOURCE_REMOVE;
}

static gboolean on_connection(int listener, GIOCondition condition, void *data)
{
	int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct control_client *client;

	if (fd < 0)
		return G_SOURCE_CONTINUE;
	client = g_new(struct control_client, 1);
	*client = (struct control_client){
		data, fd, g_unix_fd_add(fd, G_IO_IN, on_packet, client)
	};
	g_queue_push_tail(&client->control->clients, client);
	return G_SOURCE_CONTINUE;
}

struct control *control_create(const char *name, control_request_fn *on_request,
			       void *context, GError **error)
{
	int listener = registry_claim(name, error);
	struct control *control;

	if (listener < 0)
		return NULL;
	control = g_new(struct control, 1);
	*control = (struct control){
		.name = name,
		.on_request = on_request,
		.context = context,
		.listener = listener,
		.watch = g_unix_fd_add(listener, G_IO_IN, on_connection,
				       control),
	};
	return control;
}

/* It has asked, and has not hung up since. */
static bool is_waiting(const struct control_client *client)
{
	return !client->watch &&
	       !poll(&(struct pollfd){ .fd = client->fd }, 1, 0);
}

void control_destroy(struct control *control, const json_t *result, bool leave)
{
	struct control_client *client;

	for (GList *link = control->clients.head; link; link = link->next)
		leave &= !is_waiting(link->data);
	if (result && leave)
		registry_save_result(control->name, result);

	/* First, so that whoever has the answer can use the name again. */
	g_source_remove(control->watch);
	registry_release(control->name, control->listener);
	while ((client = g_queue_peek_head(&control->clients)))
		control_answer(client,
			       client->watch ? NULL : json_deep_copy(result),
			       NULL);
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
	answer = receive_json(fd, fds);
	if (!answer)
		g_set_error(error, SPROF_ERROR, ENOENT,
			    "recording '%s' has ended", name);
	return answer;
}

json_t *control_ask(const char *name, const char *request, json_t *arguments,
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
	send_json(fd, message, NULL);
	answer = await_answer(fd, name, seconds, fds, error);
	close(fd);
	refusal = json_string_value(json_object_get(answer, "refused"));
	if (!refusal)
		return json_incref(answer);
	fail(error, "recording '%s' refused: %s", name, refusal);
	return NULL;
}
