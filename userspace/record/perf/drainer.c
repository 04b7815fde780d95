// SPDX-License-Identifier: GPL-2.0
#include "record/perf/drainer.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/units.h"
#include "record/perf/threading.h"

/* Of all that is spilled. Past these the reader is woken, it is hurried, and rings fill. */
#define WAKE_BYTES (2 * MIB)
#define HURRY_BYTES (8 * MIB)
#define MAX_BYTES (64 * MIB)

/* The largest records leave a quarter of it unused, and each thread holds some. */
#define RESERVED_BYTES (MAX_BYTES * 3 / 2)

/* Each has a fair share of its own. While one waits for a CPU, epoll wakes the next. */
#define NR_THREADS 16

#define MAX_EVENTS 64

struct drainer {
	struct ring *rings;
	size_t count;
	struct spill *spill;
	int epoll; /* of the rings, and of @stop without one */
	int stop;
	int wake;
	pid_t reader;
	int reader_nice; /* its usual value */
	bool hurried; /* atomic, and set after the priority */
	GThread *threads[NR_THREADS];
};

static uint64_t count_spilled(const struct drainer *drainer)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < drainer->count; i++)
		bytes += ring_spilled(&drainer->rings[i]);
	return bytes;
}

/* A wait that loses its stack is still recorded, so those give way to the rest. */
static uint64_t spill(struct ring *ring, struct spill_cursor *to,
		      uint64_t spilled)
{
	uint64_t most = ring->stream->of_waits ? MAX_BYTES / 2 : MAX_BYTES;

	return spilled < most ? ring_spill(ring, to, most - spilled) : 0;
}

static void *run(void *data)
{
	struct epoll_event events[MAX_EVENTS];
	struct drainer *drainer = data;
	struct spill_cursor cursor = { .spill = drainer->spill };

	threading_raise_priority();
	for (;;) {
		int ready = epoll_wait(drainer->epoll, events, MAX_EVENTS, -1);
		uint64_t bytes = count_spilled(drainer);

		for (int i = 0; i < ready; i++) {
			if (!events[i].data.ptr)
				return NULL;
			bytes += spill(events[i].data.ptr, &cursor, bytes);
		}
		if (bytes >= HURRY_BYTES) {
			threading_hurry(drainer->reader);
			__atomic_store_n(&drainer->hurried, true,
					 __ATOMIC_RELEASE);
		}
		if (bytes >= WAKE_BYTES)
			eventfd_write(drainer->wake, 1);
	}
}

static bool watch(struct drainer *drainer, int fd, struct ring *ring)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = ring };

	return !epoll_ctl(drainer->epoll, EPOLL_CTL_ADD, fd, &event);
}

static bool set_up(struct drainer *drainer, GError **error)
{
	bool watched = drainer->epoll >= 0 && drainer->stop >= 0 &&
		       drainer->wake >= 0 &&
		       watch(drainer, drainer->stop, NULL);

	for (size_t i = 0; watched && i < drainer->count; i++)
		watched = watch(drainer, drainer->rings[i].fd,
				&drainer->rings[i]);
	if (!watched)
		return fail_errno(error, "cannot wait for perf events");
	drainer->spill = spill_create(RESERVED_BYTES);
	if (!drainer->spill)
		return fail_errno(error, "cannot reserve memory for samples");
	for (int i = 0; i < NR_THREADS; i++)
		drainer->threads[i] =
			threading_start("profile-drain", run, drainer);
	return drainer->threads[0] ||
	       fail(error,
		    "cannot start a thread; raise 'ulimit -u', or the cgroup's pids.max");
}

struct drainer *drainer_create(struct ring *rings, size_t count, GError **error)
{
	struct drainer *drainer = g_new(struct drainer, 1);

	*drainer = (struct drainer){
		.rings = rings,
		.count = count,
		.epoll = epoll_create1(EPOLL_CLOEXEC),
		.stop = eventfd(0, EFD_CLOEXEC),
		.wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
		.reader = gettid(),
		.reader_nice = getpriority(PRIO_PROCESS, gettid()),
	};
	if (!set_up(drainer, error))
		g_clear_pointer(&drainer, drainer_destroy);
	return drainer;
}

/* In this order, a thread that hurries the reader meanwhile cannot leave it raised for good. */
static void end_hurry(struct drainer *drainer)
{
	if (__atomic_exchange_n(&drainer->hurried, false, __ATOMIC_SEQ_CST))
		threading_set_nice(drainer->reader_nice);
}

void drainer_destroy(struct drainer *drainer)
{
	if (!drainer)
		return;
	eventfd_write(drainer->stop, 1);
	for (int i = 0; i < NR_THREADS; i++)
		if (drainer->threads[i])
			g_thread_join(drainer->threads[i]);
	end_hurry(drainer);
	spill_destroy(drainer->spill);
	if (drainer->epoll >= 0)
		close(drainer->epoll);
	if (drainer->stop >= 0)
		close(drainer->stop);
	if (drainer->wake >= 0)
		close(drainer->wake);
	g_free(drainer);
}

int drainer_fd(const struct drainer *drainer)
{
	return drainer->wake;
}

void drainer_caught_up(struct drainer *drainer)
{
	spill_trim(drainer->spill, HURRY_BYTES);
	end_hurry(drainer);
}
