// SPDX-License-Identifier: GPL-2.0
#include "record/capture/sources.h"

#include <errno.h>

#include "format/schema.h"
#include "record/events/pmu.h"
#include "record/events/probe.h"

/* Percent of a CPU. Past it, short waits are sampled more thinly. */
#define WAITS_BUDGET 10

/* A wait has a waker too, and costs twice what a sample does: it gets every second tick. */
#define WAITS_SHIFT 1

struct chooser {
	struct capture *capture;
	const struct record_config *config; /* not needed for trying */
	GArray *pmus;
	struct kallsyms **kallsyms; /* read for the first kprobe */
};

static const char *source_name(const struct capture *capture,
			       const struct event *event)
{
	if (event->source == SPROF_SOURCE_TIMER)
		return "hrtimer";
	if (event->source == SPROF_SOURCE_NMI)
		return "nmi";
	if (event->source == SPROF_SOURCE_TRACEPOINT)
		return "tracepoint";
	if (event->source == SPROF_SOURCE_KPROBE)
		return "kprobe";
	if (event->source == SPROF_SOURCE_UPROBE)
		return event->sdt ? "sdt" : "uprobe";
	if (event_is_software(event))
		return "software";
	return capture->info.features & SPROF_FEATURE_COUNTER_NMI ?
		       "counter nmi" :
		       "counter";
}

static uint64_t period_of(uint32_t frequency)
{
	return (NS_PER_S + frequency / 2) / frequency;
}

/* Software events are few enough to take every one, unless told otherwise. */
static void settle_rate(struct event *event, const struct record_config *config)
{
	bool counter = event->source == SPROF_SOURCE_COUNTER;

	if (!event->period && !event->frequency) {
		if (counter && config->period)
			event->period = config->period;
		else if (event_is_software(event) && !config->chose_frequency)
			event->period = 1;
		else
			event->frequency = config->frequency;
	}
	if (!counter && !event->period)
		event->period = period_of(event->frequency);
}

static bool check_rate(const struct sprof_info *info, const struct event *event,
		       GError **error)
{
	uint64_t period = event->frequency ? period_of(event->frequency) :
					     event->period;

	if ((event->source == SPROF_SOURCE_COUNTER && !event->frequency) ||
	    (period >= info->min_period && period <= info->max_period))
		return true;
	return out_of_range(
		error,
		"a rate of %.10g Hz is out of range; give -f from %g to %g",
		event->frequency ?: (double)NS_PER_S / period,
		(double)NS_PER_S / info->max_period,
		(double)NS_PER_S / info->min_period);
}

/* For the event with that @index in the file. Returns 0 or an errno. */
static int submit(struct capture *capture, const struct sprof_source *source,
		  guint index)
{
	int number = capture->ops->add_source(capture, source);

	if (number < 0)
		return -number;
	if (!(source->flags & SPROF_SOURCE_F_TRY)) {
		capture->event_of[(uint8_t)number] = index;
		capture->type_of[(uint8_t)number] = source->type;
	}
	return 0;
}

static int add_source(const struct chooser *chooser, const struct event *event,
		      const struct pmu *pmu, bool try)
{
	bool rate = event->source == SPROF_SOURCE_COUNTER && !event->period;
	struct sprof_source source = {
		.size = sizeof(source),
		.flags = event->flags | (rate ? SPROF_COUNTER_RATE : 0) |
			 (try ? SPROF_SOURCE_F_TRY : 0),
		.type = event->source,
		.period = rate		? event->frequency ?: 1 :
			  event->period ?:
					  NS_PER_S,
		.event_type = pmu ? pmu->type : event->type,
		.event_config = event->config,
	};

	if (pmu && !pmu->everywhere) {
		source.cpus = (uintptr_t)pmu->cpus;
		source.cpus_bytes = sizeof(pmu->cpus);
	}
	return submit(chooser->capture, &source, chooser->capture->events->len);
}

static const struct pmu *pmu_at(const struct chooser *chooser, guint i)
{
	return &g_array_index(chooser->pmus, struct pmu, i);
}

/* For a named event the kernel finds each core's counter, but not for a raw one. */
static int add_sources(const struct chooser *chooser, const struct event *event,
		       bool try)
{
	int code = ENOENT;

	if (event->source != SPROF_SOURCE_COUNTER ||
	    event->type != PERF_TYPE_RAW)
		return add_source(chooser, event, NULL, try);
	for (guint i = 0; i < chooser->pmus->len; i++) {
		code = add_source(chooser, event, pmu_at(chooser, i), try);
		if (code)
			break;
	}
	return code;
}

static bool explain(const struct chooser *chooser, const struct event *event,
		    int code, GError **error)
{
	if (code == ENOSPC)
		return fail(
			error,
			"%s is one event too many; record at most %u at once",
			event->name, chooser->capture->info.max_sources);
	if (event->source == SPROF_SOURCE_NMI && code == EBUSY)
		return fail(
			error,
			"another recording uses --nmi, and only one can; see 'profile status' and stop it");
	if (event->source == SPROF_SOURCE_NMI && code == ENODEV)
		return fail(
			error,
			"--nmi needs a cycle counter, or a second CPU that is not isolated, and this machine has neither; leave it out to use the timer");
	if (event->source == SPROF_SOURCE_NMI && code == EOPNOTSUPP)
		return fail(
			error,
			"--nmi needs a cycle counter that raises an NMI; boot with irqchip.gicv3_pseudo_nmi=1, or leave it out to use the timer");
	if (code == EBUSY)
		return fail(
			error,
			"no counter is free for %s; record fewer events at once, or stop what else uses counters",
			event->name);
	if (event->source == SPROF_SOURCE_COUNTER && code != ENOMEM)
		return fail(
			error,
			"this machine cannot sample %s%s; 'profile list' shows what it can",
			event->name,
			chooser->pmus->len || event_is_software(event) ?
				"" :
				", as it has no hardware counters");
	return fail_code(error, code, "cannot set up %s", event->name);
}

static void list_event(struct capture *capture, struct event event)
{
	event.source_name = source_name(capture, &event);
	g_array_append_val(capture->events, event);
	capture->uses_hardware |= event.source == SPROF_SOURCE_COUNTER &&
				  !event_is_software(&event);
}

static bool place_probe(struct capture *capture, struct event *event,
			const struct probe *probe, GError **error)
{
	struct sprof_source source = {
		.size = sizeof(source),
		.type = event->source,
		.period = event->period,
		.event_config = probe->id,
		.sites = probe->sites->len ? (uintptr_t)probe->sites->data : 0,
		.nr_sites = probe->sites->len,
		.fd = MAX(probe->fd, 0),
	};
	int code = submit(capture, &source, capture->events->len);

	if (code)
		return probe_explain(probe, event, &capture->info, code, error);
	event->file = g_intern_string(probe->path);
	list_event(capture, *event);
	if (probe->caveat)
		capture_warn(capture, "%s", probe->caveat);
	return true;
}

static bool add_probe(const struct chooser *chooser, struct event event,
		      GError **error)
{
	struct probe probe;
	bool ok;

	if (!probe_check_support(&event, &chooser->capture->info, error))
		return false;
	event.period = event.period ?: chooser->config->period ?: 1;
	if (event.period > UINT32_MAX)
		return out_of_range(
			error,
			"the period of %s is out of range; give from 1 to %u",
			event.name, UINT32_MAX);
	ok = probe_find(&probe, &event, chooser->kallsyms, error) &&
	     place_probe(chooser->capture, &event, &probe, error);
	probe_deinit(&probe);
	return ok;
}

static bool add_event(const struct chooser *chooser, struct event event,
		      GError **error)
{
	int code;

	if (source_is_probe(event.source))
		return add_probe(chooser, event, error);
	settle_rate(&event, chooser->config);
	if (!check_rate(&chooser->capture->info, &event, error))
		return false;
	code = add_sources(chooser, &event, false);
	if (code)
		return explain(chooser, &event, code, error);
	list_event(chooser->capture, event);
	return true;
}

static bool ensure(const struct chooser *chooser, const char *name,
		   GError **error)
{
	return events_find(chooser->capture->events, name) ||
	       add_event(chooser, event_named(name), error);
}

/* The cycle counter if that gives NMIs, and else the timer, by NMI. */
static struct event nmi_event(const struct chooser *chooser)
{
	struct event event = event_named("cycles");

	if (chooser->capture->info.features & SPROF_FEATURE_COUNTER_NMI &&
	    !add_sources(chooser, &event, true))
		return event;
	event = event_named("timer");
	event.source = SPROF_SOURCE_NMI;
	return event;
}

/* --nmi's event comes first, at the rate that -e may have given it. */
static bool add_asked(const struct chooser *chooser, GError **error)
{
	const GArray *asked = chooser->config->events;
	const struct event *replaced = NULL;

	if (chooser->config->nmi) {
		struct event event = nmi_event(chooser);

		replaced = events_find(asked, event.name);
		event.period = replaced ? replaced->period : 0;
		event.frequency = replaced ? replaced->frequency : 0;
		if (!add_event(chooser, event, error))
			return false;
	} else if (!asked->len) {
		return ensure(chooser, "timer", error);
	}
	for (guint i = 0; i < asked->len; i++) {
		const struct event *event =
			&g_array_index(asked, struct event, i);

		if (event != replaced && !add_event(chooser, *event, error))
			return false;
	}
	return true;
}

/* Each kind of core has its own. Returns their names, or NULL if one lacks it. */
static char *add_stall_counters(const struct chooser *chooser,
				struct event event, bool try)
{
	g_autofree char *cpu_id = pmu_cpu_id("/proc/cpuinfo");
	g_autoptr(GString) names = g_string_new(NULL);

	for (guint i = 0; i < chooser->pmus->len; i++) {
		const struct pmu *pmu = pmu_at(chooser, i);
		const char *name = pmu_stall_counter(PMU_DIRECTORY, pmu, cpu_id,
						     &event.config);

		if (!name || add_source(chooser, &event, pmu, try))
			return NULL;
		if (!strstr(names->str, name))
			g_string_append_printf(names, "%s%s", i ? " and " : "",
					       name);
	}
	return names->len ? g_strdup(names->str) : NULL;
}

static bool add_known_stalls(const struct chooser *chooser, GError **error)
{
	struct event event = { .name = PROF_EVENT_STALLS,
			       .source = SPROF_SOURCE_COUNTER };
	g_autofree char *known = add_stall_counters(chooser, event, true);
	g_autofree char *names = NULL;

	if (!known) {
		capture_warn(
			chooser->capture,
			"memory stalls are not measured: this machine has no counter that is known to count them; name one with --stalls=EVENT");
		return true;
	}
	if (!ensure(chooser, "cycles", error))
		return false;
	settle_rate(&event, chooser->config);
	names = add_stall_counters(chooser, event, false);
	if (!names)
		return explain(chooser, &event, errno, error);
	event.counters = g_intern_string(names);
	list_event(chooser->capture, event);
	return true;
}

static bool add_stalls(const struct chooser *chooser, GError **error)
{
	const GArray *named = chooser->config->stall_events;
	const GArray *listed = chooser->capture->events;
	struct event *event;

	if (!named)
		return true;
	if (!named->len)
		return add_known_stalls(chooser, error);
	if (!add_event(chooser, g_array_index(named, struct event, 0), error))
		return false;
	event = &g_array_index(listed, struct event, listed->len - 1);
	event->counters = event->name;
	event->name = PROF_EVENT_STALLS;
	return ensure(chooser, "cycles", error);
}

/* Returns an errno, or 0. */
static int note_ticks(struct capture *capture, const struct sprof_source *waits)
{
	struct sprof_stats stats = { .size = sizeof(stats) };
	uint64_t date;
	int result = capture->ops->stats(capture, &stats, &date);

	capture->ticks.seed = stats.seed;
	capture->ticks.period = waits->period;
	capture->ticks.shift = waits->shift;
	return -result;
}

/* Waits are the rest of the time that the timer measures. */
static bool add_waits(const struct chooser *chooser, GError **error)
{
	struct capture *capture = chooser->capture;
	struct sprof_source source = { .size = sizeof(source),
				       .type = SPROF_SOURCE_WAIT,
				       .budget = WAITS_BUDGET };
	const struct event *timer;
	int code;

	if (!chooser->config->wall)
		return true;
	if (!ensure(chooser, "timer", error))
		return false;
	timer = events_find(capture->events, "timer");
	source.period = timer->period;
	if (source.period << WAITS_SHIFT <= capture->info.max_period)
		source.shift = WAITS_SHIFT;
	code = submit(capture, &source,
		      timer - (struct event *)capture->events->data);
	if (!code && !capture->lacks_ticks)
		code = note_ticks(capture, &source);
	capture->has_waits = !code;
	if (!code)
		return true;
	if (code == ENOSPC)
		return fail(
			error,
			"waits count as an event, and %u is the limit; record one fewer, or add --no-wall",
			capture->info.max_sources);
	if (code == EOPNOTSUPP)
		return fail(
			error,
			"this kernel or module cannot record waits; add --no-wall");
	if (code == ENOMEM)
		return fail(
			error,
			"waits need one more buffer, which may take at most half of the free memory; give a smaller -m, or add --no-wall");
	return fail_code(error, code, "cannot set up the recording of waits");
}

/* A probe has no rate, so -f must not be all for nothing. */
static bool check_frequency(const struct record_config *config, GError **error)
{
	bool used = !config->chose_frequency || !config->events->len ||
		    config->nmi || config->wall || config->stall_events;

	for (guint i = 0; i < config->events->len; i++)
		used |= !source_is_probe(
			g_array_index(config->events, struct event, i).source);
	return used ||
	       out_of_range(
		       error,
		       "a probe has no rate; give -c N for one hit in N, or add -e timer for -f");
}

/* Each virtual machine holds a reference to its vendor's module. */
static bool hosts_guests(void)
{
	static const char *const counts[] = { "/sys/module/kvm_intel/refcnt",
					      "/sys/module/kvm_amd/refcnt" };

	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		g_autofree char *count = NULL;

		if (g_file_get_contents(counts[i], &count, NULL, NULL) &&
		    *count != '0')
			return true;
	}
	return false;
}

static void remark_on_sources(struct capture *capture,
			      const struct record_config *config)
{
	if (capture->cpus.online == 1 &&
	    memchr(capture->type_of, SPROF_SOURCE_NMI,
		   sizeof(capture->type_of)))
		capture_remark(
			capture, config,
			"a CPU cannot send itself NMIs, so --nmi also runs a timer on one that is not sampled; name two with -C to leave the rest alone");
	if (capture->uses_hardware &&
	    capture->info.features & SPROF_FEATURE_COUNTER_NO_GUEST &&
	    hosts_guests())
		capture_remark(
			capture, config,
			"on this kernel, hardware counters leave out what virtual machines run; -e timer shows that time");
}

bool sources_add(struct capture *capture, const struct record_config *config,
		 GError **error)
{
	g_autoptr(GArray) pmus = pmus_find(PMU_DIRECTORY);
	struct kallsyms *kallsyms = NULL;
	struct chooser chooser = { capture, config, pmus, &kallsyms };
	bool done = check_frequency(config, error) &&
		    add_asked(&chooser, error) && add_stalls(&chooser, error) &&
		    add_waits(&chooser, error) &&
		    (!capture->ops->complete ||
		     capture->ops->complete(capture, error));

	if (done)
		remark_on_sources(capture, config);
	kallsyms_destroy(kallsyms);
	return done;
}

const char *sources_try_event(struct capture *capture,
			      const struct event *event)
{
	struct chooser chooser = { .capture = capture };
	int code = add_source(&chooser, event, NULL, true);

	/* What another recording is using is there all the same. */
	return code && code != EBUSY ? NULL : source_name(capture, event);
}

const char *sources_try_nmi(struct capture *capture)
{
	struct event event = nmi_event(&(struct chooser){ .capture = capture });

	if (!sources_try_event(capture, &event))
		return NULL;
	return event.source == SPROF_SOURCE_NMI ? "CPUs interrupt each other" :
						  "the cycle counter";
}

char *sources_try_stalls(struct capture *capture)
{
	g_autoptr(GArray) pmus = pmus_find(PMU_DIRECTORY);
	struct chooser chooser = { .capture = capture, .pmus = pmus };

	return add_stall_counters(
		&chooser, (struct event){ .source = SPROF_SOURCE_COUNTER },
		true);
}
