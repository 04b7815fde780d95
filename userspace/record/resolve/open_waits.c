// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/open_waits.h"

/* Longer than a record can stay in the backlog. */
#define ENDED_TIMEOUT (3 * DIGEST_TIMEOUT)

/* A wait's records come through different rings, so its end can overtake its listing. */
struct waiter {
	struct sprof_wait *wait; /* or NULL; its start moves on with each file */
	uint64_t began; /* of that wait, as the capture has it */
	uint64_t ended; /* when the latest wait began that is known to be over */
	uint64_t tick; /* at which that became known */
};

struct open_waits {
	struct samples *samples;
	struct objects *objects;
	struct lru *codes;
	bool on_demand;
	bool lack_frames;
	GHashTable *waiters; /* by TID */
	/* How many frames of the waits are in each object, and in each interpreted code. */
	GHashTable *frames;
};

/* The part of @weight, spread from @from to @until, that comes before @time. */
static uint64_t weight_before(uint64_t weight, uint64_t from, uint64_t until,
			      uint64_t time)
{
	if (time >= until)
		return weight;
	return time <= from ? 0 :
			      (unsigned __int128)weight * (time - from) /
				      (until - from);
}

static void weigh_before(const struct sprof_wait *wait, uint64_t time,
			 uint64_t *blocked, uint64_t *all)
{
	*blocked = weight_before(wait->blocked_weight, wait->began, wait->woken,
				 time);
	*all = *blocked +
	       weight_before(wait->sample.weight - wait->blocked_weight,
			     wait->woken, wait->sample.time, time);
}

void wait_drop_before(struct sprof_wait *wait, uint64_t time)
{
	uint64_t blocked, all;

	if (time <= wait->began)
		return;
	weigh_before(wait, time, &blocked, &all);
	wait->blocked_weight -= blocked;
	wait->sample.weight -= all;
	wait->began = time;
	wait->woken = MAX(wait->woken, time);
	wait->sample.time = MAX(wait->sample.time, time);
}

void wait_drop_after(struct sprof_wait *wait, uint64_t time)
{
	uint64_t blocked, all;

	weigh_before(wait, time, &blocked, &all);
	wait->blocked_weight = blocked;
	wait->sample.weight = all;
	wait->sample.time = time;
	wait->flags |= SPROF_WAIT_UNFINISHED | WAIT_IS_FIRST_PART;
	if (wait->woken >= time) {
		wait->woken = time;
		wait->waker = (struct sprof_waker){};
	}
}

struct sprof_wait *wait_copy(const struct sprof_wait *wait)
{
	size_t size = sample_bare_size(&wait->sample);
	struct sprof_wait *copy = g_memdup2(wait, size);

	copy->sample.head.size = size;
	copy->sample.name_bytes = 0;
	return copy;
}

static void count_frames(struct open_waits *open, const struct sprof_wait *wait,
			 int change)
{
	const __u64 *frames = sample_user_frames(&wait->sample);

	for (unsigned int i = 0; i < wait->sample.nr_user; i++) {
		void *id = GSIZE_TO_POINTER(
			frames[i] & SPROF_FRAME_INTERPRETED ?
				frames[i] & ~(uint64_t)SPROF_NO_POSITION :
				SPROF_FRAME_OBJECT(frames[i]));
		intptr_t count;

		if (frames[i] & SPROF_FRAME_ADDRESS)
			continue;
		count = (intptr_t)g_hash_table_lookup(open->frames, id) +
			change;
		if (count)
			g_hash_table_insert(open->frames, id, (void *)count);
		else
			g_hash_table_remove(open->frames, id);
	}
}

static void drop_wait(struct open_waits *open, struct waiter *waiter)
{
	if (waiter->wait)
		count_frames(open, waiter->wait, -1);
	g_clear_pointer(&waiter->wait, g_free);
}

static struct waiter *waiter_of(struct open_waits *open,
				const struct sprof_wait *wait)
{
	void *tid = GUINT_TO_POINTER(wait->sample.tid);
	struct waiter *waiter = g_hash_table_lookup(open->waiters, tid);

	if (!waiter) {
		waiter = g_new0(struct waiter, 1);
		g_hash_table_insert(open->waiters, tid, waiter);
	}
	return waiter;
}

static bool is_blocked(const struct sprof_wait *wait)
{
	return wait->woken == wait->sample.time;
}

/* Only its times tell whether the thread is blocked, and that must not change. */
static void move_start(struct sprof_wait *wait, uint64_t time)
{
	bool blocked = is_blocked(wait);

	wait->began = MAX(wait->began, time);
	wait->sample.time = MAX(wait->sample.time, time + 1);
	wait->woken = blocked ? wait->sample.time : MAX(wait->woken, time);
}

static bool has_interpreted(const struct sprof_wait *wait)
{
	const __u64 *frames = sample_user_frames(&wait->sample);

	for (unsigned int i = 0; i < wait->sample.nr_user; i++)
		if (frames[i] & SPROF_FRAME_INTERPRETED)
			return true;
	return false;
}

/* A walk that the module finished had every table, and so every layout. */
static bool lacks_interpreted(struct open_waits *open,
			      const struct sprof_wait *wait)
{
	const __u64 *frames = sample_user_frames(&wait->sample);

	if (!(wait->sample.flags & SAMPLE_FROM_COPY) || has_interpreted(wait))
		return false;
	for (unsigned int i = 0; i < wait->sample.nr_user; i++) {
		const struct object *object =
			frame_has_object(frames[i]) ?
				objects_use(open->objects,
					    SPROF_FRAME_OBJECT(frames[i])) :
				NULL;

		if (object && object->interpreter)
			return true;
	}
	return false;
}

/* @wait is @held, listed once more. */
static bool has_news(const struct sprof_wait *wait,
		     const struct sprof_wait *held)
{
	if (is_blocked(wait) != is_blocked(held))
		return is_blocked(held);
	return has_interpreted(wait) && !has_interpreted(held);
}

bool open_waits_lack_frames(const struct open_waits *open)
{
	return open->lack_frames;
}

void open_waits_expect_again(struct open_waits *open)
{
	open->lack_frames = false;
}

void open_waits_add(struct open_waits *open, const struct sprof_wait *wait)
{
	struct waiter *waiter = waiter_of(open, wait);
	bool again = waiter->wait && wait->began == waiter->began;
	uint64_t from = again ? waiter->wait->began : wait->began;

	if (wait->began <= waiter->ended || wait->began < waiter->began ||
	    (again && !has_news(wait, waiter->wait)))
		return;
	open->lack_frames |= !again && lacks_interpreted(open, wait);
	drop_wait(open, waiter);
	waiter->began = wait->began;
	waiter->wait = wait_copy(wait);
	move_start(waiter->wait, from);
	count_frames(open, wait, 1);
	if (!open->on_demand)
		samples_write(open->samples, &waiter->wait->sample, true);
}

/* An end that found no room in its ring comes without stacks. */
static struct sprof_wait *with_stacks_of(const struct sprof_wait *wait,
					 const struct sprof_wait *listed)
{
	struct sprof_wait *copy = wait_copy(listed);

	*copy = *wait;
	copy->sample = listed->sample;
	copy->sample.time = wait->sample.time;
	copy->sample.weight = wait->sample.weight;
	return copy;
}

struct sprof_wait *open_waits_end(struct open_waits *open,
				  const struct sprof_wait *wait)
{
	struct waiter *waiter = waiter_of(open, wait);
	const struct sprof_wait *listed =
		wait->began == waiter->began ? waiter->wait : NULL;
	struct sprof_wait *rest =
		listed && wait->sample.nr_user < listed->sample.nr_user ?
			with_stacks_of(wait, listed) :
			wait_copy(wait);

	if (listed)
		wait_drop_before(rest, listed->began);
	rest->flags = (rest->flags & ~SPROF_WAIT_WAS_OPEN) |
		      (listed ? WAIT_HAS_OPEN_ROW : 0);
	if (wait->began >= waiter->began)
		drop_wait(open, waiter);
	waiter->ended = MAX(waiter->ended, wait->began);
	waiter->tick = clock_ticks;
	return rest;
}

static void cut_one(void *tid, void *value, void *time)
{
	struct waiter *waiter = value;

	if (waiter->wait)
		move_start(waiter->wait, *(uint64_t *)time);
}

void open_waits_cut(struct open_waits *open, uint64_t time)
{
	g_hash_table_foreach(open->waiters, cut_one, &time);
}

static void write_one(void *tid, void *value, void *samples)
{
	const struct waiter *waiter = value;

	if (waiter->wait)
		samples_write(samples, &waiter->wait->sample, true);
}

void open_waits_write_all(struct open_waits *open)
{
	g_hash_table_foreach(open->waiters, write_one, open->samples);
}

static void keep_alive(void *id, void *count, void *context)
{
	struct open_waits *open = context;

	if ((uintptr_t)id & SPROF_FRAME_INTERPRETED)
		codes_find(open->codes, (uintptr_t)id);
	else
		objects_use(open->objects, GPOINTER_TO_UINT(id));
}

static gboolean is_long_over(void *tid, void *value, void *context)
{
	const struct waiter *waiter = value;

	return !waiter->wait && clock_ticks - waiter->tick > ENDED_TIMEOUT;
}

void open_waits_tick(struct open_waits *open)
{
	g_hash_table_foreach(open->frames, keep_alive, open);
	if (clock_ticks % ENDED_TIMEOUT == 0)
		g_hash_table_foreach_remove(open->waiters, is_long_over, NULL);
}

static void free_waiter(void *waiter)
{
	g_free(((struct waiter *)waiter)->wait);
	g_free(waiter);
}

struct open_waits *open_waits_create(struct samples *samples,
				     struct objects *objects, struct lru *codes,
				     bool on_demand)
{
	struct open_waits *open = g_new(struct open_waits, 1);

	*open = (struct open_waits){
		.samples = samples,
		.objects = objects,
		.codes = codes,
		.on_demand = on_demand,
		.waiters = g_hash_table_new_full(NULL, NULL, NULL, free_waiter),
		.frames = g_hash_table_new(NULL, NULL),
	};
	return open;
}

void open_waits_destroy(struct open_waits *open)
{
	g_hash_table_destroy(open->waiters);
	g_hash_table_destroy(open->frames);
	g_free(open);
}
