// SPDX-License-Identifier: GPL-2.0
#include "record/output/rotate_worker.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/output/output.h"

/* As often as ext4 commits its journal anyway, so as to disturb little. */
#define SYNC_MS 5000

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

struct rotate_worker {
	const struct rotate_request *config;
	int directory;
	int socket; /* stays open for problems when no more files come */
	bool ended;
	GQueue files[NR_STAGES];
	struct file *handed; /* the program has it; between the last two stages */
	struct hook hook;
};

static G_GNUC_PRINTF(2, 3) void tell(const struct rotate_worker *worker,
				     const char *format, ...)
{
	g_autofree char *text = NULL;
	struct pollfd room = { .fd = worker->socket, .events = POLLOUT };
	va_list arguments;

	va_start(arguments, format);
	text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	poll(&room, 1, -1);
	packet_send(worker->socket, text, strlen(text), NULL);
}

static void sync_file(void *data, void *worker)
{
	const struct file *file = data;

	if (fdatasync(file->fd) && errno != EINVAL)
		tell(worker, "%s may not have reached the disk: %s", file->name,
		     g_strerror(errno));
}

static void begin_file(struct rotate_worker *worker, const char *path, int fd)
{
	struct file *file = g_malloc0(sizeof(*file) + strlen(path) + 1);

	file->fd = fd;
	memcpy(file->path, path, strlen(path));
	file->name = strrchr(file->path, '/') + 1;
	g_queue_push_tail(&worker->files[GROWING], file);
	sync_file(file, worker);
	sync_directory(worker->directory);
}

static void put_away(struct rotate_worker *worker, struct file *file)
{
	if (worker->config->max_files)
		g_queue_push_tail(&worker->files[DONE], file);
	else
		g_free(file);
}

static void end_file(struct rotate_worker *worker)
{
	struct file *file = g_queue_pop_head(&worker->files[GROWING]);

	if (!file)
		return;
	sync_file(file, worker);
	fstat(file->fd, &file->status);
	close(file->fd);
	if (*worker->config->on_rotate.path)
		g_queue_push_tail(&worker->files[WAITING], file);
	else
		put_away(worker, file);
}

static void take_message(struct rotate_worker *worker)
{
	struct packet_fds fds = {};
	g_autofree char *path = g_malloc0(PACKET_MAX_BYTES + 1);
	size_t size =
		packet_receive(worker->socket, path, PACKET_MAX_BYTES, &fds);
	sigset_t none;

	if (size && fds.count)
		begin_file(worker, path, fds.fds[0]);
	else if (size)
		end_file(worker);
	if (size)
		return;
	worker->ended = true;
	/* So far a SIGTERM to all processes had to leave it for the recorder's last file. */
	signal(SIGTERM, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGTERM, SIG_DFL);
	/* A recorder that was killed leaves a file that is valid, if cut short. */
	while (worker->files[GROWING].length)
		end_file(worker);
}

/* Inode numbers are used again, so the size must agree too. */
static bool is_at(const struct file *file, int directory, const char *name)
{
	struct stat found;

	return !fstatat(directory, name, &found, AT_SYMLINK_NOFOLLOW) &&
	       found.st_dev == file->status.st_dev &&
	       found.st_ino == file->status.st_ino &&
	       found.st_size == file->status.st_size;
}

static void hand_over(struct rotate_worker *worker, struct file *file)
{
	g_autoptr(GError) error = NULL;

	if (!is_at(file, AT_FDCWD, file->path))
		fail(&error, "the file was moved, removed or changed");
	else
		hook_start(&worker->hook, &worker->config->on_rotate,
			   worker->directory, file->path, &error);
	if (!error) {
		worker->handed = file;
		return;
	}
	tell(worker, "--on-rotate was not run for %s: %s", file->name,
	     error->message);
	put_away(worker, file);
}

static void run_program(struct rotate_worker *worker)
{
	g_autoptr(GError) error = NULL;

	if (worker->handed && hook_has_ended(&worker->hook, &error)) {
		if (error)
			tell(worker, "--on-rotate failed for %s: %s",
			     worker->handed->name, error->message);
		put_away(worker, g_steal_pointer(&worker->handed));
	}
	while (!worker->handed && worker->files[WAITING].length)
		hand_over(worker, g_queue_pop_head(&worker->files[WAITING]));
}

static void remove_file(struct rotate_worker *worker, struct file *file)
{
	if (is_at(file, worker->directory, file->name) &&
	    unlinkat(worker->directory, file->name, 0))
		tell(worker, "cannot remove %s: %s", file->name,
		     g_strerror(errno));
	g_free(file);
}

/*
 * The program's file may stay beyond the limit, and so may the one that follows it
 * while the next has only just begun.
 */
static void remove_surplus(struct rotate_worker *worker)
{
	GQueue *done = &worker->files[DONE], *waiting = &worker->files[WAITING];
	guint growing = worker->files[GROWING].length;
	guint most = worker->config->max_files;

	while (done->length &&
	       done->length + !!worker->handed + waiting->length + growing >
		       most)
		remove_file(worker, g_queue_pop_head(done));
	while (most && waiting->length + !!growing > most) {
		struct file *file = g_queue_pop_head(waiting);

		tell(worker,
		     "--on-rotate is too slow, and --max-files removed %s before its turn",
		     file->name);
		remove_file(worker, file);
	}
}

static void run(const struct helper_request *request, int socket)
{
	struct rotate_worker worker = { .config = request->data,
					.directory = request->fds.fds[0],
					.socket = socket };
	gint64 next_sync = 0;

	while (!worker.ended || worker.handed) {
		struct pollfd fds[1 + HOOK_FDS] = {
			{ .fd = worker.ended ? -1 : socket, .events = POLLIN }
		};
		gint64 now = g_get_monotonic_time() / 1000;

		if (now >= next_sync) {
			g_queue_foreach(&worker.files[GROWING], sync_file,
					&worker);
			next_sync = now + SYNC_MS;
		}
		if (worker.handed)
			hook_prepare(&worker.hook, fds + 1);
		poll(fds, worker.handed ? G_N_ELEMENTS(fds) : 1,
		     (int)(next_sync - now));
		if (fds[0].revents)
			take_message(&worker);
		run_program(&worker);
		remove_surplus(&worker);
	}
}

const struct helper_type rotate_worker = {
	.name = "profile-rotate",
	.serve = run,
	.confinement = CONFINE_NONE,
	.outlives_caller = true,
};

const struct helper_type sync_worker = {
	.name = "profile-sync",
	.serve = run,
	.confinement = CONFINE_OFFLINE,
};
