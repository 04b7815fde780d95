// SPDX-License-Identifier: GPL-2.0
#include "query/chain.h"

#include "model/waits.h"

/* In periods of the timer: how far away a thread's stack may be borrowed... */
#define BORROWING_REACH 64
/* ...and, without shared ticks, from how far around its state is drawn. */
#define DRAWING_REACH 4

/* A thread of the chain that waits for the next. */
struct level {
	struct timeline *timeline;
	const struct model_sample *wait; /* NULL if it is not yet born */
	uint32_t link;
	uint32_t next; /* the row of its waker or creator */
	uint64_t woken; /* by that thread */
	uint64_t until; /* this level and all before it last so long */
};

void chain_init(struct path_chain *chain, struct timelines *timelines,
		GArray *links)
{
	*chain = (struct path_chain){ .timelines = timelines,
				      .links = links,
				      .levels = array_of(struct level) };
	pairs_init(&chain->places);
	pairs_init(&chain->states);
	pairs_init(&chain->numbers);
}

void chain_deinit(struct path_chain *chain)
{
	pairs_deinit(&chain->numbers);
	pairs_deinit(&chain->states);
	pairs_deinit(&chain->places);
	g_array_unref(chain->levels);
}

/* The last level; an empty chain has one that waits for ever. */
static const struct level *top(const struct path_chain *chain)
{
	static const struct level none = { .woken = UINT64_MAX,
					   .until = UINT64_MAX };

	if (!chain->levels->len)
		return &none;
	return &g_array_index(chain->levels, struct level,
			      chain->levels->len - 1);
}

static struct level pop(struct path_chain *chain)
{
	struct level level = *top(chain);

	level.timeline->on_chain = false;
	chain->levels->len--;
	return level;
}

static uint32_t add_link(struct path_chain *chain, enum path_step step,
			 uint32_t thread, const struct model_sample *sample)
{
	struct path_link link = { top(chain)->link, thread, step, sample };
	uint32_t place = pairs_intern(&chain->places, thread,
				      sample ? sample->stack : 0);
	uint32_t state =
		pairs_intern(&chain->states, place,
			     2 * step + (sample && wait_timed_out(sample)));
	uint32_t number = pairs_intern(&chain->numbers, link.parent, state);

	if (number == chain->links->len)
		g_array_append_val(chain->links, link);
	return number;
}

static void push(struct path_chain *chain, struct level level, uint32_t thread)
{
	level.link = add_link(chain, level.wait ? PATH_WAITED : PATH_UNBORN,
			      thread, level.wait);
	level.until = MIN(level.wait ? level.wait->time : level.woken,
			  top(chain)->until);
	level.timeline->on_chain = true;
	g_array_append_val(chain->levels, level);
}

static struct chain_end end_at(struct path_chain *chain, enum path_step step,
			       const struct model_sample *sample)
{
	return (struct chain_end){
		.link = add_link(chain, step, sample->attr->thread, sample),
		.thread = sample->attr->thread,
		.sample = sample
	};
}

static struct chain_end end_blind(struct path_chain *chain, enum path_step step,
				  uint32_t thread)
{
	return (struct chain_end){ .link = add_link(chain, step, thread, NULL),
				   .thread = thread };
}

/* Nothing is known of @thread, so the time stays with the wait for it. */
static struct chain_end end_outside(struct path_chain *chain, uint32_t thread)
{
	struct chain_end end = end_blind(chain, PATH_OUTSIDE, thread);

	end.sample = top(chain)->wait;
	return end;
}

/*
 * The last level's waker cannot have woken it. If a timeout on the chain was taken for
 * part of a longer wait, that was wrong, and the timeout is the answer.
 */
static struct chain_end end_contradicted(struct path_chain *chain)
{
	struct level *levels = (struct level *)chain->levels->data;
	size_t keep = chain->levels->len;
	struct level last;

	while (keep &&
	       !(levels[keep - 1].wait && levels[keep - 1].wait->retried))
		keep--;
	do
		last = pop(chain);
	while (keep && chain->levels->len >= keep);

	if (!last.wait)
		return end_blind(chain, PATH_CONTRADICTED, last.timeline->row);
	return end_at(chain, keep ? PATH_ENDED : PATH_CONTRADICTED, last.wait);
}

/*
 * A device's interrupt often leaves the wake-up to a kernel thread. What that thread
 * waited for in the meantime has nothing to do with the I/O.
 */
static bool finishes_io(const struct path_chain *chain, uint32_t thread)
{
	const char *name = model_thread(chain->timelines->model, thread)->name;
	const struct model_sample *wait = top(chain)->wait;

	return wait &&
	       (wait->cause == PROF_CAUSE_FILE ||
		wait->cause == PROF_CAUSE_PAGING) &&
	       (g_str_has_prefix(name, "kworker/") ||
		g_str_has_prefix(name, "ksoftirqd/") ||
		g_str_has_prefix(name, "irq/"));
}

/* No wait covers @time. CPU samples say only where the thread ran, never whether. */
static struct chain_end end_running(struct path_chain *chain,
				    const struct ticks *ticks,
				    struct timeline *timeline, uint32_t thread)
{
	uint64_t period = ticks->clock.period, time = chain->time;
	const struct model_sample *sample =
		ticks->shared ? timeline_sample(timeline, time, period) :
		timeline_draw(timeline, time, DRAWING_REACH * period) ?:
				timeline_sample(timeline, time, period);
	bool borrowed = !sample;
	struct chain_end end;

	if (borrowed && ticks_are_lossy(ticks, time))
		return end_blind(chain, PATH_LOST, thread);
	if (borrowed)
		sample = timeline_nearest(timeline, time,
					  BORROWING_REACH * period);
	if (!sample)
		return end_blind(chain, PATH_UNSAMPLED, thread);

	end = end_at(chain, sample->attr->waker ? PATH_SHORT_WAIT : PATH_ENDED,
		     sample);
	end.borrowed = borrowed;
	return end;
}

/* Returns an end with no link if it has added a level instead. */
static struct chain_end follow_wait(struct path_chain *chain,
				    struct timeline *timeline,
				    const struct model_sample *wait)
{
	uint64_t woken = wait_woken_at(chain->timelines->model, wait);

	if (wait->state == PROF_STATE_RUNNABLE)
		return end_at(chain, PATH_ENDED, wait);
	if (wait->time > top(chain)->woken)
		return end_contradicted(chain);
	if (model_waker_of(wait) == MODEL_WAKER_NOBODY)
		return end_at(chain, PATH_UNFINISHED, wait);
	/* If it woke the thread before it first, it had done with its timeouts. */
	if (model_waker_of(wait) == MODEL_WAKER_INTERRUPT ||
	    woken > top(chain)->woken)
		return end_at(chain, PATH_ENDED, wait);

	/* The holder of the GIL ended no wait for it that timed out, and may be blocked itself. */
	if (wait->kind == WAIT_GIL)
		woken = top(chain)->woken;
	push(chain,
	     (struct level){ timeline, wait, .next = wait->attr->waker,
			     .woken = woken },
	     wait->attr->thread);
	return (struct chain_end){};
}

/* Likewise, for the thread that the last level waits for. */
static struct chain_end follow_thread(struct path_chain *chain,
				      const struct ticks *ticks)
{
	uint32_t thread = top(chain)->next ?: chain->start->row;
	struct timeline *timeline =
		timeline_of(chain->timelines, chain->start->leader, thread);
	const struct model_sample *wait = timeline_wait(timeline, chain->time);
	const struct prof_birth *birth =
		chain->levels->len ?
			timeline_birth(timeline, top(chain)->woken) :
			NULL;

	if (finishes_io(chain, thread) &&
	    (!timeline->followed || (wait && wait->cause == PROF_CAUSE_OTHER)))
		return end_at(chain, PATH_ENDED, pop(chain).wait);
	if (!timeline->followed)
		return end_outside(chain, thread);
	if (timeline->on_chain)
		return end_contradicted(chain);
	if (birth && birth->time > chain->time) {
		push(chain,
		     (struct level){ timeline, .next = birth->creator,
				     .woken = birth->time },
		     thread);
		return (struct chain_end){};
	}
	return wait ? follow_wait(chain, timeline, wait) :
		      end_running(chain, ticks, timeline, thread);
}

/* Drops the levels that do not hold for @start at @time. */
static void move_to(struct path_chain *chain, struct timeline *start,
		    uint64_t time)
{
	bool anew = start != chain->start || time < chain->time;

	while (chain->levels->len && (anew || top(chain)->until <= time))
		pop(chain);
	chain->start = start;
	chain->time = time;
}

struct chain_end chain_follow(struct path_chain *chain,
			      const struct ticks *ticks, struct timeline *start,
			      uint64_t time)
{
	struct chain_end end = {};

	move_to(chain, start, time);
	while (!end.link)
		end = follow_thread(chain, ticks);
	return end;
}

struct chain_end chain_unseen(struct path_chain *chain, struct timeline *start)
{
	move_to(chain, NULL, 0);
	return end_blind(chain, PATH_UNSAMPLED, start->row);
}
