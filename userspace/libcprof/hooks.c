// SPDX-License-Identifier: GPL-2.0
/* What -finstrument-functions calls. The usual path is all in this file. */
#include <sys/param.h>

#include "libcprof/jumps.h"

#define CALIBRATION_ROUNDS 16
#define CALIBRATION_CALLS 32

EXPORTED void __cyg_profile_func_enter(void *function, void *site);
EXPORTED void __cyg_profile_func_exit(void *function, void *site);

static inline bool fits_on(const struct frame *top, uintptr_t site,
			   uintptr_t sp)
{
	return sp < top->sp || site == top->site;
}

static COLD void enter_slowly(struct lane *lane, uintptr_t function,
			      uintptr_t site, uintptr_t sp)
{
	struct frame frame = { .function = function, .site = site, .sp = sp };
	struct quiet quiet;
	uint32_t epoch;
	bool pushed;

	cprof_quiet_begin(&quiet);
	if (!fits_on(lane->top, site, sp))
		cprof_mend_for_entry(lane, &frame);
	pushed = cprof_lane_push(lane, frame);
	epoch = lane_epoch(lane);
	if (pushed)
		lane_touch(&lane->records[lane->top->place.node], epoch)
			->calls++;
	cprof_quiet_end(&quiet);
	if (!pushed)
		cprof_lose_call();
	lane_skip_time(lane);
}

static COLD void leave_slowly(struct lane *lane, uintptr_t function,
			      uintptr_t sp)
{
	struct quiet quiet;

	cprof_quiet_begin(&quiet);
	cprof_mend_for_exit(lane, function, sp);
	cprof_quiet_end(&quiet);
	lane_skip_time(lane);
}

static __always_inline void enter(struct lane *lane, uintptr_t function,
				  uintptr_t site, uintptr_t sp)
{
	uint32_t epoch = lane_epoch(lane);
	struct frame *top = lane->top;
	const struct map_entry *known;

	/* First, so that a new path's cache misses go to nobody. */
	lane_charge(lane, epoch);
	known = map_find(&lane->cache, function, top->place.context);
	if (unlikely(!known || top == lane->last || !fits_on(top, site, sp))) {
		enter_slowly(lane, function, site, sp);
		return;
	}
	top[1] = (struct frame){ .function = function,
				 .site = site,
				 .sp = sp,
				 .place = { known->value, known->extra } };
	lane_touch(&lane->records[known->value], epoch)->calls++;
	lane_set_top(lane, top + 1);
}

static __always_inline void leave(struct lane *lane, uintptr_t function,
				  uintptr_t sp)
{
	lane_charge(lane, lane_epoch(lane));
	if (unlikely(lane->top->function != function))
		leave_slowly(lane, function, sp);
	else
		lane_set_top(lane, lane->top - 1);
}

static COLD void enter_another_lane(uintptr_t function, uintptr_t site,
				    uintptr_t sp)
{
	struct lane *lane = cprof_lane_acquire(sp);

	if (!lane) {
		cprof_lose_call();
		return;
	}
	enter(lane, function, site, sp);
	cprof_lane_release(lane);
}

static COLD void leave_another_lane(uintptr_t function, uintptr_t sp)
{
	struct lane *lane = cprof_lane_acquire(sp);

	if (!lane)
		return;
	leave(lane, function, sp);
	cprof_lane_release(lane);
}

static inline void set_busy(struct lane *lane, uintptr_t sp)
{
	lane_order();
	lane->busy = sp;
	lane_order();
}

void __cyg_profile_func_enter(void *function, void *site)
{
	struct lane *lane = cprof_lane;
	uintptr_t sp = CALLER_SP();

	if (unlikely(!lane_is_ready(lane) || cprof_is_quiet)) {
		enter_another_lane((uintptr_t)function, (uintptr_t)site, sp);
		return;
	}
	set_busy(lane, sp);
	enter(lane, (uintptr_t)function, (uintptr_t)site, sp);
	set_busy(lane, 0);
}

void __cyg_profile_func_exit(void *function, void *site)
{
	struct lane *lane = cprof_lane;
	uintptr_t sp = CALLER_SP();

	if (unlikely(!lane_is_ready(lane) || cprof_is_quiet)) {
		leave_another_lane((uintptr_t)function, sp);
		return;
	}
	set_busy(lane, sp);
	leave(lane, (uintptr_t)function, sp);
	set_busy(lane, 0);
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
 * Runs the real hooks on a lane in private memory. The fastest round is the one
 * that no interrupt fell in. Signals are blocked.
 */
void cprof_calibrate(struct cprof_header *header)
{
	enum {
		CURSOR,
		CALLER,
		CALLEE,
		RECORDS
	};
	struct lane *real = cprof_lane;
	struct cprof_record records[RECORDS] = {};
	struct frame frames[2] = { { .sp = UINTPTR_MAX,
				     .place = { CALLER, CALLER } } };
	static const struct process unchanging;
	struct lane lane = {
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

	if (!cprof_map_put(&lane.cache, way))
		return;
	header->caller_cost = UINT32_MAX;
	header->callee_cost = UINT32_MAX;
	cprof_lane = &lane;
	cprof_is_quiet = false;
	for (int round = 0; round < CALIBRATION_ROUNDS; round++) {
		uint32_t caller, callee;

		for (int i = 0; i < CALIBRATION_CALLS; i++)
			empty_function();
		caller = cost_of(&records[CALLER]);
		callee = cost_of(&records[CALLEE]);
		header->caller_cost = MIN(header->caller_cost, caller);
		header->callee_cost = MIN(header->callee_cost, callee);
	}
	cprof_is_quiet = true;
	cprof_lane = real;
	cprof_map_clear(&lane.cache);
}
