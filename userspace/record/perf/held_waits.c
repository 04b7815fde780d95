// SPDX-License-Identifier: GPL-2.0
/*
 * perf does not tell what woke a thread, so a deadlock that a fatal signal has cut short
 * looks as if it had got its lock. The record of a long wait is therefore held back for a
 * moment after its end. If a signal ends the command meanwhile, that is taken for its waker.
 */
#include "base/units.h"
#include "record/perf/state.h"

#define DYING_TIME (250 * NS_PER_MS)

void held_waits_add(struct decoder *d, const struct sprof_wait *wait)
{
	size_t size = wait->sample.head.size;

	if (wait->woken - wait->began < DYING_TIME)
		return;
	g_queue_push_tail(&d->held_waits, g_memdup2(wait, size));
	g_byte_array_set_size(d->out, d->out->len - size);
}

static void release(struct decoder *d, GList *link)
{
	g_autofree struct sprof_wait *wait = link->data;

	g_byte_array_append(d->out, (void *)wait, wait->sample.head.size);
	g_queue_delete_link(&d->held_waits, link);
}

void held_waits_expire(struct decoder *d, uint64_t now)
{
	const struct sprof_wait *wait;

	while ((wait = g_queue_peek_head(&d->held_waits)) &&
	       wait->woken + DYING_TIME < now)
		release(d, d->held_waits.head);
}

/* One that has been listed as open, and still was at @before, is right as it stands. */
void held_waits_list(struct decoder *d, uint64_t before)
{
	for (GList *link = d->held_waits.head, *next; link; link = next) {
		const struct sprof_wait *wait = link->data;
		bool listed = wait->flags & SPROF_WAIT_WAS_OPEN;

		next = link->next;
		if ((listed ? wait->woken : wait->began) <= before)
			release(d, link);
	}
}

void held_waits_stop(struct decoder *d, bool killed)
{
	struct sprof_wait *wait;

	while ((wait = g_queue_peek_head(&d->held_waits))) {
		if (killed)
			wait->waker.kernel[wait->waker.nr_kernel++] =
				emit_label(d, "signal_wake_up");
		release(d, d->held_waits.head);
	}
}
