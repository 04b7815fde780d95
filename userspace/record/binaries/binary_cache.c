// SPDX-License-Identifier: GPL-2.0
#include "record/binaries/binary_cache.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/cache.h"
#include "helper/path_fd.h"
#include "record/binaries/copy_worker.h"
#include "record/clock.h"

#define LIMIT (1 * GIB)
#define MAX_HELD 512 /* descriptors, in each queue */
#define DUE_TICKS (30 * TICKS_PER_S)
#define WATCH_TICKS (10 * TICKS_PER_S)
#define LAST_WAIT_US (10 * G_USEC_PER_SEC)
#define LAST_POLL_US 2000

struct job {
	int path_fd;
	uint64_t since; /* the tick at which it joined its queue */
	struct copy_request request; /* last, since its path follows it */
};

struct binary_cache {
	struct cache copies;
	const struct mounts *lasting; /* files on other mounts are not held */
	uint64_t recording; /* a random number */
	GQueue watched; /* still at their paths */
	GQueue due; /* waiting for a worker */
	GArray *dropped; /* descriptors */
};

static bool is_in_place(const struct job *job)
{
	bool deleted;
	g_autofree char *path = path_fd_path(job->path_fd, &deleted);

	return !deleted && !g_strcmp0(path, job->request.path);
}

void binary_cache_drop(struct binary_cache *cache, int path_fd)
{
	bool deleted;
	g_autofree char *path = path_fd_path(path_fd, &deleted);

	/* While the file has a name on a lasting mount, close() cannot block. */
	if (path && !deleted && mounts_hold(cache->lasting, path_fd))
		close(path_fd);
	else
		g_array_append_val(cache->dropped, path_fd);
}

void binary_cache_flush(struct binary_cache *cache)
{
	GArray *fds = cache->dropped;

	while (fds->len) {
		size_t count = MIN(fds->len, PACKET_MAX_FDS - 1);
		struct helper_request request = { .fds.count = count };
		struct helper *closer;

		memcpy(request.fds.fds, fds->data, count * sizeof(int));
		closer = helper_start(&close_worker, &request, NULL);
		if (!closer)
			return;
		packet_close_fds(&request.fds);
		helper_release(closer);
		g_array_remove_range(fds, 0, count);
	}
}

static void job_drop(struct binary_cache *cache, struct job *job)
{
	binary_cache_drop(cache, job->path_fd);
	g_free(job);
}

/* If it succeeds, the job's descriptor has gone to the worker. */
static bool start_worker(struct binary_cache *cache, const struct job *job)
{
	struct helper_request request = {
		.data = &job->request,
		.size = sizeof(job->request) + strlen(job->request.path),
		.fds = { 2, { job->path_fd, cache->copies.directory } },
		.user = job->request.file.uid,
	};
	struct helper *worker = helper_start(&copy_worker, &request, NULL);

	if (!worker)
		return false;
	close(job->path_fd);
	helper_release(worker);
	return true;
}

/* Returns whether any worker is still running. */
static bool run_workers(struct binary_cache *cache)
{
	helpers_reap();
	for (size_t left = cache->due.length; left; left--) {
		struct job *job = g_queue_pop_head(&cache->due);

		if (helper_may_start(&copy_worker, job->request.file.uid) &&
		    start_worker(cache, job))
			g_free(job);
		else if (clock_ticks - job->since > DUE_TICKS)
			job_drop(cache, job);
		else
			g_queue_push_tail(&cache->due, job);
	}
	return quota_of(
		       (struct quota_key){ &copy_worker, QUOTA_ANY, QUOTA_ANY })
		.released;
}

static void hold(struct binary_cache *cache, GQueue *queue, struct job *job)
{
	job->since = clock_ticks;
	g_queue_push_tail(queue, job);
	if (queue->length > MAX_HELD)
		job_drop(cache, g_queue_pop_head(queue));
}

static void watch_or_copy(struct binary_cache *cache, struct job *job)
{
	hold(cache, is_in_place(job) ? &cache->watched : &cache->due, job);
}

char *binary_cache_take(struct binary_cache *cache, int path_fd,
			const char *path,
			const struct sprof_object_record *file, bool spooled)
{
	struct job *job;
	char *key;

	if (!path || cache->copies.directory < 0) {
		binary_cache_drop(cache, path_fd);
		return NULL;
	}
	key = g_strdup_printf("%016" PRIx64 "-%x", cache->recording,
			      file->object);
	job = g_malloc0(sizeof(*job) + strlen(path) + 1);
	job->path_fd = path_fd;
	job->request.file = *file;
	job->request.spooled = spooled;
	job->request.cache_limit = cache->copies.limit;
	g_stpcpy(job->request.key, key);
	g_stpcpy(job->request.path, path);
	if (mounts_hold(cache->lasting, path_fd))
		watch_or_copy(cache, job);
	else
		hold(cache, &cache->due, job);
	run_workers(cache);
	return key;
}

static void check_watched(struct binary_cache *cache)
{
	for (size_t left = cache->watched.length; left; left--)
		watch_or_copy(cache, g_queue_pop_head(&cache->watched));
}

void binary_cache_tick(struct binary_cache *cache)
{
	if (clock_ticks % WATCH_TICKS == 0)
		check_watched(cache);
	run_workers(cache);
}

struct binary_cache *binary_cache_create(const struct mounts *lasting)
{
	struct binary_cache *cache = g_new0(struct binary_cache, 1);

	cache_init(&cache->copies, CACHE_BINARIES, LIMIT);
	cache->dropped = g_array_new(false, false, sizeof(int));
	cache->recording = (uint64_t)g_random_int() << 32 | g_random_int();
	cache->lasting = lasting;
	return cache;
}

static void drop_all(struct binary_cache *cache, GQueue *queue)
{
	while (queue->length)
		job_drop(cache, g_queue_pop_head(queue));
	binary_cache_flush(cache);
}

void binary_cache_destroy(struct binary_cache *cache)
{
	gint64 deadline = g_get_monotonic_time() + LAST_WAIT_US;

	check_watched(cache);
	drop_all(cache, &cache->watched);
	while (run_workers(cache) && g_get_monotonic_time() < deadline)
		g_usleep(LAST_POLL_US);
	drop_all(cache, &cache->due);
	g_array_unref(cache->dropped);
	cache_deinit(&cache->copies);
	g_free(cache);
}
