/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lane follows one thread's calls: a shadow stack, and a cache of the way from
 * each node of the tree to its children. Every hook charges the time since the
 * one before to the top frame's node, so all time is self time, and a jump only
 * has to set the top right.
 *
 * A signal may arrive in the middle of a hook. Its handler then finds the lane
 * busy and uses an inner one, whose nodes hang from the interrupted path. So no
 * two hooks ever write to one record, and none needs an atomic operation. The
 * handler may never return, so a lane is sound after every single store.
 */
#ifndef LIBCPROF_LANE_H
#define LIBCPROF_LANE_H

#include "libcprof/process.h"

struct place {
	uint32_t node; /* takes the calls and the time */
	uint32_t context; /* the parent of what is called: @node, or an overflow */
};

/* An inlined function has the @site and @sp of the one that it is in. */
struct frame {
	uintptr_t function;
	uintptr_t site; /* its return address */
	uintptr_t sp; /* when it called the hook */
	struct place place;
	bool uncertain; /* it is only a marker */
};

struct lane {
	uintptr_t busy; /* the stack pointer of the hook under way, or 0 */
	const struct process *process;
	uint64_t version; /* the process's, when @cache was last emptied */
	struct map cache; /* by function and context, to node and context */
	struct frame *top;
	struct frame *frames; /* the first stands for no function */
	struct frame *last; /* that there is room for */
	struct cprof_header *header;
	struct cprof_record *records;
	struct cprof_record *cursor;
	enum cprof_clock clock;

	/* Ticks that the inner lane has counted, and how many were taken off. */
	uint64_t lent;
	uint64_t deducted;
	uint64_t borrowed_at; /* when this lane, as an inner one, took over */

	uint64_t session;
	uint32_t level; /* of lanes outside it */
	uint32_t thread; /* its record */
	uint32_t overflow; /* for when not even an overflow can be added */
	struct lane *outer;
	struct lane *inner;
	struct lane *next_retired;
};

/* The thread's outermost one, or NULL. */
extern THREAD_LOCAL struct lane *cprof_lane;

/* False for one that a child has from its parent. */
static inline bool lane_is_own(const struct lane *lane)
{
	return lane && lane->session == lane->process->session;
}

static inline bool lane_is_ready(const struct lane *lane)
{
	return lane && !lane->busy &&
	       lane->version == __atomic_load_n(&lane->process->version,
						__ATOMIC_RELAXED);
}

/* For a signal handler, the lane is as the stores before this have left it. */
static inline void lane_order(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* The counters of @record, to be changed. Pairs with calls/snapshot.c. */
static inline struct cprof_counters *lane_touch(struct cprof_record *record,
						uint32_t epoch)
{
	if (unlikely(record->epoch != epoch)) {
		record->saved = record->now;
		__atomic_store_n(&record->epoch, epoch, __ATOMIC_RELEASE);
		__atomic_thread_fence(__ATOMIC_RELEASE);
	}
	return &record->now;
}

static inline uint32_t lane_epoch(const struct lane *lane)
{
	return __atomic_load_n(&lane->header->epoch, __ATOMIC_RELAXED);
}

/* Gives the top frame the time since the last hook. */
static inline void lane_charge(struct lane *lane, uint32_t epoch)
{
	struct cprof_counters *cursor = lane_touch(lane->cursor, epoch);
	uint64_t now = cprof_ticks(lane->clock);
	int64_t ticks = now - cursor->since;
	int64_t owed = lane->lent - lane->deducted;

	cursor->since = now;
	/* CPUs' clocks may differ by a few ticks. */
	if (unlikely(ticks < 0))
		return;
	if (unlikely(owed)) {
		owed = owed < ticks ? owed : ticks;
		lane->deducted += owed;
		ticks -= owed;
	}
	lane_touch(&lane->records[lane->top->place.node], epoch)->ticks +=
		ticks;
}

static inline void lane_set_top(struct lane *lane, struct frame *top)
{
	lane_order();
	lane->top = top;
	lane->cursor->now.node = top->place.node;
}

/* The library's own work since lane_charge() goes to nobody. */
static inline void lane_skip_time(struct lane *lane)
{
	lane->cursor->now.since = cprof_ticks(lane->clock);
}

/*
 * The thread's first lane that is not busy, made and brought up to date if need
 * be, and now busy with @sp. NULL if calls cannot be counted.
 */
struct lane *cprof_lane_acquire(uintptr_t sp);
void cprof_lane_release(struct lane *lane);

/* Counts a call that had no lane. */
void cprof_lose_call(void);

/* The rest is for quiet sections. */

/* Puts @frame on top, without counting a call. False if there is no memory. */
bool cprof_lane_push(struct lane *lane, struct frame frame);

/* Ends all that @lane and those inside it are running, even a hook. */
void cprof_lane_abandon(struct lane *lane);

#endif
