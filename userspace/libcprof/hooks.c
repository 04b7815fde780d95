// SPDX-License-Identifier: GPL-2.0
/* What -finstrument-functions calls. The usual path is all in this file. */
#include <sys/param.h>

#include "libcprof/jumps.h"
#include "libcprof/run.h"

#define CALIBRATION_ROUNDS 16
#define CALIBRATION_CALLS 32

EXPORTED void __cyg_profile_func_enter(void *function, void *site);
EXPORTED void __cyg_profile_func_exit(void *function, void *site);

static inline bool fits_on(const struct frame *top, uintptr_t site,
			   uintptr_t sp)
{
	return sp < top->sp || site == top->site;
}

static COLD void enter_slowly(struct shadow_stack *shadow, uintptr_t function,
			      uintptr_t site, uintptr_t sp)
{
	struct frame frame = { .function = function, .site = site, .sp = sp };
	struct critical critical;
	uint32_t epoch;
	bool pushed;

	cprof_critical_begin(&critical);
	if (!fits_on(shadow->top, site, sp))
		cprof_resync_on_entry(shadow, &frame);
	pushed = cprof_shadow_push(shadow, frame);
	epoch = shadow_epoch(shadow);
	if (pushed)
		shadow_touch(&shadow->records[shadow->top->place.node], epoch)
			->calls++;
	cprof_critical_end(&critical);
	if (!pushed)
		cprof_lose_call();
	shadow_skip_time(shadow);
}

static COLD void leave_slowly(struct shadow_stack *shadow, uintptr_t function,
			      uintptr_t sp)
{
	struct critical critical;

	cprof_critical_begin(&critical);
	cprof_resync_on_exit(shadow, function, sp);
	cprof_critical_end(&critical);
	shadow_skip_time(shadow);
}

static __always_inline void enter(struct shadow_stack *shadow,
				  uintptr_t function, uintptr_t site,
				  uintptr_t sp)
{
	uint32_t epoch = shadow_epoch(shadow);
	struct frame *top = shadow->top;
	const struct map_entry *known;

	/*
	 * Charge first, so that a new path's cache misses are not charged to
	 * the caller.
	 */
	shadow_charge(shadow, epoch);
	known = map_find(&shadow->cache, function, top->place.context);
	if (unlikely(!known || top == shadow->last ||
		     !fits_on(top, site, sp))) {
		enter_slowly(shadow, function, site, sp);
		return;
	}
	top[1] = (struct frame){ .function = function,
				 .site = site,
				 .sp = sp,
				 .place = { known->value, known->extra } };
	shadow_touch(&shadow->records[known->value], epoch)->calls++;
	shadow_set_top(shadow, top + 1);
}

static __always_inline void leave(struct shadow_stack *shadow,
				  uintptr_t function, uintptr_t sp)
{
	shadow_charge(shadow, shadow_epoch(shadow));
	if (unlikely(shadow->top->function != function))
		leave_slowly(shadow, function, sp);
	else
		shadow_set_top(shadow, shadow->top - 1);
}

static COLD void enter_other_shadow(uintptr_t function, uintptr_t site,
				    uintptr_t sp)
{
	struct shadow_stack *shadow = cprof_shadow_acquire(sp);

	if (!shadow) {
		cprof_lose_call();
		return;
	}
	enter(shadow, function, site, sp);
	cprof_shadow_release(shadow);
}

static COLD void leave_other_shadow(uintptr_t function, uintptr_t sp)
{
	struct shadow_stack *shadow = cprof_shadow_acquire(sp);

	if (!shadow)
		return;
	leave(shadow, function, sp);
	cprof_shadow_release(shadow);
}

static inline void set_busy(struct shadow_stack *shadow, uintptr_t sp)
{
	shadow_order();
	shadow->busy = sp;
	shadow_order();
}

void __cyg_profile_func_enter(void *function, void *site)
{
	struct shadow_stack *shadow = cprof_shadow;
	uintptr_t sp = CALLER_SP();

	if (unlikely(!shadow_is_ready(shadow) || cprof_in_critical)) {
		enter_other_shadow((uintptr_t)function, (uintptr_t)site, sp);
		return;
	}
	set_busy(shadow, sp);
	enter(shadow, (uintptr_t)function, (uintptr_t)site, sp);
	set_busy(shadow, 0);
}

void __cyg_profile_func_exit(void *function, void *site)
{
	struct shadow_stack *shadow = cprof_shadow;
	uintptr_t sp = CALLER_SP();

	if (unlikely(!shadow_is_ready(shadow) || cprof_in_critical)) {
		leave_other_shadow((uintptr_t)function, sp);
		return;
	}
	set_busy(shadow, sp);
	leave(shadow, (uintptr_t)function, sp);
	set_busy(shadow, 0);
}

/* Not by their public names, which may lead to another library's hooks. */
static typeof(__cyg_profile_func_enter) own_enter
	__attribute__((alias("__cyg_profile_func_enter")));
static typeof(__cyg_profile_func_exit) own_exit
	__attribute__((alias("__cyg_profile_func_exit")));

/* What an instrumented function with no body comes to. */
static __attribute__((noinline)) void empty_function(void)
{
	static typeof(own_enter) *volatile const hooks[] = { own_enter,
							     own_exit };

	hooks[0](empty_function, NULL);
	hooks[1](empty_function, NULL);
}

static uint32_t cost_of(struct cprof_record *record)
{
	uint64_t cost =
		record->now.ticks * CPROF_COST_SCALE / CALIBRATION_CALLS;

	record->now.ticks = 0;
	return MIN(cost, UINT32_MAX);
}

/*
 * Measures the hooks' overhead by running them on a private shadow stack. The
 * fastest round is the one that no interrupt fell in. Signals are blocked.
 */
void cprof_calibrate(struct cprof_header *header)
{
	enum {
		CURSOR,
		CALLER,
		CALLEE,
		RECORDS
	};
	struct shadow_stack *real = cprof_shadow;
	struct cprof_record records[RECORDS] = {};
	struct frame frames[2] = { { .sp = UINTPTR_MAX,
				     .place = { CALLER, CALLER } } };
	static const struct process unchanging;
	struct shadow_stack shadow = {
		.process = &unchanging,
		.top = frames,
		.frames = frames,
		.last = frames + 1,
		.header = header,
		.records = records,
		.cursor = &records[CURSOR],
		.clock = header->clock,
	};
	struct map_entry way = { (uintptr_t)empty_function, CALLER, CALLEE,
				 CALLEE };

	if (!cprof_map_put(&shadow.cache, way))
		return;
	header->caller_cost = UINT32_MAX;
	header->callee_cost = UINT32_MAX;
	cprof_shadow = &shadow;
	cprof_in_critical = false;
	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		uint32_t caller, callee;

		for (int i = 0; i < CALIBRATION_CALLS; i++)
			empty_function();
		caller = cost_of(&records[CALLER]);
		callee = cost_of(&records[CALLEE]);
		header->caller_cost = MIN(header->caller_cost, caller);
		header->callee_cost = MIN(header->callee_cost, callee);
	}
	cprof_in_critical = true;
	cprof_shadow = real;
	cprof_map_clear(&shadow.cache);
}

/* A child that never calls a hook must not keep its parent's file locked. */
static void in_child(void)
{
	struct critical critical;

	if (!cprof_process || cprof_process->session)
		return;
	cprof_critical_begin(&critical);
	cprof_process_leave_parent(cprof_shadow && cprof_shadow->busy);
	cprof_critical_end(&critical);
}

/* Other constructors may call hooks first. This also links interpose.c in statically. */
static __attribute__((constructor)) void set_up(void)
{
	struct critical critical;

	pthread_atfork(NULL, NULL, in_child);
	cprof_interpose_init();
	cprof_critical_begin(&critical);
	cprof_run();
	cprof_critical_end(&critical);
}
