// SPDX-License-Identifier: GPL-2.0
/*
 * SPROF_SOURCE_TRACEPOINT. It goes through perf, which has a handler of the right
 * type for each tracepoint, and tells the system calls apart.
 */
#include "source/events.h"
#include "source/probe.h"

/* Wherever the tracepoint is, with preemption off. @regs may be made up. */
static void on_trace(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct sprof_events *events = event->overflow_handler_context;

	sprof_probe_hit(events->trigger, regs,
			(in_nmi() ? SPROF_SAMPLE_NMI : 0) |
				(irqs_disabled() ? SPROF_SAMPLE_IRQS_OFF : 0));
}

static int tracepoint_init(struct sprof_trigger *trigger,
			   const struct sprof_source *arg)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.config = arg->event_config,
		.sample_period = 1,
		/* One call a hit, unthrottled, whatever amount the event reports. */
		.sample_type = PERF_SAMPLE_PERIOD,
	};
	int err = sprof_probe_init(trigger, arg);

	return err ?: sprof_events_init(trigger, arg, &attr, on_trace);
}

const struct sprof_source_type sprof_trace_source = {
	.number = SPROF_SOURCE_TRACEPOINT,
	.feature = IS_ENABLED(CONFIG_EVENT_TRACING) ? SPROF_FEATURE_TRACEPOINT :
						      0,
	.uses = SPROF_USES_COUNT | SPROF_USES_EVENT,
	.nests = true,
	.init = tracepoint_init,
	.deinit = sprof_events_deinit,
	.stop = sprof_events_stop,
	.cpu_start = sprof_events_cpu_start,
};
