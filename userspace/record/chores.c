// SPDX-License-Identifier: GPL-2.0
#include "record/chores.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/describe.h"
#include "record/hook.h"
#include "record/packet.h"
#include "record/sandbox.h"
#include "record/syncer.h"

struct file {
	int fd; /* until it is complete */
	struct stat status; /* then */
	const char *name; /* the end of @path */
	char path[];
};

/* A file goes through these in turn, so the oldest of all is in the last. */
enum stage {
	GROWING,
	WAITING, /* for the program */
	DONE,
	NR_STAGES
};

struct chores {
	const struct record_config *config;
	int folder;
	int socket; /* stays open for problems when no more files come */
	bool ended;
	GQueue files[NR_STAGES];
	struct file *handed; /* the program has it; between the last two stages */
	struct hook hook;
	gint64 next_sync;
};

static G_GNUC_PRINTF(2, 3) void tell(const struct chores *chores,
				     const char *format, ...)
{
	g_autofree char *text = NULL;
	json_auto_t *message = NULL;
	struct pollfd room = { .fd = chores->socket, .events = POLLOUT };
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	message = json_pack("{so}", CHORES_PROBLEM, describe_text(text));
	poll(&room, 1, -1);
	packet_send(chores->socket, message, NULL);
}

static void sync_file(void *data, void *chores)
{
	const struct file *file = data;

	if (fdatasync(file->fd) && errno != EINVAL)
		tell(chores, "%s may not have reached the disk: %s", file->name,
		     g_strerror(errno));
}

static void begin_file(struct chores *chores, const char *escaped, int fd)
{
	g_autofree char *path = g_strcompress(escaped);
	struct file *file = g_malloc0(sizeof(*file) + strlen(path) + 1);

	file->fd = fd;
	memcpy(file->path, path, strlen(path));
	file->name = strrchr(file->path, '/') + 1;
	g_queue_push_tail(&chores->files[GROWING], file);
	sync_names(chores->folder);
}

static void put_away(struct chores *chores, struct file *file)
{
	if (chores->config->max_files)
		g_queue_push_tail(&chores->files[DONE], file);
	else
		g_free(file);
}

static void end_file(struct chores *chores)
{
	struct file *file = g_queue_pop_head(&chores->files[GROWING]);

	if (!file)
		return;
	sync_file(file, chores);
	fstat(file->fd, &file->status);
	close(file->fd);
	if (chores->config->on_rotate)
		g_queue_push_tail(&chores->files[WAITING], file);
	else
		put_away(chores, file);
}

static void take_message(struct chores *chores)
{
	struct packet_fds fds = {};
	json_auto_t *message = packet_receive(chores->socket, &fds);
	const char *path =
		json_string_value(json_object_get(message, CHORES_BEGUN));

	if (path && fds.count)
		begin_file(chores, path, fds.fds[0]);
	else if (message)
		end_file(chores);
	if (message)
		return;
	chores->ended = true;
	signal(SIGTERM, SIG_DFL);
	/* A recorder that was killed leaves a file that is valid, if cut short. */
	while (chores->files[GROWING].length)
		end_file(chores);
}

/* Inode numbers are used again, so the size must agree too. */
static bool is_at(const struct file *file, int folder, const char *name)
{
	struct stat found;

	return !fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW) &&
	       found.st_dev == file->status.st_dev &&
	       found.st_ino == file->status.st_ino &&
	       found.st_size == file->status.st_size;
}

static void hand_over(struct chores *chores, struct file *file)
{
	g_autoptr(GError) error = NULL;

	if (!is_at(file, AT_FDCWD, file->path))
		fail(&error, "the file was moved, removed or changed");
	else
		hook_start(&chores->hook, chores->config, chores->folder,
			   file->path, &error);
	if (!error) {
		chores->handed = file;
		return;
	}
	tell(chores, "--on-rotate was not run for %s: %s", file->name,
	     error->message);
	put_away(chores, file);
}

static void run_program(struct chores *chores)
{
	g_autoptr(GError) error = NULL;

	if (chores->handed && hook_has_ended(&chores->hook, &error)) {
		if (error)
			tell(chores, "--on-rotate failed for %s: %s",
			     chores->handed->name, error->message);
		put_away(chores, g_steal_pointer(&chores->handed));
	}
	while (!chores->handed && chores->files[WAITING].length)
		hand_over(chores, g_queue_pop_head(&chores->files[WAITING]));
}

static void remove_file(struct chores *chores, struct file *file)
{
	if (is_at(file, chores->folder, file->name) &&
	    unlinkat(chores->folder, file->name, 0))
		tell(chores, "cannot remove %s: %s", file->name,
		     g_strerror(errno));
	g_free(file);
}

/*
 * The program's file may stay beyond the limit, and so may the one that follows it
 * while the next has only just begun.
 */
static void remove_surplus(struct chores *chores)
{
	GQueue *done = &chores->files[DONE], *waiting = &chores->files[WAITING];
	guint growing = chores->files[GROWING].length;
	guint most = chores->config->max_files;

	while (done->length &&
	       done->length + !!chores->handed + waiting->length + growing >
		       most)
		remove_file(chores, g_queue_pop_head(done));
	while (most && waiting->length + !!growing > most) {
		struct file *file = g_queue_pop_head(waiting);

		tell(chores,
		     "--on-rotate is too slow, and --max-files removed %s before its turn",
		     file->name);
		remove_file(chores, file);
	}
}

static bool detach(const struct chores *chores)
{
	int null = open("/dev/null", O_RDWR);
	int needed[] = { 0, 1, 2, chores->folder, chores->socket };

	prctl(PR_SET_NAME, "profile-rotate");
	/* When all processes get this, the recorder has a last file to hand over. */
	signal(SIGTERM, SIG_IGN);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	sandbox_close_others(needed, G_N_ELEMENTS(needed));
	return null >= 0 && setsid() >= 0 && !chdir("/");
}

void chores_run(const struct record_config *config, int folder, int socket)
{
	struct chores chores = { .config = config,
				 .folder = folder,
				 .socket = socket };

	if (!detach(&chores))
		return;
	while (!chores.ended || chores.handed) {
		struct pollfd fds[1 + HOOK_FDS] = {
			{ .fd = chores.ended ? -1 : socket, .events = POLLIN }
		};

		if (chores.handed)
			hook_prepare(&chores.hook, fds + 1);
		poll(fds, chores.handed ? G_N_ELEMENTS(fds) : 1, 1000);
		if (fds[0].revents)
			take_message(&chores);
		run_program(&chores);
		remove_surplus(&chores);
		if (g_get_monotonic_time() >= chores.next_sync) {
			g_queue_foreach(&chores.files[GROWING], sync_file,
					&chores);
			chores.next_sync =
				g_get_monotonic_time() +
				(gint64)SYNC_SECONDS * G_USEC_PER_SEC;
		}
	}
}
