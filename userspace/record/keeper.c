// SPDX-License-Identifier: GPL-2.0
#include "record/keeper.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/config.h"
#include "record/copies.h"
#include "record/held.h"
#include "record/sandbox.h"
#include "record/tables.h"

#define MAX_WORKERS 32
#define USER_WORKERS 8 /* they may be stuck for good */
#define MAX_HELD 512 /* descriptors, in each queue */
#define WORKER_NICE 10
#define DUE_TICKS (30 * TICKS_PER_S)
#define WATCH_TICKS (10 * TICKS_PER_S)
#define LAST_WAIT_US (10 * G_USEC_PER_SEC)
#define LAST_POLL_US 2000

struct job {
	int path_fd;
	char *path;
	struct sprof_object_record file;
	char *ticket; /* NULL if no copy is wanted */
	bool spooled; /* it is the module's copy */
	GBytes *digest;
	uint64_t since; /* the tick at which it joined its queue */
};

struct worker {
	pid_t pid; /* 0: a free place */
	uid_t user;
};

struct keeper {
	struct cache tables;
	struct cache copies;
	const struct mounts *lasting; /* files elsewhere are looked at once */
	uint64_t recording; /* a random number */
	uint64_t ticks;
	GQueue watched;
	GQueue due;
	struct worker workers[MAX_WORKERS];
	GArray *dropped; /* descriptors */
	GArray *closers; /* PIDs */
};

static void job_free(struct job *job)
{
	g_bytes_unref(job->digest);
	g_free(job->ticket);
	g_free(job->path);
	g_free(job);
}

static bool is_in_place(const struct job *job)
{
	bool deleted;
	g_autofree char *path = held_path(job->path_fd, &deleted);

	return !deleted && !g_strcmp0(path, job->path);
}

void keeper_drop(struct keeper *keeper, int path_fd)
{
	bool deleted;
	g_autofree char *path = held_path(path_fd, &deleted);

	/* With its name and its mount still there, nothing is freed. */
	if (path && !deleted && mounts_hold(keeper->lasting, path_fd))
		close(path_fd);
	else
		g_array_append_val(keeper->dropped, path_fd);
}

/* A closer only exits: that frees its memory before it can get stuck. */
void keeper_flush(struct keeper *keeper)
{
	GArray *fds = keeper->dropped;
	pid_t pid;

	if (!fds->len)
		return;
	pid = held_fork((int *)fds->data, fds->len, fds->len);
	if (!pid)
		_exit(0);
	if (pid < 0)
		return;
	g_array_append_val(keeper->closers, pid);
	g_array_set_size(fds, 0);
}

static void job_drop(struct keeper *keeper, struct job *job)
{
	keeper_drop(keeper, job->path_fd);
	job_free(job);
}

static bool stat_path(const char *folder, const char *path, uint64_t resolve,
		      struct stat *status)
{
	struct open_how how = { .flags = O_PATH,
				.resolve = RESOLVE_NO_SYMLINKS | resolve };
	int base = open(folder, O_PATH);
	int fd = syscall(SYS_openat2, base, path + strlen(folder), &how,
			 sizeof(how));
	bool found = fd >= 0 && !fstat(fd, status);

	close(fd);
	close(base);
	return found;
}

/*
 * A container's file may be the host's own, under the same path. For a spooled file, the
 * search must not enter a mount that it could keep busy.
 */
static bool can_be_found(const struct job *job)
{
	const char *top = g_str_has_prefix(job->path, "/usr/") ? "/usr/" : "/";
	struct stat held, found;

	if (*job->path != '/' || fstat(job->path_fd, &held) ||
	    !stat_path(top, job->path, job->spooled ? RESOLVE_NO_XDEV : 0,
		       &found))
		return false;
	if (job->spooled)
		return held.st_size == found.st_size &&
		       !memcmp(&held.st_mtim, &found.st_mtim,
			       sizeof(held.st_mtim));
	return held.st_dev == found.st_dev && held.st_ino == found.st_ino;
}

/* No other signal would end a worker that the file's user has stopped. */
static bool limit_life(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL,
				  .sigev_signo = SIGKILL };
	struct itimerspec life = { .it_value.tv_sec = CACHE_WRITER_SECONDS };
	timer_t timer;

	return !timer_create(CLOCK_MONOTONIC, &event, &timer) &&
	       !timer_settime(timer, 0, &life, NULL);
}

static void work(const struct keeper *keeper, const struct job *job)
{
	sigset_t none;

	prctl(PR_SET_NAME, "profile-keep");
	/* It may outlive the recorder, and so must end by itself. */
	setsid();
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (!limit_life())
		return;
	if (job->digest)
		tables_store(&keeper->tables, job->path_fd, job->digest);
	if (!job->ticket || can_be_found(job))
		return;
	setpriority(PRIO_PROCESS, 0, WORKER_NICE);
	copies_keep(&keeper->copies, job->path_fd, &job->file, job->ticket);
}

/* NULL if there is none, or if @user has a full share. */
static struct worker *find_place(struct keeper *keeper, uid_t user)
{
	struct worker *place = NULL;
	int taken = 0;

	for (int i = 0; i < MAX_WORKERS; i++) {
		if (!keeper->workers[i].pid)
			place = &keeper->workers[i];
		else
			taken += keeper->workers[i].user == user;
	}
	return taken < USER_WORKERS ? place : NULL;
}

/* If it succeeds, the job's descriptor has gone to the worker. */
static bool start_worker(struct keeper *keeper, const struct job *job)
{
	int needed[] = { job->path_fd, keeper->tables.folder,
			 keeper->copies.folder };
	struct worker *place = find_place(keeper, job->file.uid);
	pid_t pid = place ? held_fork(needed, G_N_ELEMENTS(needed), 1) : -1;

	if (pid < 0)
		return false;
	if (!pid) {
		work(keeper, job);
		_exit(0);
	}
	*place = (struct worker){ pid, job->file.uid };
	return true;
}

/* Returns whether any worker is still running. */
static bool run_workers(struct keeper *keeper)
{
	bool running = false;

	for (int i = 0; i < MAX_WORKERS; i++) {
		struct worker *worker = &keeper->workers[i];

		if (worker->pid && sandbox_reap(worker->pid))
			worker->pid = 0;
		running |= worker->pid > 0;
	}
	for (size_t left = keeper->due.length; left; left--) {
		struct job *job = g_queue_pop_head(&keeper->due);

		if (start_worker(keeper, job)) {
			running = true;
			job_free(job);
		} else if (keeper->ticks - job->since > DUE_TICKS) {
			job_drop(keeper, job);
		} else {
			g_queue_push_tail(&keeper->due, job);
		}
	}
	return running;
}

static void hold(struct keeper *keeper, GQueue *queue, struct job *job)
{
	job->since = keeper->ticks;
	g_queue_push_tail(queue, job);
	if (queue->length > MAX_HELD)
		job_drop(keeper, g_queue_pop_head(queue));
}

static void watch_or_copy(struct keeper *keeper, struct job *job)
{
	hold(keeper, is_in_place(job) ? &keeper->watched : &keeper->due, job);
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
		  const struct sprof_object_record *file, bool spooled,
		  GBytes *digest)
{
	int second = digest ? fcntl(path_fd, F_DUPFD_CLOEXEC, 0) : -1;
	char *ticket = NULL;
	struct job *job;

	if (second >= 0) {
		job = job_create(second, path, file);
		job->digest = g_bytes_ref(digest);
		hold(keeper, &keeper->due, job);
	}
	job = job_create(path_fd, path, file);
	if (path && keeper->copies.folder >= 0) {
		ticket = g_strdup_printf("%016" PRIx64 "-%x", keeper->recording,
					 file->object);
		job->ticket = g_strdup(ticket);
		job->spooled = spooled;
		if (mounts_hold(keeper->lasting, path_fd))
			watch_or_copy(keeper, job);
		else
			hold(keeper, &keeper->due, job);
	} else {
		job_drop(keeper, job);
	}
	run_workers(keeper);
	return ticket;
}

static void check_watched(struct keeper *keeper)
{
	for (size_t left = keeper->watched.length; left; left--)
		watch_or_copy(keeper, g_queue_pop_head(&keeper->watched));
}

void keeper_tick(struct keeper *keeper)
{
	if (++keeper->ticks % WATCH_TICKS == 0)
		check_watched(keeper);
	run_workers(keeper);
	for (guint i = keeper->closers->len; i--;)
		if (sandbox_reap(g_array_index(keeper->closers, pid_t, i)))
			g_array_remove_index_fast(keeper->closers, i);
}

const struct cache *keeper_tables(const struct keeper *keeper)
{
	return &keeper->tables;
}

struct keeper *keeper_create(const struct mounts *lasting)
{
	struct keeper *keeper = g_new0(struct keeper, 1);

	tables_init(&keeper->tables);
	copies_init(&keeper->copies);
	keeper->dropped = g_array_new(false, false, sizeof(int));
	keeper->closers = g_array_new(false, false, sizeof(pid_t));
	keeper->recording = (uint64_t)g_random_int() << 32 | g_random_int();
	keeper->lasting = lasting;
	return keeper;
}

static void drop_all(struct keeper *keeper, GQueue *queue)
{
	while (queue->length)
		job_drop(keeper, g_queue_pop_head(queue));
	keeper_flush(keeper);
}

void keeper_destroy(struct keeper *keeper)
{
	gint64 deadline = g_get_monotonic_time() + LAST_WAIT_US;

	check_watched(keeper);
	drop_all(keeper, &keeper->watched);
	while (run_workers(keeper) && g_get_monotonic_time() < deadline)
		g_usleep(LAST_POLL_US);
	drop_all(keeper, &keeper->due);
	g_array_unref(keeper->closers);
	g_array_unref(keeper->dropped);
	cache_deinit(&keeper->copies);
	cache_deinit(&keeper->tables);
	g_free(keeper);
}
