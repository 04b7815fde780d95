// SPDX-License-Identifier: GPL-2.0
/* The recorder's side; the process itself is in chores.c. */
#include "record/janitor.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "record/chores.h"
#include "record/describe.h"
#include "record/packet.h"
#include "record/sandbox.h"

#define MAX_PROBLEMS 10
#define LAST_WAIT_MS 30000
#define ROUND_MS 50

struct janitor {
	pid_t pid;
	int socket;
	bool gone;
	json_int_t failures;
	json_t *problems;
};

struct janitor *janitor_start(const struct record_config *config, int folder,
			      GError **error)
{
	struct janitor *janitor;
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)) {
		fail_errno(error, "cannot make a socket");
		return NULL;
	}
	pid = fork();
	if (!pid) {
		chores_run(config, folder, ends[1]);
		_exit(0);
	}
	if (pid < 0)
		fail_errno(error, "cannot start a process");
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return NULL;
	}
	janitor = g_new(struct janitor, 1);
	*janitor = (struct janitor){ .pid = pid,
				     .socket = ends[0],
				     .problems = json_array() };
	return janitor;
}

void janitor_destroy(struct janitor *janitor)
{
	close(janitor->socket);
	sandbox_reap(janitor->pid);
	json_decref(janitor->problems);
	g_free(janitor);
}

static bool out_of_order(const struct janitor *janitor, GError **error)
{
	return fail(
		error,
		"process %d, which looks after the files, was killed or is stuck; see to the disk, and start again",
		janitor->pid);
}

/* Paths are bytes, and JSON is not. */
bool janitor_add_file(struct janitor *janitor, const struct output *output,
		      GError **error)
{
	g_autofree char *path = g_strescape(output->path, NULL);
	json_auto_t *message = json_pack("{ss}", CHORES_BEGUN, path);
	struct packet_fds fds = { 1, { output->fd } };

	return packet_send(janitor->socket, message, &fds) ||
	       out_of_order(janitor, error);
}

bool janitor_end_file(struct janitor *janitor, GError **error)
{
	json_auto_t *message = json_pack("{sb}", CHORES_ENDED, true);

	return packet_send(janitor->socket, message, NULL) ||
	       out_of_order(janitor, error);
}

static void add_problem(struct janitor *janitor, json_t *text)
{
	janitor->failures++;
	json_array_append(janitor->problems, text);
	if (json_array_size(janitor->problems) > MAX_PROBLEMS)
		json_array_remove(janitor->problems, 0);
}

/* False if nothing came. */
static bool hear(struct janitor *janitor, int timeout_ms)
{
	struct pollfd ready = { .fd = janitor->socket, .events = POLLIN };
	json_auto_t *message = NULL;

	if (janitor->gone || poll(&ready, 1, timeout_ms) <= 0)
		return false;
	message = packet_receive(janitor->socket, NULL);
	janitor->gone = !message;
	if (message)
		add_problem(janitor, json_object_get(message, CHORES_PROBLEM));
	return message;
}

bool janitor_listen(struct janitor *janitor, GError **error)
{
	while (hear(janitor, 0))
		;
	return !janitor->gone || out_of_order(janitor, error);
}

void janitor_finish(struct janitor *janitor, void (*meanwhile)(void *context),
		    void *context)
{
	gint64 deadline = g_get_monotonic_time() / 1000 + LAST_WAIT_MS;
	g_autofree char *text = NULL;
	json_auto_t *problem = NULL;

	shutdown(janitor->socket, SHUT_WR);
	while (!janitor->gone && g_get_monotonic_time() / 1000 < deadline)
		if (!hear(janitor, ROUND_MS) && !janitor->gone && meanwhile)
			meanwhile(context);
	if (janitor->gone)
		return;
	text = g_strdup_printf(
		"--on-rotate or the disk is still busy; process %d goes on with the files that are left, and its failures will not be shown",
		janitor->pid);
	problem = describe_text(text);
	add_problem(janitor, problem);
}

void janitor_report(const struct janitor *janitor, json_t *status)
{
	json_object_update_new(status, json_pack("{sI so}", "failures",
						 janitor->failures, "problems",
						 json_copy(janitor->problems)));
}
