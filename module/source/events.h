/* SPDX-License-Identifier: GPL-2.0 */
/* One of perf's events on each CPU, with no perf ring. */
#ifndef SPROF_SOURCE_EVENTS_H
#define SPROF_SOURCE_EVENTS_H

#include <linux/perf_event.h>

#include "source/source.h"

struct sprof_event_cpu {
	struct perf_event *event;
	u64 count; /* the handler's own; 0 for a new @event */
};

/*
 * A trigger's data, and its handler's context. Making or freeing a software event
 * takes the hotplug lock, so the hotplug callback leaves that to @renewal. @lock
 * covers the events and @running.
 */
struct sprof_events {
	struct sprof_trigger *trigger;
	struct perf_event_attr attr;
	perf_overflow_handler_t handler;
	struct sprof_event_cpu __percpu *cpus;
	cpumask_var_t wanted;
	struct mutex lock; /* see above */
	bool running;
	struct work_struct renewal;
};

/* Enables the events at once, because only that shows whether the PMU has room. */
int sprof_events_init(struct sprof_trigger *trigger,
		      const struct sprof_source *arg,
		      const struct perf_event_attr *attr,
		      perf_overflow_handler_t handler);
void sprof_events_deinit(struct sprof_trigger *trigger);
/* On the CPU concerned, with interrupts off. */
void sprof_events_cpu_start(struct sprof_trigger *trigger);
/* Waits for the last handler. */
void sprof_events_stop(struct sprof_trigger *trigger);

#endif
