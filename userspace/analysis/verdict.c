// SPDX-License-Identifier: GPL-2.0
#include "analysis/verdict.h"

/* The threads with the most time are named, until they have this share of it. */
#define MOST_PERCENT 85

/* One that ran so many times as long as the next is named by itself. */
#define LEADER_TIMES 3

#define ANY_LEVEL UINT_MAX

struct share {
	const struct activity_thread *thread;
	const struct pick *heaviest;
	uint64_t time;
};

static struct share share_of(const struct activity *activity,
			     const struct activity_thread *thread,
			     unsigned int cause, unsigned int level)
{
	struct share share = { .thread = thread };

	for_each_pointer(const struct pick, pick, thread->picks) {
		unsigned int own = elapsed_level(activity, pick->sample);

		if (own % ACTIVITY_CAUSES != cause ||
		    (level == ANY_LEVEL ? thread->idle : own != level))
			continue;
		share.time += pick->weight;
		if (!share.heaviest || pick->weight >= share.heaviest->weight)
			share.heaviest = pick;
	}
	return share;
}

/* @shares are sorted, and are two or more. */
static bool has_leader(const GArray *shares, uint64_t time)
{
	const struct share *first = (const struct share *)shares->data;

	for_each_item(const struct share, share, shares)
		if (share->thread->id.process_id !=
		    first->thread->id.process_id)
			return false;
	return first->time > time / 2 &&
	       first->time >= LEADER_TIMES * first[1].time;
}

static struct culprits find_culprits(const struct activity *activity,
				     unsigned int cause, unsigned int level)
{
	g_autoptr(GHashTable) processes = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) shares = array_of(struct share);
	struct culprits culprits = {};
	uint64_t named = 0;

	for_each_pointer(const struct activity_thread, thread, activity->all) {
		struct share share = share_of(activity, thread, cause, level);

		if (!share.time || thread->role == ACTIVITY_SPROF)
			continue;
		g_array_append_val(shares, share);
		culprits.time += share.time;
	}
	sort_heaviest(shares, struct share, time);
	for_each_item(const struct share, share, shares) {
		if (!culprits.threads++) {
			culprits.first = share->thread;
			culprits.sample = share->heaviest->sample;
		}
		culprits.processes += g_hash_table_add(
			processes,
			GUINT_TO_POINTER(share->thread->id.process_id));
		named += share->time;
		if (percent_of(named, culprits.time) >= MOST_PERCENT)
			break;
	}
	if (cause == ACTIVITY_USER && culprits.threads > 1 &&
	    has_leader(shares, culprits.time))
		culprits.lesser = shares->len - 1;
	return culprits;
}

struct culprits culprits_of_part(const struct activity *activity,
				 const struct elapsed_part *part)
{
	return find_culprits(activity, part->cause, part->level);
}

struct culprits culprits_of_cause(const struct activity *activity,
				  unsigned int cause)
{
	return find_culprits(activity, cause, ANY_LEVEL);
}

uint64_t verdict_wait_length(const struct activity *activity,
			     const struct pick *pick)
{
	const struct model *model = activity->selection->model;
	uint64_t woken = wait_woken_at(model, pick->sample), length = 0;

	for_each_pointer(
		const struct pick, try,
		activity_thread(activity, pick->sample->attr->thread)->picks)
		if (try->sample->state == PROF_STATE_BLOCKED &&
		    try->sample->attr->recording ==
			    pick->sample->attr->recording &&
		    wait_woken_at(model, try->sample) == woken)
			length += try->weight;
	return length;
}

/* From the start of a try to the wake-up is at most the length of the whole wait. */
static uint64_t reach_of(const struct model *model, const struct pick *pick)
{
	return pick ? pick->weight + wait_woken_at(model, pick->sample) -
			       pick->sample->time :
		      0;
}

static void find_longest(struct verdict *verdict,
			 const struct activity *activity,
			 const struct activity_thread *thread)
{
	const struct model *model = activity->selection->model;

	for_each_pointer(const struct pick, pick, thread->picks) {
		const struct model_sample *wait = pick->sample;
		uint64_t reach = reach_of(model, pick);

		if (activity_is_stall(activity, pick) &&
		    reach > reach_of(model, verdict->stall))
			verdict->stall = pick;
		if ((activity_is_held_up(wait) ||
		     (wait->cause == PROF_CAUSE_NETWORK && model_since(wait) &&
		      model_waker_of(wait) != MODEL_WAKER_NOBODY)) &&
		    reach > reach_of(model, verdict->longest))
			verdict->longest = pick;
	}
}

static int longer_stuck(const void *a, const void *b)
{
	return heavier_first((*(struct activity_thread **)a)->stuck->weight,
			     (*(struct activity_thread **)b)->stuck->weight);
}

void verdict_init(struct verdict *verdict, const struct activity *activity)
{
	*verdict = (struct verdict){ .stuck = g_ptr_array_new() };
	elapsed_divide(&verdict->elapsed, activity);
	for_each_pointer(struct activity_thread, thread, activity->all) {
		const struct activity_time *time = &thread->time;

		if (thread->role)
			continue;
		if (thread->stuck)
			g_ptr_array_add(verdict->stuck, thread);
		if (!thread->idle)
			find_longest(verdict, activity, thread);
		else if (time->by_cause[ACTIVITY_KIND(WAIT_CONDITION)] >
			 time->total / 2)
			verdict->spare++;
	}
	g_ptr_array_sort(verdict->stuck, longer_stuck);
}

void verdict_deinit(struct verdict *verdict)
{
	g_ptr_array_unref(verdict->stuck);
}
