// SPDX-License-Identifier: GPL-2.0
#include "record/output/rotate_client.h"

#include <glib-unix.h>
#include <sys/socket.h>

#include "base/text.h"
#include "record/output/rotate_worker.h"

#define MAX_PROBLEMS 10
#define LAST_WAIT_MS 30000

struct rotate_client {
	struct helper *worker;
	guint watch; /* 0 once the worker has gone */
	guint timeout;
	json_int_t failures;
	json_t *problems;
};

static void add_problem(struct rotate_client *client, const char *text)
{
	client->failures++;
	json_array_append_new(client->problems, text_to_json(text));
	if (json_array_size(client->problems) > MAX_PROBLEMS)
		json_array_remove(client->problems, 0);
}

static gboolean on_packet(int socket, GIOCondition condition, void *data)
{
	g_autofree char *text = g_malloc0(PACKET_MAX_BYTES + 1);
	struct rotate_client *client = data;

	if (packet_receive(socket, text, PACKET_MAX_BYTES, NULL))
		add_problem(client, text);
	else
		client->watch = 0;
	return client->watch ? G_SOURCE_CONTINUE : G_SOURCE_REMOVE;
}

struct rotate_client *rotate_client_start(const struct record_config *config,
					  int directory, GError **error)
{
	struct rotate_request settings = { config->max_files,
					   { config->owner, config->group,
					     "" } };
	struct helper_request request = { &settings, sizeof(settings),
					  .fds = { 1, { directory } } };
	struct rotate_client *client;
	struct helper *worker;

	g_strlcpy(settings.on_rotate.path, config->on_rotate ?: "", PATH_MAX);
	worker = helper_start(config->rotate ? &rotate_worker : &sync_worker,
			      &request, error);
	if (!worker)
		return NULL;
	client = g_new0(struct rotate_client, 1);
	client->worker = worker;
	client->problems = json_array();
	client->watch =
		g_unix_fd_add(worker->channel, G_IO_IN, on_packet, client);
	return client;
}

void rotate_client_destroy(struct rotate_client *client)
{
	/* Until it has ended, the worker keeps the directory's mount busy. */
	if (client->watch && client->worker->owner.type == &rotate_worker)
		helper_release(client->worker);
	else
		helper_stop(client->worker);
	g_clear_handle_id(&client->watch, g_source_remove);
	json_decref(client->problems);
	g_free(client);
}

static bool out_of_order(const struct rotate_client *client, GError **error)
{
	return fail(
		error,
		"process %d, which looks after the files, was killed or is stuck; see to the disk, and start again",
		client->worker->pid);
}

bool rotate_client_add_file(struct rotate_client *client, const char *path,
			    int fd, GError **error)
{
	struct packet_fds fds = { 1, { fd } };

	return packet_send(client->worker->channel, path, strlen(path), &fds) ||
	       out_of_order(client, error);
}

bool rotate_client_end_file(struct rotate_client *client, GError **error)
{
	return packet_send(client->worker->channel, "", 1, NULL) ||
	       out_of_order(client, error);
}

bool rotate_client_check(const struct rotate_client *client, GError **error)
{
	return client->watch || out_of_order(client, error);
}

static gboolean on_timeout(void *data)
{
	struct rotate_client *client = data;
	g_autofree char *text = g_strdup_printf(
		"--on-rotate or the disk is still busy; process %d goes on with the files that are left, and its failures will not be shown",
		client->worker->pid);

	add_problem(client, text);
	client->timeout = 0;
	return G_SOURCE_REMOVE;
}

void rotate_client_finish(struct rotate_client *client)
{
	shutdown(client->worker->channel, SHUT_WR);
	client->timeout = g_timeout_add(LAST_WAIT_MS, on_timeout, client);
	while (client->watch && client->timeout)
		g_main_context_iteration(NULL, true);
	g_clear_handle_id(&client->timeout, g_source_remove);
}

void rotate_client_report(const struct rotate_client *client, json_t *status)
{
	json_object_update_new(status, json_pack("{sI so}", "failures",
						 client->failures, "problems",
						 json_copy(client->problems)));
}
