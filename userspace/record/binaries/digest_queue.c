// SPDX-License-Identifier: GPL-2.0
#include "record/binaries/digest_queue.h"

#include <glib-unix.h>

#include "helper/path_fd.h"

/* Workers that are slow do not count, so that they hold up no other file. */
#define BUSY_WORKERS 3
#define SLOW_WORKER (1 * TICKS_PER_S)

/*
 * Most of the files that a process maps are in none of its stacks, and a short recording
 * never reads those. But a waiting file is held open, so they may not be many or wait long.
 */
#define UNWANTED_TICKS (30 * TICKS_PER_S)
#define UNWANTED_SHARE 4 /* of a user's limit on waiting files */

#define MAX_WORKERS 32
#define MOUNT_WORKERS 8 /* running or stuck */
#define USER_WORKERS 16
#define USER_STUCK 48

/* The files of one user on one mount. */
struct mount_queue {
	uint64_t id; /* first, as the key */
	struct quota_key owner;
	GQueue wanted;
	GQueue unwanted;
};

struct digest_queue {
	unsigned int max_waiting;
	digest_done_fn *done;
	void *context;
	GHashTable *mounts;
	GQueue running; /* oldest first */
};

static struct quota user_quota(int64_t user)
{
	return quota_of((struct quota_key){ &digest_worker, user, QUOTA_ANY });
}

static struct mount_queue *find_mount(struct digest_queue *queue,
				      const struct digest_job *job)
{
	struct quota_key owner = { &digest_worker, job->file->uid,
				   path_fd_mount(job->path_fd) };
	struct mount_queue key = { .id = (uint64_t)owner.user << 32 |
					 owner.mount,
				   .owner = owner };
	struct mount_queue *mount = g_hash_table_lookup(queue->mounts, &key);

	if (!mount) {
		mount = g_memdup2(&key, sizeof(key));
		g_hash_table_add(queue->mounts, mount);
	}
	return mount;
}

static void refuse(struct digest_job *job, const char *why)
{
	job->queue->done(job->queue->context, job, NULL,
			 g_error_new_literal(SPROF_ERROR, 0, why));
}

void digest_queue_add(struct digest_queue *queue, struct digest_job *job)
{
	job->queue = queue;
	if (user_quota(job->file->uid).waiting >= (int)queue->max_waiting) {
		refuse(job,
		       "too many files of its user were waiting to be read");
		return;
	}
	job->mount = find_mount(queue, job);
	job->wanted = false;
	job->since = clock_ticks;
	job->link.data = job;
	g_queue_push_tail_link(&job->mount->unwanted, &job->link);
	quota_add(job->mount->owner, (struct quota){ .waiting = 1 });
}

void digest_queue_hurry(struct digest_job *job)
{
	if (!job->mount || job->wanted)
		return;
	job->wanted = true;
	g_queue_unlink(&job->mount->unwanted, &job->link);
	g_queue_push_tail_link(&job->mount->wanted, &job->link);
}

static bool has_jobs(const struct mount_queue *mount)
{
	return mount->wanted.length || mount->unwanted.length;
}

static bool has_due_job(const struct digest_queue *queue,
			struct mount_queue *mount)
{
	const struct digest_job *oldest = g_queue_peek_head(&mount->unwanted);

	return mount->wanted.length ||
	       (oldest && (!oldest->may_wait ||
			   clock_ticks - oldest->since >= UNWANTED_TICKS ||
			   user_quota(mount->owner.user).waiting >
				   (int)queue->max_waiting / UNWANTED_SHARE));
}

static struct digest_job *take_next(struct mount_queue *mount)
{
	GQueue *jobs = mount->wanted.length ? &mount->wanted : &mount->unwanted;
	struct digest_job *job = g_queue_pop_head_link(jobs)->data;

	job->mount = NULL;
	quota_add(mount->owner, (struct quota){ .waiting = -1 });
	return job;
}

/* Lower goes first. It favours those with few workers, so slow files delay no others. */
static unsigned int rank(const struct mount_queue *mount)
{
	struct quota own = quota_of(mount->owner);
	struct quota user = user_quota(mount->owner.user);

	if (own.running + own.released >= MOUNT_WORKERS ||
	    user.running >= USER_WORKERS || user.released >= USER_STUCK)
		return UINT_MAX;
	return !mount->wanted.length << 16 | user.running << 8 | own.running;
}

/* NULL if no job may start. */
static struct mount_queue *choose_mount(struct digest_queue *queue)
{
	struct mount_queue *mount, *best = NULL;
	unsigned int lowest = UINT_MAX;
	GHashTableIter at;

	g_hash_table_iter_init(&at, queue->mounts);
	while (g_hash_table_iter_next(&at, (void **)&mount, NULL)) {
		if (has_due_job(queue, mount) && rank(mount) < lowest) {
			best = mount;
			lowest = rank(mount);
		}
	}
	return best;
}

static gboolean on_worker_end(int pidfd, GIOCondition condition, void *data)
{
	struct digest_job *job = data;
	GError *error = NULL;
	GBytes *digest = helper_finish(job->worker, &error);

	g_queue_unlink(&job->queue->running, &job->link);
	job->queue->done(job->queue->context, job, digest, error);
	return G_SOURCE_REMOVE;
}

static void start(struct digest_queue *queue, struct mount_queue *mount)
{
	struct digest_job *job = take_next(mount);
	struct digest_request asked = { *job->file, job->early };
	struct helper_request request = {
		.data = &asked,
		.size = sizeof(asked),
		.fds = { 1, { job->path_fd } },
		.user = mount->owner.user,
		.mount = mount->owner.mount,
	};
	GError *error = NULL;

	job->worker = helper_start(&digest_worker, &request, &error);
	if (!job->worker) {
		queue->done(queue->context, job, NULL, error);
		return;
	}
	job->since = clock_ticks;
	job->watch = g_unix_fd_add(helper_pidfd(job->worker), G_IO_IN,
				   on_worker_end, job);
	g_queue_push_tail_link(&queue->running, &job->link);
}

static bool has_room(struct digest_queue *queue)
{
	const struct digest_job *job = g_queue_peek_nth(
		&queue->running, queue->running.length - BUSY_WORKERS);

	return queue->running.length < MAX_WORKERS &&
	       (!job || clock_ticks - job->since >= SLOW_WORKER);
}

void digest_queue_run(struct digest_queue *queue)
{
	struct mount_queue *mount;

	while (has_room(queue) && (mount = choose_mount(queue)))
		start(queue, mount);
}

static struct digest_job *abandon_oldest(struct digest_queue *queue)
{
	struct digest_job *job = g_queue_pop_head_link(&queue->running)->data;

	g_source_remove(job->watch);
	helper_abandon(job->worker);
	return job;
}

/* Fails the jobs that stuck workers would block for ever. True if the queue is empty. */
static gboolean refuse_hopeless(void *key, void *value, void *unused)
{
	struct mount_queue *mount = key;
	int stuck = quota_of(mount->owner).released;

	if (stuck >= MOUNT_WORKERS ||
	    user_quota(mount->owner.user).released >= USER_STUCK)
		while (has_jobs(mount))
			refuse(take_next(mount),
			       stuck ? "its file system does not answer" :
				       "its user's other file systems do not answer");
	return !has_jobs(mount);
}

void digest_queue_tick(struct digest_queue *queue)
{
	const struct digest_job *oldest;

	/* First, so that the workers that are killed below get a tick to end. */
	g_hash_table_foreach_remove(queue->mounts, refuse_hopeless, NULL);
	while ((oldest = g_queue_peek_head(&queue->running)) &&
	       clock_ticks - oldest->since >= DIGEST_TIMEOUT) {
		g_autofree char *why =
			g_strdup_printf("reading it took over %d seconds",
					DIGEST_TIMEOUT / TICKS_PER_S);

		refuse(abandon_oldest(queue), why);
	}
}

static void mount_free(void *mount)
{
	while (has_jobs(mount))
		take_next(mount);
	g_free(mount);
}

struct digest_queue *digest_queue_create(unsigned int max_waiting,
					 digest_done_fn *done, void *context)
{
	struct digest_queue *queue = g_new(struct digest_queue, 1);

	*queue = (struct digest_queue){
		.max_waiting = max_waiting,
		.done = done,
		.context = context,
		.mounts = g_hash_table_new_full(g_int64_hash, g_int64_equal,
						mount_free, NULL),
	};
	return queue;
}

void digest_queue_destroy(struct digest_queue *queue)
{
	while (queue->running.length)
		abandon_oldest(queue);
	g_hash_table_unref(queue->mounts);
	g_free(queue);
}
