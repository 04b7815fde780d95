// SPDX-License-Identifier: GPL-2.0
#include "record/perf/worker.h"

#include "base/units.h"
#include "record/perf/threading.h"

#define LAST_JOB_US 100000

struct worker {
	void (*work)(void *job);
	GAsyncQueue *to_do; /* the worker itself stands for the end, in both */
	GAsyncQueue *done;
	GDestroyNotify free_job;
	GThread *thread;
	unsigned int load;
};

static void drain(struct worker *worker, GAsyncQueue *queue)
{
	void *job;

	while ((job = g_async_queue_try_pop(queue)))
		if (job != worker)
			worker->free_job(job);
	g_async_queue_unref(queue);
}

static void clear(void *data)
{
	struct worker *worker = data;

	drain(worker, worker->to_do);
	drain(worker, worker->done);
}

static void *run(void *data)
{
	struct worker *worker = data;
	void *job;

	do {
		job = g_async_queue_pop(worker->to_do);
		if (job != worker)
			worker->work(job);
		g_async_queue_push(worker->done, job);
	} while (job != worker);
	g_atomic_rc_box_release_full(worker, clear);
	return NULL;
}

static void start(struct worker *worker)
{
	worker->thread = threading_start("profile-look", run,
					 g_atomic_rc_box_acquire(worker));
	if (!worker->thread)
		g_atomic_rc_box_release(worker);
}

struct worker *worker_create(void (*work)(void *job), GDestroyNotify free_job)
{
	struct worker *worker = g_atomic_rc_box_new0(struct worker);

	worker->work = work;
	worker->free_job = free_job;
	worker->to_do = g_async_queue_new();
	worker->done = g_async_queue_new();
	return worker;
}

static void end_thread(struct worker *worker)
{
	void *job;

	g_async_queue_push_front(worker->to_do, worker);
	while ((job = g_async_queue_timeout_pop(worker->done, LAST_JOB_US)) &&
	       job != worker)
		worker->free_job(job);
	if (job)
		g_thread_join(worker->thread);
	else
		g_thread_unref(worker->thread);
}

void worker_destroy(struct worker *worker)
{
	if (!worker)
		return;
	if (worker->thread)
		end_thread(worker);
	g_atomic_rc_box_release_full(worker, clear);
}

void worker_add(struct worker *worker, void *job)
{
	if (!worker->thread)
		start(worker);
	if (!worker->thread) {
		worker->free_job(job);
		return;
	}
	worker->load++;
	g_async_queue_push(worker->to_do, job);
}

void *worker_take(struct worker *worker, uint64_t timeout)
{
	void *job = NULL;

	if (worker->load)
		job = timeout ? g_async_queue_timeout_pop(worker->done,
							  timeout / NS_PER_US) :
				g_async_queue_try_pop(worker->done);
	worker->load -= !!job;
	return job;
}

unsigned int worker_load(const struct worker *worker)
{
	return worker->load;
}
