// SPDX-License-Identifier: GPL-2.0
#include "record/keeper.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/config.h"
#include "record/copies.h"
#include "record/sandbox.h"
#include "record/tables.h"

#define MAX_WORKERS 16
#define MAX_HELD 512 /* descriptors, in each queue */
#define WORKER_NICE 10
#define WORKER_SECONDS 120
#define WATCH_TICKS (10 * TICKS_PER_S)
#define LAST_WAIT_US (10 * G_USEC_PER_SEC)
#define LAST_POLL_US 2000

/*
 * A descriptor keeps a mount busy, so files are watched only on mounts that
 * nobody unmounts, and where the user works. Others are looked at once.
 */
static const char *const lasting_folders[] = { "/", "/usr", "/home", "/tmp",
					       "." };

struct job {
	int path_fd;
	char *path;
	struct sprof_object_record file;
	char *ticket; /* NULL if no copy is wanted */
	GBytes *digest;
};

struct keeper {
	struct cache tables;
	struct cache copies;
	int lasting[G_N_ELEMENTS(lasting_folders)]; /* the mounts' IDs */
	uint64_t recording; /* a random number */
	uint64_t ticks;
	GQueue watched;
	GQueue due;
	pid_t workers[MAX_WORKERS];
};

static void job_free(void *data)
{
	struct job *job = data;

	close(job->path_fd);
	g_bytes_unref(job->digest);
	g_free(job->ticket);
	g_free(job->path);
	g_free(job);
}

/* Like is_at_path(), this does not ask the file system. 0 if it is unknown. */
static int mount_of(int fd)
{
	g_autofree char *path = g_strdup_printf("/proc/self/fdinfo/%d", fd);
	g_autofree char *text = NULL;
	const char *field;

	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;
	field = strstr(text, "mnt_id:");
	return field ? strtol(field + strlen("mnt_id:"), NULL, 10) : 0;
}

/* On NFS, a file that is deleted while it is held keeps its folder in being. */
static int lasting_mount(const char *folder)
{
	int fd = open(folder, O_PATH | O_CLOEXEC), mount = 0;
	struct statfs status;

	if (fd < 0)
		return 0;
	if (!fstatfs(fd, &status) && status.f_type != NFS_SUPER_MAGIC)
		mount = mount_of(fd);
	close(fd);
	return mount;
}

static bool is_on_lasting_mount(const struct keeper *keeper, int fd)
{
	int mount = mount_of(fd);

	for (size_t i = 0; mount && i < G_N_ELEMENTS(keeper->lasting); i++)
		if (keeper->lasting[i] == mount)
			return true;
	return false;
}

static bool is_at_path(const struct job *job)
{
	g_autofree char *link =
		g_strdup_printf("/proc/self/fd/%d", job->path_fd);
	g_autofree char *path = g_file_read_link(link, NULL);

	return !g_strcmp0(path, job->path);
}

/* A container's file may be the host's own, under the same path. */
static bool can_be_found(const struct job *job)
{
	struct stat held, found;

	return !fstat(job->path_fd, &held) && !stat(job->path, &found) &&
	       held.st_dev == found.st_dev && held.st_ino == found.st_ino;
}

static void work(const struct keeper *keeper, const struct job *job)
{
	int needed[] = { job->path_fd, keeper->tables.folder,
			 keeper->copies.folder };
	sigset_t none;

	sandbox_close_others(needed, G_N_ELEMENTS(needed));
	prctl(PR_SET_NAME, "profile-keep");
	/* It may outlive the recorder, and so must end by itself. */
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(WORKER_SECONDS);
	if (job->digest)
		tables_store(&keeper->tables, job->path_fd, job->digest);
	if (!job->ticket || can_be_found(job))
		return;
	setpriority(PRIO_PROCESS, 0, WORKER_NICE);
	copies_keep(&keeper->copies, job->path_fd, &job->file, job->ticket);
}

/* Returns whether any worker is still running. */
static bool run_workers(struct keeper *keeper)
{
	bool running = false;

	for (int i = 0; i < MAX_WORKERS; i++) {
		pid_t *worker = &keeper->workers[i];

		if (*worker > 0 && waitpid(*worker, NULL, WNOHANG))
			*worker = 0;
		if (*worker <= 0 && keeper->due.length) {
			struct job *job = g_queue_pop_head(&keeper->due);

			*worker = fork();
			if (!*worker) {
				work(keeper, job);
				_exit(0);
			}
			job_free(job);
		}
		running |= *worker > 0;
	}
	return running;
}

static void hold(GQueue *queue, struct job *job)
{
	g_queue_push_tail(queue, job);
	if (queue->length > MAX_HELD)
		job_free(g_queue_pop_head(queue));
}

static struct job *job_create(int path_fd, const char *path,
			      const struct sprof_object_record *file)
{
	struct job *job = g_new(struct job, 1);

	*job = (struct job){ .path_fd = path_fd,
			     .path = g_strdup(path),
			     .file = *file };
	return job;
}

char *keeper_take(struct keeper *keeper, int path_fd, const char *path,
		  const struct sprof_object_record *file, GBytes *digest)
{
	char *ticket = NULL;
	struct job *job;

	if (digest) {
		job = job_create(fcntl(path_fd, F_DUPFD_CLOEXEC, 0), path,
				 file);
		job->digest = g_bytes_ref(digest);
		hold(&keeper->due, job);
	}
	job = job_create(path_fd, path, file);
	if (path && keeper->copies.folder >= 0) {
		ticket = g_strdup_printf("%016" PRIx64 "-%x", keeper->recording,
					 file->object);
		job->ticket = g_strdup(ticket);
		hold(is_on_lasting_mount(keeper, path_fd) && is_at_path(job) ?
			     &keeper->watched :
			     &keeper->due,
		     job);
	} else {
		job_free(job);
	}
	run_workers(keeper);
	return ticket;
}

static void check_watched(struct keeper *keeper)
{
	for (size_t left = keeper->watched.length; left; left--) {
		struct job *job = g_queue_pop_head(&keeper->watched);

		hold(is_at_path(job) ? &keeper->watched : &keeper->due, job);
	}
}

void keeper_tick(struct keeper *keeper)
{
	if (++keeper->ticks % WATCH_TICKS == 0)
		check_watched(keeper);
	run_workers(keeper);
}

const struct cache *keeper_tables(const struct keeper *keeper)
{
	return &keeper->tables;
}

struct keeper *keeper_create(void)
{
	struct keeper *keeper = g_new0(struct keeper, 1);

	tables_init(&keeper->tables);
	if (!copies_init(&keeper->copies))
		return keeper;
	keeper->recording = (uint64_t)g_random_int() << 32 | g_random_int();
	for (size_t i = 0; i < G_N_ELEMENTS(lasting_folders); i++)
		keeper->lasting[i] = lasting_mount(lasting_folders[i]);
	return keeper;
}

void keeper_destroy(struct keeper *keeper)
{
	gint64 deadline = g_get_monotonic_time() + LAST_WAIT_US;

	check_watched(keeper);
	g_queue_clear_full(&keeper->watched, job_free);
	while (run_workers(keeper) && g_get_monotonic_time() < deadline)
		g_usleep(LAST_POLL_US);
	g_queue_clear_full(&keeper->due, job_free);
	cache_deinit(&keeper->copies);
	cache_deinit(&keeper->tables);
	g_free(keeper);
}
