// SPDX-License-Identifier: GPL-2.0
#include "record/jit/jvm_reader.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "record/jit/jvm_attach.h"

/*
 * Maps come often while the code changes, and seldom once it has settled. A JVM installs no
 * code while it writes one, so that may take only a small share of its time.
 */
#define LEAST_INTERVAL (1 * NS_PER_S)
#define MOST_INTERVAL (30 * NS_PER_S)
#define PAUSE_PER_REQUEST 50
#define START_UP (300 * NS_PER_MS) /* a JVM is left alone for that long */

#define REPLY_TIMEOUT_MS ((JVM_TIMEOUT_S + 2) * 1000)
#define MAX_MAP_MIB 512

static void set_problem(struct jvm_reader *jvm, char *text)
{
	g_free(jvm->problem);
	jvm->problem = text;
}

static enum jvm_result request(struct jvm_reader *jvm, char wanted)
{
	struct pollfd ready = { .fd = jvm->attacher, .events = POLLIN };
	struct jvm_reply reply;

	if (send(jvm->attacher, &wanted, 1, MSG_NOSIGNAL) != 1 ||
	    poll(&ready, 1, REPLY_TIMEOUT_MS) <= 0 ||
	    recv(jvm->attacher, &reply, sizeof(reply), 0) != sizeof(reply)) {
		reply = (struct jvm_reply){
			JVM_FAILED, "the process that asks it is stuck or dead"
		};
		jvm->attacher = -1;
	}
	if (reply.result == JVM_FAILED)
		set_problem(jvm,
			    g_strdup_printf("cannot get it from the JVM: %.*s",
					    (int)sizeof(reply.problem),
					    reply.problem));
	return reply.result;
}

/* Returns -1 if there is none that may be read. */
static int open_map(const struct jvm_reader *jvm, struct stat *status)
{
	int path_fd = jit_target_locate(jvm->target->directory, jvm->name);
	int fd;

	if (path_fd < 0)
		return -1;
	fd = fstat(path_fd, status) ?
		     -1 :
		     jit_target_open(jvm->target, path_fd, NULL);
	close(path_fd);
	return fd;
}

/* Closes @fd. */
static bool add_map(struct jvm_reader *jvm, int fd, const struct stat *status,
		    GError **error)
{
	size_t room = MIN((uint64_t)status->st_size, MAX_MAP_MIB * MIB);
	g_autofree char *text = g_malloc(room + 1);
	ssize_t size = pread(fd, text, room, 0);
	g_autoptr(GArray) rows = NULL;

	close(fd);
	if (size < 0)
		return fail_errno(error, "cannot read it");
	if (room < (size_t)status->st_size)
		return fail(error, "it is larger than %d MiB", MAX_MAP_MIB);
	rows = jvm_maps_add(&jvm->maps, g_steal_pointer(&text), size,
			    jit_target_now(jvm->target));
	jvm->written = status->st_mtim;
	if (rows->len)
		jvm->interval = LEAST_INTERVAL;
	set_problem(jvm, NULL);
	return jit_index_add(jvm->index, rows, error);
}

bool jvm_reader_update(struct jvm_reader *jvm, uint64_t time, GError **error)
{
	uint64_t began = jit_target_now(jvm->target), pause;
	struct stat status;
	bool ok = true;

	if (jvm->attacher < 0 || (time <= jvm->asked && began < jvm->due))
		return true;
	jvm->asked = began;
	jvm->interval = MIN(2 * jvm->interval, MOST_INTERVAL);
	if (request(jvm, JVM_WRITE_MAP) == JVM_DONE) {
		int fd = open_map(jvm, &status);

		request(jvm, JVM_REMOVE_MAP);
		if (fd >= 0)
			ok = add_map(jvm, fd, &status, error);
		else
			set_problem(jvm,
				    g_strdup("cannot open what the JVM wrote"));
	}
	pause = PAUSE_PER_REQUEST * (jit_target_now(jvm->target) - began);
	jvm->due = began + CLAMP(pause, jvm->interval, MOST_INTERVAL);
	return ok;
}

bool jvm_reader_finish(struct jvm_reader *jvm, GError **error)
{
	struct stat status;
	int fd = open_map(jvm, &status);
	bool fresh =
		fd >= 0 && status.st_size &&
		memcmp(&status.st_mtim, &jvm->written, sizeof(jvm->written));

	if (fresh && jvm_reader_has_map(jvm))
		return add_map(jvm, fd, &status, error);
	if (fd >= 0)
		close(fd);
	if (fresh)
		set_problem(jvm, NULL);
	else if (jvm_reader_has_map(jvm))
		set_problem(
			jvm,
			g_strdup_printf(
				"the JVM ended without writing it, so what it compiled in its last %.1f s has no name",
				(double)(jit_target_now(jvm->target) -
					 jvm->maps.time) /
					NS_PER_S));
	return true;
}

void jvm_reader_init(struct jvm_reader *jvm, const struct jit_target *target,
		     const char *name, struct jit_index *index, int attacher)
{
	*jvm = (struct jvm_reader){
		.target = target,
		.name = name,
		.index = index,
		.attacher = attacher,
		.interval = LEAST_INTERVAL / 2,
		.due = target->born + START_UP,
	};
}

void jvm_reader_deinit(struct jvm_reader *jvm)
{
	jit_index_destroy(jvm->index);
	jvm_maps_deinit(&jvm->maps);
	g_free(jvm->problem);
}
