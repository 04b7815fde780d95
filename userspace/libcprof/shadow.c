// SPDX-License-Identifier: GPL-2.0
/*
 * The lifetime of shadow stacks: threads that start and end, forks, and the
 * exit.
 */
#include "libcprof/shadow.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#define FIRST_FRAMES 100
#define MAX_LEVEL 8
/* Later threads take over the trees of ended ones. */
#define THREADS_KEPT_APART 256

THREAD_LOCAL struct shadow_stack *cprof_shadow;

/* The session in which this thread could get no shadow stack. */
static THREAD_LOCAL uint64_t refused;

static pthread_key_t exit_key;
static bool has_exit_key;

static size_t frames_size(const struct shadow_stack *shadow)
{
	return (shadow->last + 1 - shadow->frames) * sizeof(*shadow->frames);
}

static bool grow_stack(struct shadow_stack *shadow)
{
	size_t size = frames_size(shadow), depth = shadow->top - shadow->frames;
	struct frame *frames =
		mremap(shadow->frames, size, 2 * size, MREMAP_MAYMOVE);

	if (frames == MAP_FAILED)
		return false;
	shadow->frames = frames;
	shadow->top = frames + depth;
	shadow->last = frames + 2 * size / sizeof(*frames) - 1;
	return true;
}

/* Threads often name themselves after their first call. */
static void save_thread_name(const struct shadow_stack *shadow)
{
	prctl(PR_GET_NAME, shadow->records[shadow->thread].name);
}

static struct place find_place(struct shadow_stack *shadow,
			       const struct frame *frame)
{
	uint32_t context = shadow->top->place.context;
	struct map_entry entry = {
		.key = frame->uncertain ? UINT64_MAX : frame->function,
		.scope = context,
	};
	const struct map_entry *known =
		map_find(&shadow->cache, entry.key, entry.scope);
	struct place place;

	if (known)
		return (struct place){ known->value, known->extra };
	/* A signal handler forked while this hook was under way. */
	if (!shadow_is_own(shadow))
		return shadow->top->place;

	place = cprof_paths_find(cprof_process_lock(), shadow, context, frame);
	cprof_process_unlock();
	save_thread_name(shadow);
	entry.value = place.node;
	entry.extra = place.context;
	cprof_map_put(&shadow->cache, entry);
	return place;
}

bool cprof_shadow_push(struct shadow_stack *shadow, struct frame frame)
{
	if (shadow->top == shadow->last && !grow_stack(shadow))
		return false;
	frame.place = find_place(shadow, &frame);
	shadow->top[1] = frame;
	shadow_set_top(shadow, shadow->top + 1);
	return true;
}

void cprof_shadow_release(struct shadow_stack *shadow)
{
	if (shadow->borrowed_at && shadow->top == shadow->frames) {
		shadow->outer->lent +=
			shadow->cursor->now.since - shadow->borrowed_at;
		shadow->borrowed_at = 0;
	}
	shadow_order();
	shadow->busy = 0;
}

void cprof_shadow_abandon(struct shadow_stack *shadow)
{
	struct shadow_stack *innermost = shadow;

	while (innermost->inner)
		innermost = innermost->inner;
	for (; innermost != shadow->outer; innermost = innermost->outer) {
		shadow_charge(innermost, shadow_epoch(innermost));
		shadow_set_top(innermost, innermost->frames);
		cprof_shadow_release(innermost);
	}
}

static void retire(void *unused)
{
	struct shadow_stack *shadow = cprof_shadow;
	struct process *process;
	struct critical critical;

	if (!shadow_is_own(shadow))
		return;
	cprof_critical_begin(&critical);
	cprof_shadow_abandon(shadow);
	save_thread_name(shadow);
	cprof_shadow = NULL;
	process = cprof_process_lock();
	shadow->next_retired = process->retired;
	process->retired = shadow;
	cprof_process_unlock();
	cprof_critical_end(&critical);
}

static void destroy(struct shadow_stack *shadow)
{
	cprof_free(shadow->frames, frames_size(shadow));
	cprof_free(shadow, sizeof(*shadow));
}

static struct shadow_stack *create(struct process *process,
				   struct shadow_stack *outer)
{
	struct shadow_stack *shadow = cprof_allocate(sizeof(*shadow));

	if (!shadow)
		return NULL;
	shadow->process = process;
	shadow->session = process->session;
	shadow->outer = outer;
	shadow->level = outer ? outer->level + 1 : 0;
	shadow->frames = cprof_allocate(FIRST_FRAMES * sizeof(*shadow->frames));
	if (!shadow->frames) {
		cprof_free(shadow, sizeof(*shadow));
		return NULL;
	}
	shadow->top = shadow->frames;
	shadow->last = shadow->frames + FIRST_FRAMES - 1;
	shadow->frames->sp = UINTPTR_MAX;
	if (cprof_paths_add_root(process, shadow))
		return shadow;
	destroy(shadow);
	return NULL;
}

static struct shadow_stack *shadow_for_thread(struct process *process)
{
	struct shadow_stack *shadow = process->retired;

	if (!has_exit_key)
		has_exit_key = !pthread_key_create(&exit_key, retire);
	if (!shadow || process->nr_threads < THREADS_KEPT_APART) {
		process->nr_threads++;
		return create(process, NULL);
	}
	process->retired = shadow->next_retired;
	shadow->records[shadow->thread].tid = 0;
	return shadow;
}

/* Adds a shadow stack inside @outer or, if that is NULL, the thread's first. */
static struct shadow_stack *add_shadow(struct shadow_stack *outer)
{
	struct process *process = cprof_process_lock();
	struct shadow_stack *shadow = NULL;

	if (!process)
		return NULL;
	if (process->store.header)
		shadow = outer ? create(process, outer) :
				 shadow_for_thread(process);
	if (!shadow && !outer)
		refused = process->session;
	cprof_process_unlock();

	*(outer ? &outer->inner : &cprof_shadow) = shadow;
	if (shadow && !outer && has_exit_key)
		pthread_setspecific(exit_key, shadow);
	return shadow;
}

/* A child goes on in its parent's functions, but has not called them. */
static void inherit(struct shadow_stack *old)
{
	struct shadow_stack *shadow = add_shadow(NULL);

	for (struct frame *frame = old->frames; shadow && frame < old->top;)
		cprof_shadow_push(shadow, *++frame);
	if (shadow)
		shadow_skip_time(shadow);
}

static struct shadow_stack *first_idle(struct shadow_stack **outer)
{
	struct shadow_stack *shadow = cprof_shadow;

	for (*outer = NULL; shadow && shadow->busy; shadow = shadow->inner)
		*outer = shadow;
	return shadow;
}

static struct shadow_stack *prepare(void)
{
	struct shadow_stack *shadow, *outer;
	uint64_t version;

	if (cprof_shadow && !shadow_is_own(cprof_shadow))
		inherit(cprof_shadow);
	shadow = first_idle(&outer);
	if (!shadow && (!outer || outer->level < MAX_LEVEL))
		shadow = add_shadow(outer);
	if (!shadow)
		return NULL;
	version = __atomic_load_n(&shadow->process->version, __ATOMIC_ACQUIRE);
	if (shadow->version != version)
		cprof_map_clear(&shadow->cache);
	shadow->version = version;
	return shadow;
}

struct shadow_stack *cprof_shadow_acquire(uintptr_t sp)
{
	struct shadow_stack *outer, *shadow = first_idle(&outer);
	struct critical critical;

	if (cprof_in_critical || (refused && refused == cprof_process->session))
		return NULL;
	if (!shadow_is_ready(shadow)) {
		cprof_critical_begin(&critical);
		shadow = prepare();
		cprof_critical_end(&critical);
		if (!shadow)
			return NULL;
	}
	shadow->busy = sp;
	shadow_order();
	if (shadow->outer && shadow->top == shadow->frames) {
		shadow->frames->place.context =
			shadow->outer->top->place.context;
		shadow->borrowed_at = cprof_ticks(shadow->clock);
	}
	return shadow;
}

void cprof_lose_call(void)
{
	if (!cprof_in_critical && cprof_process && cprof_process->store.header)
		__atomic_add_fetch(&cprof_process->store.header->lost_calls, 1,
				   __ATOMIC_RELAXED);
}

/* Threads that are still running are cut off here; hooks go on working. */
static __attribute__((destructor)) void save_exit_time(void)
{
	struct cprof_header *header =
		cprof_process ? cprof_process->store.header : NULL;

	if (header)
		header->exited = cprof_ticks(header->clock);
	if (shadow_is_own(cprof_shadow))
		save_thread_name(cprof_shadow);
}
