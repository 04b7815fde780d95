// SPDX-License-Identifier: GPL-2.0
#include "libcprof/jumps.h"

#include <string.h>
#include <sys/param.h>

/* Suspended frames lie on the program's stack, which may be small. */
#define MAX_SUSPENDED 128

static stack_t signal_stack(void)
{
	stack_t stack = {};

	sigaltstack(NULL, &stack);
	return stack;
}

static bool is_on(const stack_t *stack, uintptr_t sp)
{
	return sp - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* The signal stack is beyond the ordinary one, wherever it lies in memory. */
static bool is_beyond(const stack_t *signals, uintptr_t sp, uintptr_t other)
{
	if (is_on(signals, sp) != is_on(signals, other))
		return is_on(signals, sp);
	return sp < other;
}

/* The marker lasts as long as the frame that it is put on. */
static void mark_uncertain(struct lane *lane)
{
	struct frame marker = { .site = lane->top->site,
				.sp = lane->top->sp,
				.uncertain = true };

	if (!lane->top->uncertain)
		cprof_lane_push(lane, marker);
}

/*
 * The new frame is not beyond the top one, so there was a jump that nobody told
 * of. A frame that is further out may be dead as well, and only smaller.
 */
void cprof_mend_for_entry(struct lane *lane, const struct frame *entered)
{
	stack_t signals = signal_stack();
	struct frame *top = lane->top;

	while (top > lane->frames && top->site != entered->site) {
		struct frame *host = top;

		/* Pushed arguments can put an inlined frame beyond its host. */
		while (host - 1 > lane->frames && host[-1].site == host->site)
			host--;
		if (is_beyond(&signals, entered->sp, host->sp))
			break;
		top = host - 1;
	}
	if (top == lane->top)
		return;
	/* The same call again: the one before it cannot be running. */
	if (top->function == entered->function && top->sp == entered->sp)
		top--;
	lane_set_top(lane, top);
	mark_uncertain(lane);
}

void cprof_mend_for_exit(struct lane *lane, uintptr_t function, uintptr_t sp)
{
	for (struct frame *frame = lane->top; frame > lane->frames; frame--) {
		if (frame->function == function) {
			lane_set_top(lane, frame - 1);
			return;
		}
		if (frame->sp > sp && !frame->uncertain)
			break;
	}
	mark_uncertain(lane);
}

/*
 * Functions inlined at the jump's target share its stack pointer. One that calls
 * setjmp() is never inlined, so they are all dead. A catch may be in any of them.
 */
static void drop_inlined(struct lane *lane, enum jump_kind kind)
{
	struct frame *host = lane->top, marker;

	while (host - 1 > lane->frames && host[-1].sp == host->sp &&
	       host[-1].site == host->site)
		host--;
	if (host == lane->top)
		return;
	marker = host[1];
	lane_set_top(lane, host);
	if (kind == JUMP_TO_CATCH || marker.uncertain) {
		marker.uncertain = true;
		cprof_lane_push(lane, marker);
	}
}

/* A jump out of a signal handler also leaves the hook that it interrupted. */
static void leave_hooks(const stack_t *signals, uintptr_t sp)
{
	struct lane *lane = cprof_lane;

	while (lane && lane->busy && is_beyond(signals, sp, lane->busy))
		lane = lane->inner;
	if (!lane_is_own(lane) || !lane->busy)
		return;
	if (lane->inner)
		cprof_lane_abandon(lane->inner);
	lane->busy = 0;
}

static struct lane *begin(struct quiet *quiet)
{
	struct lane *lane = cprof_lane_acquire(CALLER_SP());

	if (lane) {
		lane_charge(lane, lane_epoch(lane));
		cprof_quiet_begin(quiet);
	}
	return lane;
}

static void end(struct lane *lane, const struct quiet *quiet)
{
	cprof_quiet_end(quiet);
	lane_skip_time(lane);
	cprof_lane_release(lane);
}

void cprof_jump(enum jump_kind kind, uintptr_t sp)
{
	struct quiet quiet;
	struct frame *top;
	struct lane *lane;
	stack_t signals;

	if (!cprof_lane || cprof_is_quiet)
		return;
	signals = signal_stack();
	if (cprof_lane->busy) {
		cprof_quiet_begin(&quiet);
		leave_hooks(&signals, sp);
		cprof_quiet_end(&quiet);
	}
	lane = begin(&quiet);
	if (!lane)
		return;
	top = lane->top;
	while (top > lane->frames && is_beyond(&signals, top->sp, sp))
		top--;
	lane_set_top(lane, top);
	/* Or else the target has no hooks, and all that called it lives. */
	if (top->sp == sp)
		drop_inlined(lane, kind);
	end(lane, &quiet);
}

size_t cprof_suspend_count(void)
{
	const struct lane *lane = cprof_lane;

	while (lane && lane->busy)
		lane = lane->inner;
	return lane ? MIN(lane->top - lane->frames, MAX_SUSPENDED) : 0;
}

size_t cprof_suspend(struct frame *saved, size_t room)
{
	struct quiet quiet;
	struct lane *lane = room ? begin(&quiet) : NULL;
	size_t depth, count;

	if (!lane)
		return 0;
	depth = lane->top - lane->frames;
	count = MIN(depth, room);
	memcpy(saved, lane->frames + 1, count * sizeof(*saved));
	if (count < depth)
		saved[count - 1].uncertain = true;
	lane_set_top(lane, lane->frames);
	end(lane, &quiet);
	return count;
}

void cprof_resume(const struct frame *saved, size_t count)
{
	struct quiet quiet;
	struct lane *lane = count || cprof_lane ? begin(&quiet) : NULL;

	if (!lane)
		return;
	lane_set_top(lane, lane->frames);
	for (size_t i = 0; i < count; i++)
		cprof_lane_push(lane, saved[i]);
	end(lane, &quiet);
}
