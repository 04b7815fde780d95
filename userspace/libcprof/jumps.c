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
static void mark_uncertain(struct shadow_stack *shadow)
{
	struct frame marker = { .site = shadow->top->site,
				.sp = shadow->top->sp,
				.uncertain = true };

	if (!shadow->top->uncertain)
		cprof_shadow_push(shadow, marker);
}

/*
 * The new frame is not deeper than the top one, so there was a jump that was
 * not interposed. A frame further out may be dead too, which the stack pointer
 * cannot show.
 */
void cprof_resync_on_entry(struct shadow_stack *shadow,
			   const struct frame *entered)
{
	stack_t signals = signal_stack();
	struct frame *top = shadow->top;

	while (top > shadow->frames && top->site != entered->site) {
		struct frame *host = top;

		/* Pushed arguments can put an inlined frame beyond its host. */
		while (host - 1 > shadow->frames && host[-1].site == host->site)
			host--;
		if (is_beyond(&signals, entered->sp, host->sp))
			break;
		top = host - 1;
	}
	if (top == shadow->top)
		return;
	/* The same call again: the one before it cannot be running. */
	if (top->function == entered->function && top->sp == entered->sp)
		top--;
	shadow_set_top(shadow, top);
	mark_uncertain(shadow);
}

void cprof_resync_on_exit(struct shadow_stack *shadow, uintptr_t function,
			  uintptr_t sp)
{
	for (struct frame *frame = shadow->top; frame > shadow->frames;
	     frame--) {
		if (frame->function == function) {
			shadow_set_top(shadow, frame - 1);
			return;
		}
		if (frame->sp > sp && !frame->uncertain)
			break;
	}
	mark_uncertain(shadow);
}

/*
 * Functions inlined at the jump's target share its stack pointer. One that calls
 * setjmp() is never inlined, so they are all dead. A catch may be in any of them.
 */
static void drop_inlined(struct shadow_stack *shadow, enum jump_kind kind)
{
	struct frame *host = shadow->top, marker;

	while (host - 1 > shadow->frames && host[-1].sp == host->sp &&
	       host[-1].site == host->site)
		host--;
	if (host == shadow->top)
		return;
	marker = host[1];
	shadow_set_top(shadow, host);
	if (kind == JUMP_TO_CATCH || marker.uncertain) {
		marker.uncertain = true;
		cprof_shadow_push(shadow, marker);
	}
}

/* A jump out of a signal handler also leaves the hook that it interrupted. */
static void leave_hooks(const stack_t *signals, uintptr_t sp)
{
	struct shadow_stack *shadow = cprof_shadow;

	while (shadow && shadow->busy && is_beyond(signals, sp, shadow->busy))
		shadow = shadow->inner;
	if (!shadow_is_own(shadow) || !shadow->busy)
		return;
	if (shadow->inner)
		cprof_shadow_abandon(shadow->inner);
	shadow->busy = 0;
}

static struct shadow_stack *begin(struct critical *critical)
{
	struct shadow_stack *shadow = cprof_shadow_acquire(CALLER_SP());

	if (shadow) {
		shadow_charge(shadow, shadow_epoch(shadow));
		cprof_critical_begin(critical);
	}
	return shadow;
}

static void end(struct shadow_stack *shadow, const struct critical *critical)
{
	cprof_critical_end(critical);
	shadow_skip_time(shadow);
	cprof_shadow_release(shadow);
}

void cprof_jump(enum jump_kind kind, uintptr_t sp)
{
	struct critical critical;
	struct frame *top;
	struct shadow_stack *shadow;
	stack_t signals;

	if (!cprof_shadow || cprof_in_critical)
		return;
	signals = signal_stack();
	if (cprof_shadow->busy) {
		cprof_critical_begin(&critical);
		leave_hooks(&signals, sp);
		cprof_critical_end(&critical);
	}
	shadow = begin(&critical);
	if (!shadow)
		return;
	top = shadow->top;
	while (top > shadow->frames && is_beyond(&signals, top->sp, sp))
		top--;
	shadow_set_top(shadow, top);
	/* Or else the target has no hooks, and all that called it lives. */
	if (top->sp == sp)
		drop_inlined(shadow, kind);
	end(shadow, &critical);
}

size_t cprof_suspend_count(void)
{
	const struct shadow_stack *shadow = cprof_shadow;

	while (shadow && shadow->busy)
		shadow = shadow->inner;
	return shadow ? MIN(shadow->top - shadow->frames, MAX_SUSPENDED) : 0;
}

size_t cprof_suspend(struct frame *saved, size_t room)
{
	struct critical critical;
	struct shadow_stack *shadow = room ? begin(&critical) : NULL;
	size_t depth, count;

	if (!shadow)
		return 0;
	depth = shadow->top - shadow->frames;
	count = MIN(depth, room);
	memcpy(saved, shadow->frames + 1, count * sizeof(*saved));
	if (count < depth)
		saved[count - 1].uncertain = true;
	shadow_set_top(shadow, shadow->frames);
	end(shadow, &critical);
	return count;
}

void cprof_resume(const struct frame *saved, size_t count)
{
	struct critical critical;
	struct shadow_stack *shadow = count || cprof_shadow ? begin(&critical) :
							      NULL;

	if (!shadow)
		return;
	shadow_set_top(shadow, shadow->frames);
	for (size_t i = 0; i < count; i++)
		cprof_shadow_push(shadow, saved[i]);
	end(shadow, &critical);
}
