// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_TRACEPOINT. It goes through perf, which has a handler of the right
 * type for each tracepoint, and tells the system calls apart.
 */
#include <linux/trace_events.h>

#include "source/events.h"
#include "source/probe.h"

/* perf may have disabled interrupts itself, so ask the trace entry. */
static bool irqs_were_off(const struct perf_sample_data *data)
{
	const struct trace_entry *entry;

	if (!(data->sample_flags & PERF_SAMPLE_RAW))
		return true;
	entry = data->raw->frag.data;
	return entry->flags & TRACE_FLAG_IRQS_OFF;
}

/* Wherever the tracepoint is, with preemption off. @regs may be made up. */
static void on_trace(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct sprof_events *events = event->overflow_handler_context;
	struct sprof_hit hit = { regs };

	if (in_nmi())
		hit.flags |= SPROF_SAMPLE_NMI;
	if (irqs_were_off(data))
		hit.flags |= SPROF_SAMPLE_IRQS_OFF;
	sprof_probe_hit(events->trigger, &hit);
}

static bool has_program(struct perf_event *event)
{
#ifdef CONFIG_BPF_EVENTS
	return bpf_prog_array_valid(event->tp_event);
#else
	return false;
#endif
}

/*
 * Anybody's kprobe can be given an ID in tracefs. It may be a trap anywhere, even
 * in what a capture calls, and three nested ones are fatal; see kprobes.c. An
 * event probe gives perf no hits at all.
 */
static bool is_unfit(struct perf_event *event)
{
#ifdef CONFIG_EVENT_TRACING
	return event->tp_event->flags &
	       (TRACE_EVENT_FL_KPROBE | TRACE_EVENT_FL_EPROBE);
#else
	return false;
#endif
}

static bool exists(struct perf_event *event)
{
	return true;
}

static bool any_event(struct sprof_events *events,
		      bool (*test)(struct perf_event *event))
{
	bool found = false;
	unsigned int cpu;

	mutex_lock(&events->lock);
	for_each_cpu(cpu, events->wanted) {
		struct perf_event *event =
			per_cpu_ptr(events->cpus, cpu)->event;

		found |= event && test(event);
	}
	mutex_unlock(&events->lock);
	return found;
}

/* A BPF program that returns 0 keeps a hit from all of perf's events. */
static void look_for_filters(struct sprof_trigger *trigger)
{
	sprof_trigger_any_tally(trigger)->hindered +=
		any_event(trigger->data, has_program);
}

static void tracepoint_stop(struct sprof_trigger *trigger)
{
	look_for_filters(trigger);
	sprof_events_stop(trigger);
}

static int tracepoint_init(struct sprof_trigger *trigger,
			   const struct sprof_source *arg)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = arg->event_config,
		.sample_period = 1,
		/* PERIOD: one call a hit, whatever amount the event reports. */
		.sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW,
	};
	int err = sprof_probe_init(trigger, arg);

	err = err ?: sprof_events_init(trigger, arg, &attr, on_trace);
	if (err)
		return err;
	/* Only an event tells what the ID stands for. */
	if (!any_event(trigger->data, exists))
		err = -ENODEV;
	else if (any_event(trigger->data, is_unfit))
		err = -EOPNOTSUPP;
	if (err)
		sprof_events_deinit(trigger);
	return err;
}

const struct sprof_source_type sprof_trace_source = {
	.number = SPROF_SOURCE_TRACEPOINT,
	.feature = IS_ENABLED(CONFIG_EVENT_TRACING) ? SPROF_FEATURE_TRACEPOINT :
						      0,
	.uses = SPROF_USES_COUNT | SPROF_USES_EVENT,
	.nests = true,
	.init = tracepoint_init,
	.deinit = sprof_events_deinit,
	.start = look_for_filters,
	.stop = tracepoint_stop,
	.cpu_start = sprof_events_cpu_start,
};
