// SPDX-License-Identifier: GPL-2.0
#include "record/capture/perf_rings.h"

/* A sample takes its copy's full size in the ring, however little of the stack is in use. */
#define MAX_COPY (64 * KIB - 8)
#define MIN_COPY (16 * KIB)
#define SAMPLE_BYTES (2 * KIB) /* beside the copy */

/* A ring should hold this many samples, and those of this long. */
#define RING_SAMPLES 16
#define RING_TIME (20 * NS_PER_MS)

/* Half of such a ring is time enough to start draining it, with half the wake-ups. */
#define ROOMY_BYTES (8 * MIB)
#define ROOMY_TIME (100 * NS_PER_MS)

/* A mapping that is made on any CPU may be run on one that is sampled. */
static bool is_on_cpu(const struct perf_events *events,
		      const struct capture *capture, const struct feed *feed,
		      unsigned int cpu)
{
	return units_has_cpu(events->online, cpu) &&
	       (feed->kind == FEED_TASKS || !capture->cpus.list ||
		units_has_cpu(capture->cpus.bitmap, cpu));
}

/* A guess, for an event whose rate is not known. */
static uint64_t samples_in(const struct feed *feed, uint64_t time)
{
	const struct perf_event_attr *attr = &feed->stream.attr;

	if (attr->type == PERF_TYPE_SOFTWARE &&
	    attr->config == PERF_COUNT_SW_CPU_CLOCK)
		return time / attr->sample_period;
	return attr->freq ? time * attr->sample_freq / NS_PER_S :
			    4 * RING_SAMPLES;
}

static void size_copies(struct feed *feed, uint64_t ring)
{
	struct perf_event_attr *attr = &feed->stream.attr;
	uint64_t count = samples_in(feed, RING_TIME);
	uint64_t each = ring / MAX(count, RING_SAMPLES);

	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		attr->sample_stack_user = CLAMP(each, MIN_COPY, MAX_COPY) &
					  ~7ULL;
}

static uint32_t largest_record(const struct feed *feed)
{
	if (feed->kind == FEED_TASKS)
		return PATH_MAX + 128;
	if (feed->kind == FEED_SWITCHES)
		return 64;
	return MIN(feed->stream.attr.sample_stack_user + SAMPLE_BYTES,
		   UINT16_MAX);
}

static bool is_roomy(const struct feed *feed, uint64_t ring)
{
	return ring >= ROOMY_BYTES &&
	       ring / largest_record(feed) >= samples_in(feed, ROOMY_TIME);
}

void perf_rings_close(struct perf_events *events)
{
	while (events->nr_rings)
		ring_close(&events->rings[--events->nr_rings]);
}

static uint64_t plan_rings(const struct perf_events *events,
			   const struct capture *capture,
			   struct ring_plan *plans, uint64_t budget)
{
	static const struct ring_plan of_kinds[] = {
		[FEED_TASKS] = { 1, .least = 16 * KIB, .most = 1 * MIB },
		[FEED_SAMPLES] = { 32, .least = 64 * KIB, .most = 8 * MIB },
		[FEED_STACKS] = { 16, .least = 64 * KIB, .most = 8 * MIB },
		[FEED_SWITCHES] = { 2, .least = 16 * KIB, .most = 2 * MIB },
	};

	for (unsigned int i = 0; i < events->nr_feeds; i++) {
		plans[i] = of_kinds[events->feeds[i].kind];
		if (events->config->memory)
			plans[i].most = GIB;
		for (unsigned int cpu = 0; cpu < capture->info.nr_cpus; cpu++)
			plans[i].count += is_on_cpu(events, capture,
						    &events->feeds[i], cpu);
	}
	return rings_plan(plans, events->nr_feeds, budget);
}

/* Returns an errno, or 0. */
static int map_rings(struct perf_events *events, const struct capture *capture,
		     const struct ring_plan *plans)
{
	int code = 0;

	for (unsigned int i = 0; i < events->nr_feeds; i++) {
		struct feed *feed = &events->feeds[i];

		size_copies(feed, plans[i].size);
		for (uint32_t cpu = 0; !code && cpu < capture->info.nr_cpus;
		     cpu++) {
			struct ring *ring = &events->rings[events->nr_rings];

			if (!is_on_cpu(events, capture, feed, cpu))
				continue;
			*ring = (struct ring){ .stream = &feed->stream,
					       .cpu = cpu,
					       .largest =
						       largest_record(feed) };
			ring->roomy = is_roomy(feed, plans[i].size);
			code = ring_open(ring, plans[i].size);
			if (!code && !feed->stream.attr.disabled)
				code = ring_pause(ring, true);
			events->nr_rings++;
		}
	}
	if (code)
		perf_rings_close(events);
	return code;
}

static bool explain_rings(const struct perf_events *events, int code,
			  uint64_t bytes, GError **error)
{
	g_autofree char *size = units_format_size(bytes);

	if (code != EPERM)
		return fail_code(error, code, "cannot set up a buffer of %s",
				 size);
	return fail(
		error,
		"a buffer of %s is more than this user may lock in memory; %s raise 'ulimit -l', or raise the sysctl kernel.perf_event_mlock_kb",
		size,
		events->config->memory ? "give a smaller -m," :
					 "end the user's other recordings,");
}

/* The user's allowance is shared with other recordings, and only trying tells what is left. */
bool perf_rings_open(struct perf_events *events, struct capture *capture,
		     GError **error)
{
	struct ring_plan plans[G_N_ELEMENTS(events->feeds)];
	uint64_t budget = events->budget, own = access_locked_memory(false);
	int code;

	events->rings = g_new0(struct ring, (size_t)events->nr_feeds *
						    capture->info.nr_cpus);
	if (!events->config->memory)
		budget = MIN(budget, access_locked_memory(true));
	for (;;) {
		capture->memory = plan_rings(events, capture, plans, budget);
		code = map_rings(events, capture, plans);
		if (!code)
			return true;
		if ((code != EPERM && code != ENOMEM) ||
		    events->config->memory || capture->memory > budget)
			return explain_rings(events, code, capture->memory,
					     error);
		budget = CLAMP(own, capture->memory / 2,
			       capture->memory - capture->memory / 8);
	}
}
