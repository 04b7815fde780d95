// SPDX-License-Identifier: GPL-2.0
/* The life of lanes: threads that start and end, forks, and the exit. */
#include "libcprof/lane.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "libcprof/interpose.h"
#include "libcprof/paths.h"
#include "libcprof/run.h"

#define FIRST_FRAMES 100
#define MAX_LEVEL 8
/* Later threads take over the trees of ended ones. */
#define THREADS_KEPT_APART 256

THREAD_LOCAL struct lane *cprof_lane;

/* The session in which this thread could get no lane. */
static THREAD_LOCAL uint64_t refused;

static pthread_key_t exit_key;
static bool has_exit_key;

static size_t frames_size(const struct lane *lane)
{
	return (lane->last + 1 - lane->frames) * sizeof(*lane->frames);
}

static bool grow_stack(struct lane *lane)
{
	size_t size = frames_size(lane), depth = lane->top - lane->frames;
	struct frame *frames =
		mremap(lane->frames, size, 2 * size, MREMAP_MAYMOVE);

	if (frames == MAP_FAILED)
		return false;
	lane->frames = frames;
	lane->top = frames + depth;
	lane->last = frames + 2 * size / sizeof(*frames) - 1;
	return true;
}

/* Threads often name themselves after their first call. */
static void note_name(const struct lane *lane)
{
	prctl(PR_GET_NAME, lane->records[lane->thread].name);
}

static struct place find_place(struct lane *lane, const struct frame *frame)
{
	uint32_t context = lane->top->place.context;
	struct map_entry entry = {
		.key = frame->uncertain ? UINT64_MAX : frame->function,
		.scope = context,
	};
	const struct map_entry *known =
		map_find(&lane->cache, entry.key, entry.scope);
	struct place place;

	if (known)
		return (struct place){ known->value, known->extra };
	/* A signal handler forked while this hook was under way. */
	if (!lane_is_own(lane))
		return lane->top->place;

	place = cprof_paths_find(cprof_process_lock(), lane, context, frame);
	cprof_process_unlock();
	note_name(lane);
	entry.value = place.node;
	entry.extra = place.context;
	cprof_map_put(&lane->cache, entry);
	return place;
}

bool cprof_lane_push(struct lane *lane, struct frame frame)
{
	if (lane->top == lane->last && !grow_stack(lane))
		return false;
	frame.place = find_place(lane, &frame);
	lane->top[1] = frame;
	lane_set_top(lane, lane->top + 1);
	return true;
}

void cprof_lane_release(struct lane *lane)
{
	if (lane->borrowed_at && lane->top == lane->frames) {
		lane->outer->lent +=
			lane->cursor->now.since - lane->borrowed_at;
		lane->borrowed_at = 0;
	}
	lane_order();
	lane->busy = 0;
}

void cprof_lane_abandon(struct lane *lane)
{
	struct lane *innermost = lane;

	while (innermost->inner)
		innermost = innermost->inner;
	for (; innermost != lane->outer; innermost = innermost->outer) {
		lane_charge(innermost, lane_epoch(innermost));
		lane_set_top(innermost, innermost->frames);
		cprof_lane_release(innermost);
	}
}

static void retire(void *unused)
{
	struct lane *lane = cprof_lane;
	struct process *process;
	struct quiet quiet;

	if (!lane_is_own(lane))
		return;
	cprof_quiet_begin(&quiet);
	cprof_lane_abandon(lane);
	note_name(lane);
	cprof_lane = NULL;
	process = cprof_process_lock();
	lane->next_retired = process->retired;
	process->retired = lane;
	cprof_process_unlock();
	cprof_quiet_end(&quiet);
}

static void destroy(struct lane *lane)
{
	cprof_free(lane->frames, frames_size(lane));
	cprof_free(lane, sizeof(*lane));
}

static struct lane *create(struct process *process, struct lane *outer)
{
	struct lane *lane = cprof_allocate(sizeof(*lane));

	if (!lane)
		return NULL;
	lane->process = process;
	lane->session = process->session;
	lane->outer = outer;
	lane->level = outer ? outer->level + 1 : 0;
	lane->frames = cprof_allocate(FIRST_FRAMES * sizeof(*lane->frames));
	if (!lane->frames) {
		cprof_free(lane, sizeof(*lane));
		return NULL;
	}
	lane->top = lane->frames;
	lane->last = lane->frames + FIRST_FRAMES - 1;
	lane->frames->sp = UINTPTR_MAX;
	if (cprof_paths_plant(process, lane))
		return lane;
	destroy(lane);
	return NULL;
}

static struct lane *lane_for_thread(struct process *process)
{
	struct lane *lane = process->retired;

	if (!has_exit_key)
		has_exit_key = !pthread_key_create(&exit_key, retire);
	if (!lane || process->nr_threads < THREADS_KEPT_APART) {
		process->nr_threads++;
		return create(process, NULL);
	}
	process->retired = lane->next_retired;
	lane->records[lane->thread].tid = 0;
	return lane;
}

/* An inner lane of @outer, or with NULL the thread's first. */
static struct lane *add_lane(struct lane *outer)
{
	struct process *process = cprof_process_lock();
	struct lane *lane = NULL;

	if (!process)
		return NULL;
	if (process->store.header)
		lane = outer ? create(process, outer) :
			       lane_for_thread(process);
	if (!lane && !outer)
		refused = process->session;
	cprof_process_unlock();

	*(outer ? &outer->inner : &cprof_lane) = lane;
	if (lane && !outer && has_exit_key)
		pthread_setspecific(exit_key, lane);
	return lane;
}

/* A child goes on in its parent's functions, but has not called them. */
static void inherit(struct lane *old)
{
	struct lane *lane = add_lane(NULL);

	for (struct frame *frame = old->frames; lane && frame < old->top;)
		cprof_lane_push(lane, *++frame);
	if (lane)
		lane_skip_time(lane);
}

static struct lane *first_idle(struct lane **outer)
{
	struct lane *lane = cprof_lane;

	for (*outer = NULL; lane && lane->busy; lane = lane->inner)
		*outer = lane;
	return lane;
}

static struct lane *prepare(void)
{
	struct lane *lane, *outer;
	uint64_t version;

	if (cprof_lane && !lane_is_own(cprof_lane))
		inherit(cprof_lane);
	lane = first_idle(&outer);
	if (!lane && (!outer || outer->level < MAX_LEVEL))
		lane = add_lane(outer);
	if (!lane)
		return NULL;
	version = __atomic_load_n(&lane->process->version, __ATOMIC_ACQUIRE);
	if (lane->version != version)
		cprof_map_clear(&lane->cache);
	lane->version = version;
	return lane;
}

struct lane *cprof_lane_acquire(uintptr_t sp)
{
	struct lane *outer, *lane = first_idle(&outer);
	struct quiet quiet;

	if (cprof_is_quiet || (refused && refused == cprof_process->session))
		return NULL;
	if (!lane_is_ready(lane)) {
		cprof_quiet_begin(&quiet);
		lane = prepare();
		cprof_quiet_end(&quiet);
		if (!lane)
			return NULL;
	}
	lane->busy = sp;
	lane_order();
	if (lane->outer && lane->top == lane->frames) {
		lane->frames->place.context = lane->outer->top->place.context;
		lane->borrowed_at = cprof_ticks(lane->clock);
	}
	return lane;
}

void cprof_lose_call(void)
{
	if (!cprof_is_quiet && cprof_process && cprof_process->store.header)
		__atomic_add_fetch(&cprof_process->store.header->lost_calls, 1,
				   __ATOMIC_RELAXED);
}

/* A child that never calls a hook must not keep its parent's file locked. */
static void in_child(void)
{
	struct quiet quiet;

	if (!cprof_process || cprof_process->session)
		return;
	cprof_quiet_begin(&quiet);
	cprof_process_leave_parent(cprof_lane && cprof_lane->busy);
	cprof_quiet_end(&quiet);
}

/* Other constructors may have called hooks before this one runs. */
static __attribute__((constructor)) void set_up(void)
{
	struct quiet quiet;

	pthread_atfork(NULL, NULL, in_child);
	cprof_interpose_init();
	cprof_quiet_begin(&quiet);
	cprof_run();
	cprof_quiet_end(&quiet);
}

/* Threads that are still running are cut off here; hooks go on working. */
static __attribute__((destructor)) void note_exit(void)
{
	struct cprof_header *header =
		cprof_process ? cprof_process->store.header : NULL;

	if (header)
		header->exited = cprof_ticks(header->clock);
	if (lane_is_own(cprof_lane))
		note_name(cprof_lane);
}
