// SPDX-License-Identifier: GPL-2.0
#include <linux/slab.h>

#include "compat.h"
#include "source/events.h"

static bool is_software(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE ||
	       attr->type == PERF_TYPE_TRACEPOINT;
}

/* A CPU that goes offline takes its events out of service for good. */
static int renew_event(struct sprof_events *events, unsigned int number)
{
	struct sprof_event_cpu *cpu = per_cpu_ptr(events->cpus, number);
	struct perf_event *event = cpu->event;

	lockdep_assert_held(&events->lock);
	if (event && READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT)
		return 0;
	if (event)
		perf_event_release_kernel(event);
	cpu->event = NULL;
	cpu->count = 0;
	event = perf_event_create_kernel_counter(&events->attr, number, NULL,
						 events->handler, events);
	if (IS_ERR(event))
		return PTR_ERR(event);
	cpu->event = event;
	/* A dynamic PMU type can also name one of the software clocks. */
	if (is_software_event(event) && !is_software(&events->attr)) {
		perf_event_disable(event);
		return -EOPNOTSUPP;
	}
	/* The event is pinned, because a multiplexed one would need scaling. */
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR ? -EBUSY : 0;
}

/* Returns the first error. A CPU that comes or goes meanwhile is none. */
static int renew_events(struct sprof_events *events)
{
	unsigned int cpu;
	int first = 0;

	for_each_cpu_and(cpu, events->wanted, cpu_online_mask) {
		int err = renew_event(events, cpu);

		if (!err || err == -ENODEV)
			continue;
		per_cpu_ptr(events->trigger->throttle, cpu)->tally.failures++;
		first = first ?: err;
	}
	return first;
}

static void renew(struct work_struct *work)
{
	struct sprof_events *events =
		container_of(work, struct sprof_events, renewal);

	mutex_lock(&events->lock);
	if (events->running)
		renew_events(events);
	mutex_unlock(&events->lock);
}

void sprof_events_cpu_start(struct sprof_trigger *trigger)
{
	struct sprof_events *events = trigger->data;

	queue_work(system_dfl_wq, &events->renewal);
}

static void release_events(struct sprof_events *events)
{
	unsigned int number;

	for_each_cpu(number, events->wanted) {
		struct sprof_event_cpu *cpu = per_cpu_ptr(events->cpus, number);

		if (cpu->event)
			perf_event_release_kernel(cpu->event);
		cpu->event = NULL;
	}
	/* The removal can interrupt a software event's handler. */
	if (is_software(&events->attr))
		synchronize_rcu();
}

void sprof_events_stop(struct sprof_trigger *trigger)
{
	struct sprof_events *events = trigger->data;

	mutex_lock(&events->lock);
	if (events->running)
		release_events(events);
	events->running = false;
	mutex_unlock(&events->lock);
}

static void free_events(struct sprof_events *events)
{
	free_cpumask_var(events->wanted);
	free_percpu(events->cpus);
	kfree(events);
}

void sprof_events_deinit(struct sprof_trigger *trigger)
{
	struct sprof_events *events = trigger->data;

	sprof_events_stop(trigger);
	cancel_work_sync(&events->renewal);
	mutex_destroy(&events->lock);
	free_events(events);
}

static struct sprof_events *create_events(const struct sprof_source *arg)
{
	struct sprof_events *events;
	int err = -ENOMEM;

	events = kzalloc(sizeof(*events), GFP_KERNEL_ACCOUNT);
	if (!events)
		return ERR_PTR(err);
	events->cpus =
		alloc_percpu_gfp(struct sprof_event_cpu, GFP_KERNEL_ACCOUNT);
	if (events->cpus && zalloc_cpumask_var(&events->wanted, GFP_KERNEL))
		err = sprof_read_cpus(events->wanted, arg->cpus,
				      arg->cpus_bytes);
	if (!err)
		return events;
	free_events(events);
	return ERR_PTR(err);
}

int sprof_events_init(struct sprof_trigger *trigger,
		      const struct sprof_source *arg,
		      const struct perf_event_attr *attr,
		      perf_overflow_handler_t handler)
{
	struct sprof_events *events = create_events(arg);
	int err;

	if (IS_ERR(events))
		return PTR_ERR(events);
	events->trigger = trigger;
	events->attr = *attr;
	events->attr.size = sizeof(*attr);
	events->attr.pinned = 1;
	events->handler = handler;
	events->running = true;
	cpumask_and(events->wanted, events->wanted, trigger->sampler->wanted);
	mutex_init(&events->lock);
	INIT_WORK(&events->renewal, renew);
	trigger->data = events;

	mutex_lock(&events->lock);
	err = renew_events(events);
	mutex_unlock(&events->lock);
	if (err)
		sprof_events_deinit(trigger);
	return err;
}
