// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_COUNTER: the CPU's counters, and the kernel's software ones. */
#include "compat.h"
#include "sample.h"
#include "source/events.h"

/* Counters have no period in time, so the throttle assumes this one. */
#define THROTTLE_PERIOD (100 * NSEC_PER_USEC)

#define MAX_PERIODS 4

/* What perf leaves in hw.interrupts until the next tick lets the event run. */
#define THROTTLED (~0ULL)

/*
 * When the event rate drops, perf forces an early overflow. The events left
 * from the old period did not happen at this place, so the weight is capped.
 */
static u64 plausible(const struct perf_event *event, u64 weight)
{
	return event->attr.freq ?
		       min(weight, MAX_PERIODS * event->hw.last_period) :
		       weight;
}

/* With interrupts off. */
static void sample(struct sprof_trigger *trigger,
		   const struct perf_event *event, struct sprof_hit *hit)
{
	struct sprof_throttle *throttle = this_cpu_ptr(trigger->throttle);
	u64 weight = plausible(event, hit->weight);

	throttle->tally.throttled += event->hw.interrupts == THROTTLED;
	if (!sprof_sample_wanted(trigger->sampler, &throttle->tally,
				 hit->weight))
		return;
	throttle->tally.unsampled += hit->weight - weight;
	throttle->tally.owed += weight;
	if (throttle->shift &&
	    sprof_random_below(&throttle->random, BIT(throttle->shift))) {
		throttle->tally.late++;
		return;
	}
	hit->weight = throttle->tally.owed;
	throttle->tally.owed = 0;
	throttle->tally.slowed += !!throttle->shift;
	sprof_sample_take(trigger->sampler, &throttle->tally, hit);
	sprof_throttle_charge(trigger, hit->time);
}

/* These events fire under the runqueue lock, with synthetic registers. */
static bool is_the_schedulers(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE &&
	       (attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		attr->config == PERF_COUNT_SW_CPU_MIGRATIONS);
}

/*
 * For hardware, in an NMI or an interrupt. For software, wherever the event
 * happens, with preemption off.
 */
static void overflow(struct perf_event *event, struct perf_sample_data *data,
		     struct pt_regs *regs)
{
	struct sprof_events *events = event->overflow_handler_context;
	struct sprof_event_cpu *cpu = this_cpu_ptr(events->cpus);
	struct sprof_hit hit = { regs };
	unsigned long flags;

	hit.flags = is_the_schedulers(&events->attr) ?
			    SPROF_SAMPLE_IRQS_OFF :
			    sprof_interrupt_flags(regs);
	local_irq_save(flags);
	/* Not data->period, which is off by one while perf retunes it. */
	hit.weight = local64_read(&event->count) - cpu->count;
	cpu->count += hit.weight;
	hit.time = ktime_get_mono_fast_ns();
	if (hit.weight &&
	    sprof_sampler_is_on(events->trigger->sampler, hit.time))
		sample(events->trigger, event, &hit);
	local_irq_restore(flags);
}

static void counter_stop(struct sprof_trigger *trigger)
{
	unsigned int cpu;

	sprof_events_stop(trigger);
	/* Events counted since the last sample can no longer be added to one. */
	for_each_possible_cpu(cpu) {
		struct sprof_throttle *throttle =
			per_cpu_ptr(trigger->throttle, cpu);

		throttle->tally.unsampled += throttle->tally.owed;
		throttle->tally.owed = 0;
	}
}

/*
 * perf's clock events are unthrottled timers, and probes have sources of their
 * own.
 */
static bool is_supported(const struct sprof_source *arg)
{
	if (arg->event_type == PERF_TYPE_SOFTWARE)
		return arg->event_config >= PERF_COUNT_SW_PAGE_FAULTS &&
		       arg->event_config <= PERF_COUNT_SW_EMULATION_FAULTS;
	return arg->event_type != PERF_TYPE_TRACEPOINT &&
	       arg->event_type != PERF_TYPE_BREAKPOINT;
}

static int counter_init(struct sprof_trigger *trigger,
			const struct sprof_source *arg)
{
	struct perf_event_attr attr = {
		.type = arg->event_type,
		.config = arg->event_config,
		.sample_period = arg->period,
		.freq = !!(arg->flags & SPROF_COUNTER_RATE),
		.exclude_user = !!(arg->flags & SPROF_COUNTER_NO_USER),
		.exclude_kernel = !!(arg->flags & SPROF_COUNTER_NO_KERNEL),
		.exclude_guest = SPROF_COUNTERS_SKIP_GUESTS,
	};

	if (!arg->period || arg->period > S64_MAX ||
	    (attr.freq && arg->period > NSEC_PER_SEC / SPROF_MIN_PERIOD) ||
	    (attr.exclude_user && attr.exclude_kernel))
		return -EINVAL;
	if (!is_supported(arg))
		return -EOPNOTSUPP;
	trigger->period = THROTTLE_PERIOD;
	return sprof_events_init(trigger, arg, &attr, overflow);
}

const struct sprof_source_type sprof_counter_source = {
	.number = SPROF_SOURCE_COUNTER,
	.feature = SPROF_FEATURE_COUNTER,
	.uses = SPROF_USES_COUNT | SPROF_USES_EVENT | SPROF_USES_PMU,
	.nests = true,
	.init = counter_init,
	.deinit = sprof_events_deinit,
	.stop = counter_stop,
	.cpu_start = sprof_events_cpu_start,
};
