/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A shadow stack follows one thread's calls, and caches the edges from each
 * node of the call tree to its children. Every hook charges the time since the
 * previous one to the top frame's node. So all time is self time, and a
 * longjmp() only has to correct the top.
 *
 * A signal may arrive in the middle of a hook. Its handler then finds the
 * shadow stack busy and uses an inner one, whose nodes hang from the
 * interrupted path. So no two hooks ever write to one record, and none needs an
 * atomic operation. The handler may never return, so the state is consistent
 * after every store.
 */
#ifndef LIBCPROF_SHADOW_H
#define LIBCPROF_SHADOW_H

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

struct shadow_stack {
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

	/*
	 * Ticks that the inner shadow stack has counted, and how many were
	 * deducted.
	 */
	uint64_t lent;
	uint64_t deducted;
	uint64_t borrowed_at; /* when this one, as an inner one, took over */

	uint64_t session;
	uint32_t level; /* how many are outside it */
	uint32_t thread; /* its record */
	uint32_t overflow; /* for when not even an overflow can be added */
	struct shadow_stack *outer;
	struct shadow_stack *inner;
	struct shadow_stack *next_retired;
};

/* The thread's outermost one, or NULL. */
extern THREAD_LOCAL struct shadow_stack *cprof_shadow;

/* False for a shadow stack that was inherited across fork(). */
static inline bool shadow_is_own(const struct shadow_stack *shadow)
{
	return shadow && shadow->session == shadow->process->session;
}

static inline bool shadow_is_ready(const struct shadow_stack *shadow)
{
	return shadow && !shadow->busy &&
	       shadow->version == __atomic_load_n(&shadow->process->version,
						  __ATOMIC_RELAXED);
}

/* A compiler barrier: a signal handler sees all stores before this. */
static inline void shadow_order(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* The counters of @record, to be changed. Pairs with calls/snapshot.c. */
static inline struct cprof_counters *shadow_touch(struct cprof_record *record,
						  uint32_t epoch)
{
	if (unlikely(record->epoch != epoch)) {
		record->saved = record->now;
		__atomic_store_n(&record->epoch, epoch, __ATOMIC_RELEASE);
		__atomic_thread_fence(__ATOMIC_RELEASE);
	}
	return &record->now;
}

static inline uint32_t shadow_epoch(const struct shadow_stack *shadow)
{
	return __atomic_load_n(&shadow->header->epoch, __ATOMIC_RELAXED);
}

/* Gives the top frame the time since the last hook. */
static inline void shadow_charge(struct shadow_stack *shadow, uint32_t epoch)
{
	struct cprof_counters *cursor = shadow_touch(shadow->cursor, epoch);
	uint64_t now = cprof_ticks(shadow->clock);
	int64_t ticks = now - cursor->since;
	int64_t owed = shadow->lent - shadow->deducted;

	cursor->since = now;
	/* CPUs' clocks may differ by a few ticks. */
	if (unlikely(ticks < 0))
		return;
	if (unlikely(owed)) {
		owed = owed < ticks ? owed : ticks;
		shadow->deducted += owed;
		ticks -= owed;
	}
	shadow_touch(&shadow->records[shadow->top->place.node], epoch)->ticks +=
		ticks;
}

static inline void shadow_set_top(struct shadow_stack *shadow,
				  struct frame *top)
{
	shadow_order();
	shadow->top = top;
	shadow->cursor->now.node = top->place.node;
}

/* Leaves the library's own work since shadow_charge() uncounted. */
static inline void shadow_skip_time(struct shadow_stack *shadow)
{
	shadow->cursor->now.since = cprof_ticks(shadow->clock);
}

/*
 * Returns the thread's first idle shadow stack, created or refreshed as needed,
 * and marks it busy with @sp. NULL if calls cannot be counted.
 */
struct shadow_stack *cprof_shadow_acquire(uintptr_t sp);
void cprof_shadow_release(struct shadow_stack *shadow);

/* Counts a call that could not be recorded. */
void cprof_lose_call(void);

/* The rest run in a critical section. */

/* Puts @frame on top, without counting a call. False if there is no memory. */
bool cprof_shadow_push(struct shadow_stack *shadow, struct frame frame);

/* Ends all that @shadow and those inside it are running, even a hook. */
void cprof_shadow_abandon(struct shadow_stack *shadow);

/* Adds the records of a new @shadow. This and the next need the process's lock. */
bool cprof_paths_add_root(struct process *process, struct shadow_stack *shadow);

/* Where @frame belongs when it is called from @context. */
struct place cprof_paths_find(struct process *process,
			      const struct shadow_stack *shadow,
			      uint32_t context, const struct frame *frame);

#endif
