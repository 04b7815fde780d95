// SPDX-License-Identifier: GPL-2.0
/* SPROF_SOURCE_COUNTER: one of perf's events on each CPU, with no perf ring. */
#include <linux/perf_event.h>
#include <linux/slab.h>

#include "sample.h"
#include "source/source.h"

/* Counters have no rhythm; their cost is judged as if this were their period. */
#define PACE_PERIOD (100 * NSEC_PER_USEC)

#define MAX_PERIODS 4

/* What perf leaves in hw.interrupts until the next tick lets the event run. */
#define THROTTLED (~0ULL)

struct counter_cpu {
	struct perf_event *event;
	u64 count; /* at the last overflow */
	u64 owed; /* the weight of hits that were left out to save time */
};

/*
 * Making or freeing a software event takes the hotplug lock, so the hotplug
 * callback leaves that to @renewal. @lock covers the events and @running.
 */
struct counter {
	struct sprof_trigger *trigger;
	struct perf_event_attr attr;
	struct counter_cpu __percpu *cpus;
	cpumask_var_t wanted;
	struct mutex lock; /* see above */
	bool running;
	struct work_struct renewal;
};

/*
 * When a rate falls away, perf forces an early overflow. What was left of the old
 * period did not happen here.
 */
static u64 plausible(const struct perf_event *event, u64 weight)
{
	return event->attr.freq ?
		       min(weight, MAX_PERIODS * event->hw.last_period) :
		       weight;
}

/* With interrupts off. */
static void sample(struct counter *counter, struct counter_cpu *cpu,
		   const struct perf_event *event, struct sprof_hit *hit)
{
	struct sprof_trigger *trigger = counter->trigger;
	struct sprof_pace *pace = this_cpu_ptr(trigger->pace);
	u64 weight = plausible(event, hit->weight);

	pace->tally.throttled += event->hw.interrupts == THROTTLED;
	if (!sprof_sample_wanted(trigger->sampler, &pace->tally, hit->weight))
		return;
	pace->tally.unsampled += hit->weight - weight;
	cpu->owed += weight;
	if (pace->shift &&
	    sprof_random_below(&pace->random, BIT(pace->shift))) {
		pace->tally.late++;
		return;
	}
	hit->weight = cpu->owed;
	cpu->owed = 0;
	pace->tally.slowed += !!pace->shift;
	sprof_sample_take(trigger->sampler, &pace->tally, hit);
	sprof_pace_charge(trigger, hit->time);
}

/* These come under the runqueue lock, with registers that are made up. */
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
	struct counter *counter = event->overflow_handler_context;
	struct counter_cpu *cpu = this_cpu_ptr(counter->cpus);
	struct sprof_hit hit = { regs };
	unsigned long flags;

	hit.flags = is_the_schedulers(&counter->attr) ?
			    SPROF_SAMPLE_IRQS_OFF :
			    sprof_interrupt_flags(regs);
	local_irq_save(flags);
	/* Not data->period, which is off by one while perf retunes it. */
	hit.weight = local64_read(&event->count) - cpu->count;
	cpu->count += hit.weight;
	hit.time = ktime_get_mono_fast_ns();
	if (hit.weight &&
	    sprof_sampler_is_on(counter->trigger->sampler, hit.time))
		sample(counter, cpu, event, &hit);
	local_irq_restore(flags);
}

/* A CPU that goes offline takes its events out of service for good. */
static int renew_event(struct counter *counter, unsigned int number)
{
	struct counter_cpu *cpu = per_cpu_ptr(counter->cpus, number);
	struct perf_event *event = cpu->event;

	lockdep_assert_held(&counter->lock);
	if (event && READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT)
		return 0;
	if (event)
		perf_event_release_kernel(event);
	cpu->event = NULL;
	cpu->count = 0;
	event = perf_event_create_kernel_counter(&counter->attr, number, NULL,
						 overflow, counter);
	if (IS_ERR(event))
		return PTR_ERR(event);
	cpu->event = event;
	/* The clocks have types of their own too. */
	if (is_software_event(event) &&
	    counter->attr.type != PERF_TYPE_SOFTWARE) {
		perf_event_disable(event);
		return -EOPNOTSUPP;
	}
	/* It is pinned, since a share of the time would need scaling. */
	return READ_ONCE(event->state) == PERF_EVENT_STATE_ERROR ? -EBUSY : 0;
}

/* Returns the first error. A CPU that comes or goes meanwhile is none. */
static int renew_events(struct counter *counter)
{
	unsigned int cpu;
	int first = 0;

	for_each_cpu_and(cpu, counter->wanted, cpu_online_mask) {
		int err = renew_event(counter, cpu);

		if (!err || err == -ENODEV)
			continue;
		per_cpu_ptr(counter->trigger->pace, cpu)->tally.failures++;
		first = first ?: err;
	}
	return first;
}

static void renew(struct work_struct *work)
{
	struct counter *counter = container_of(work, struct counter, renewal);

	mutex_lock(&counter->lock);
	if (counter->running)
		renew_events(counter);
	mutex_unlock(&counter->lock);
}

static void counter_cpu_start(struct sprof_trigger *trigger)
{
	struct counter *counter = trigger->data;

	queue_work(system_unbound_wq, &counter->renewal);
}

static void release_events(struct counter *counter)
{
	unsigned int number;

	for_each_cpu(number, counter->wanted) {
		struct counter_cpu *cpu = per_cpu_ptr(counter->cpus, number);

		if (cpu->event)
			perf_event_release_kernel(cpu->event);
		cpu->event = NULL;
	}
	/* The removal can interrupt a software event's handler. */
	if (counter->attr.type == PERF_TYPE_SOFTWARE)
		synchronize_rcu();
}

static void counter_stop(struct sprof_trigger *trigger)
{
	struct counter *counter = trigger->data;
	unsigned int cpu;

	mutex_lock(&counter->lock);
	if (counter->running) {
		release_events(counter);
		/* What is still owed has no sample left to join. */
		for_each_cpu(cpu, counter->wanted)
			per_cpu_ptr(trigger->pace, cpu)->tally.unsampled +=
				per_cpu_ptr(counter->cpus, cpu)->owed;
	}
	counter->running = false;
	mutex_unlock(&counter->lock);
}

static void free_counter(struct counter *counter)
{
	free_cpumask_var(counter->wanted);
	free_percpu(counter->cpus);
	kfree(counter);
}

static void counter_deinit(struct sprof_trigger *trigger)
{
	struct counter *counter = trigger->data;

	counter_stop(trigger);
	cancel_work_sync(&counter->renewal);
	mutex_destroy(&counter->lock);
	free_counter(counter);
}

/* The clocks are timers that nothing limits; probes fire in worse places. */
static bool is_supported(const struct sprof_source *arg)
{
	if (arg->event_type == PERF_TYPE_SOFTWARE)
		return arg->event_config >= PERF_COUNT_SW_PAGE_FAULTS &&
		       arg->event_config <= PERF_COUNT_SW_EMULATION_FAULTS;
	return arg->event_type != PERF_TYPE_TRACEPOINT &&
	       arg->event_type != PERF_TYPE_BREAKPOINT;
}

static int describe(struct perf_event_attr *attr,
		    const struct sprof_source *arg)
{
	*attr = (struct perf_event_attr){
		.type = arg->event_type,
		.size = sizeof(*attr),
		.config = arg->event_config,
		.sample_period = arg->period,
		.pinned = 1,
		.freq = !!(arg->flags & SPROF_COUNTER_RATE),
		.exclude_user = !!(arg->flags & SPROF_COUNTER_NO_USER),
		.exclude_kernel = !!(arg->flags & SPROF_COUNTER_NO_KERNEL),
	};
	if (!arg->period || arg->period > S64_MAX ||
	    (attr->freq && arg->period > NSEC_PER_SEC / SPROF_MIN_PERIOD) ||
	    (attr->exclude_user && attr->exclude_kernel))
		return -EINVAL;
	return is_supported(arg) ? 0 : -EOPNOTSUPP;
}

static struct counter *create_counter(const struct sprof_source *arg)
{
	struct counter *counter = kzalloc(sizeof(*counter), GFP_KERNEL_ACCOUNT);
	int err = -ENOMEM;

	if (!counter)
		return ERR_PTR(err);
	counter->cpus =
		alloc_percpu_gfp(struct counter_cpu, GFP_KERNEL_ACCOUNT);
	if (counter->cpus && zalloc_cpumask_var(&counter->wanted, GFP_KERNEL))
		err = describe(&counter->attr, arg);
	err = err   ?:
		      sprof_read_cpus(counter->wanted, arg->cpus,
				      arg->cpus_bytes);
	if (!err)
		return counter;
	free_counter(counter);
	return ERR_PTR(err);
}

/* The events run from now on, as only that shows whether there is room for them. */
static int counter_init(struct sprof_trigger *trigger,
			const struct sprof_source *arg)
{
	struct counter *counter = create_counter(arg);
	int err;

	if (IS_ERR(counter))
		return PTR_ERR(counter);
	counter->trigger = trigger;
	counter->running = true;
	cpumask_and(counter->wanted, counter->wanted, trigger->sampler->wanted);
	mutex_init(&counter->lock);
	INIT_WORK(&counter->renewal, renew);
	trigger->period = PACE_PERIOD;
	trigger->data = counter;

	mutex_lock(&counter->lock);
	err = renew_events(counter);
	mutex_unlock(&counter->lock);
	if (err)
		counter_deinit(trigger);
	return err;
}

const struct sprof_source_type sprof_counter_source = {
	.number = SPROF_SOURCE_COUNTER,
	.counts = true,
	.nests = true,
	.init = counter_init,
	.deinit = counter_deinit,
	.stop = counter_stop,
	.cpu_start = counter_cpu_start,
};
