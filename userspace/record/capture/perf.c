// SPDX-License-Identifier: GPL-2.0
#include "record/capture/perf.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"
#include "record/capture/perf_ration.h"
#include "record/capture/perf_warnings.h"
#include "record/events/pmu.h"
#include "record/perf/drainer.h"
#include "record/perf/finder.h"
#include "record/perf/kernel_names.h"
#include "record/perf/procfs.h"
#include "record/perf/switches.h"

/*
 * How often the rings are read: at least; while new files appear, so that they are found
 * while they are still there; and where a wait's stack can be had only while it lasts.
 */
#define SLOW_INTERVAL (60 * NS_PER_MS)
#define READ_INTERVAL (20 * NS_PER_MS)
#define LOOK_INTERVAL (4 * NS_PER_MS)

/* After this long without a new file, none are taken to appear. */
#define SETTLING_TIME (1 * NS_PER_S)

/* While no thread blocks, looks thin out: what they can miss is this part of that time. */
#define CALM_SHARE 40

/* A listing waits for the stacks that are being read: at least, and at most. */
#define LISTING_DELAY (2 * LOOK_INTERVAL)
#define LISTING_PATIENCE (500 * NS_PER_MS)

#define MAX_CGROUP_WALKS 64
#define MAX_HZ 25000

struct live {
	struct capture *capture;
	struct perf_events events;
	struct drainer *drainer;
	struct decoder *decoder;
	struct finder *finder;
	struct observer observer;
	struct ration ration;
	struct kallsyms *kallsyms;
	GHashTable *
		owners; /* by TID: for each ring, the ID of the event that counts */
	int timer;
	long interval; /* of the timer */
	size_t wanted; /* bytes, by the read in progress */
	size_t cgroup_walks;

	uint64_t started;
	uint64_t stopped;
	uint64_t announced; /* when the latest file was */
	bool ended;
	uint64_t waits_asked;
	uint64_t waits_listed;
};

static bool perf_open(struct capture *capture, GError **error)
{
	struct live *live = g_new0(struct live, 1);
	uint64_t fastest = MIN(pmu_rate_limit() ?: MAX_HZ, MAX_HZ);

	capture->state = live;
	live->capture = capture;
	live->timer = -1;
	capture->lacks_ticks = true;
	capture->info = (struct sprof_info){
		.features = SPROF_FEATURE_TIMER | SPROF_FEATURE_FOLLOW |
			    SPROF_FEATURE_WAIT | SPROF_FEATURE_COUNTER,
		.min_ring_bytes = 256 * KIB,
		.max_ring_bytes = GIB,
		.min_period = NS_PER_S / fastest,
		.max_period = NS_PER_S,
		.nr_cpus = perf_events_count_cpus(),
		.max_sources = PERF_MAX_SOURCES,
		.max_depth = DECODER_MAX_DEPTH,
		.max_record_bytes = DECODER_MAX_RECORD_BYTES,
		.max_objects = 16384,
	};
	if (!access_find(&live->events.access, error))
		return false;
	capture->fd = epoll_create1(EPOLL_CLOEXEC);
	live->timer =
		timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	return (capture->fd >= 0 && live->timer >= 0) ||
	       fail_errno(error, "cannot wait for perf events");
}

static void perf_close(struct capture *capture)
{
	struct live *live = capture->state;

	drainer_destroy(live->drainer);
	perf_events_close(&live->events);
	observer_deinit(&live->observer);
	decoder_destroy(live->decoder);
	finder_destroy(live->finder);
	kallsyms_destroy(live->kallsyms);
	ration_deinit(&live->ration);
	if (live->owners)
		g_hash_table_unref(live->owners);
	if (live->timer >= 0)
		close(live->timer);
	g_clear_pointer(&capture->state, g_free);
}

static bool perf_set_up(struct capture *capture,
			const struct record_config *config, uint64_t ring_bytes,
			GError **error)
{
	struct live *live = capture->state;
	int fds[MOUNTS_MAX];

	if (!config)
		return true;
	for (int i = mounts_find(&capture->lasting, config, fds); i--;)
		close(fds[i]);
	live->events.config = config;
	live->events.budget = ring_bytes * capture->cpus.online;
	return perf_events_check(&live->events, error);
}

/* The events are opened later, once it is known which there are. */
static int perf_follow(struct capture *capture, uint32_t pid, bool from_exec)
{
	g_autofree char *status = text_read("/proc/%u/status", pid);
	const char *leader = status ? strstr(status, "\nTgid:") : NULL;

	return leader && strtoul(leader + strlen("\nTgid:"), NULL, 10) == pid ?
		       0 :
		       -ESRCH;
}

static int perf_add_source(struct capture *capture,
			   const struct sprof_source *source)
{
	struct live *live = capture->state;

	return perf_events_add(&live->events, source);
}

static void on_announce(void *context, const struct perf_file *file,
			uint32_t pid, struct sprof_object_record *record)
{
	struct live *live = context;

	live->announced = access_now();
	finder_announce(live->finder, file, pid, record);
}

static uint64_t on_version(void *context, const struct perf_file *file,
			   uint32_t pid, uint64_t time)
{
	return finder_version(((struct live *)context)->finder, file, pid,
			      time);
}

static void on_look_up(void *context, uint32_t pid)
{
	procfs_describe(((struct live *)context)->decoder, pid);
}

/* Searching the hierarchy is slow, so it is done for only so many threads that have gone. */
static char *on_cgroup(void *context, uint64_t id, uint32_t tid)
{
	struct live *live = context;
	uint64_t own;
	g_autofree char *path = procfs_cgroup(tid, &own), *directory = NULL;
	const char *end = NULL;

	if (own == id)
		return g_steal_pointer(&path);
	if (live->cgroup_walks++ < MAX_CGROUP_WALKS)
		directory = procfs_find_cgroup(id, &end);
	return g_strdup(end);
}

static void on_executed(void *context, const struct sprof_task *task)
{
	struct live *live = context;

	if (live->events.wait_period)
		observer_read_args(&live->observer, task);
}

static void on_ended(void *context, const struct sprof_task *task)
{
	struct live *live = context;

	if (live->events.config->pids->len)
		observer_check_end(&live->observer, task);
}

static void on_inferred(void *context, const struct sprof_task *task,
			uint64_t total)
{
	struct live *live = context;

	observer_check_kernel(&live->observer, task, total);
}

static bool is_lasting(void *capture, int fd)
{
	return mounts_hold(&((struct capture *)capture)->lasting, fd);
}

static void create_decoder(struct live *live)
{
	struct decoder_config config = {
		.depth = live->events.config->depth,
		.nr_cpus = live->capture->info.nr_cpus,
		.nr_sources = PERF_MAX_SOURCES,
		.hooks = { on_announce, on_version, on_look_up, on_cgroup,
			   on_executed, on_ended },
		.context = live,
	};

	if (live->kallsyms)
		kernel_names_find_softirqs(live->kallsyms, &config);
	live->decoder = decoder_create(&config);
	live->finder = finder_create(is_lasting, live->capture);
	observer_init(&live->observer);
	ration_init(&live->ration, perf_events_feed(&live->events, FEED_STACKS),
		    config.nr_cpus);
	if (live->events.may_repeat)
		live->owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

/* The description gets each timer's true period. */
static void describe_feeds(struct live *live)
{
	for (unsigned int i = 0; i < live->events.nr_feeds; i++) {
		const struct feed *feed = &live->events.feeds[i];
		struct event *event = (struct event *)capture_event(
			live->capture, feed->stream.source);

		if (feed->kind == FEED_SAMPLES &&
		    event->source == SPROF_SOURCE_TIMER)
			event->period = feed->stream.attr.sample_period;
	}
}

static void read_kernel_names(struct live *live)
{
	g_autoptr(GError) error = NULL;

	live->kallsyms = kallsyms_read(KALLSYMS_PATH, &error);
	if (error)
		capture_warn(live->capture, "kernel code has no names: %s",
			     error->message);
}

static bool watch(struct capture *capture, int fd, GError **error)
{
	struct epoll_event event = { .events = EPOLLIN };

	return !epoll_ctl(capture->fd, EPOLL_CTL_ADD, fd, &event) ||
	       fail_errno(error, "cannot wait for perf events");
}

static bool perf_complete(struct capture *capture, GError **error)
{
	struct live *live = capture->state;
	struct perf_events *events = &live->events;

	if (events->access.kernel)
		read_kernel_names(live);
	if (!perf_events_open(events, capture, error))
		return false;
	live->drainer = drainer_create(events->rings, events->nr_rings, error);
	if (!live->drainer || !watch(capture, drainer_fd(live->drainer), error))
		return false;
	create_decoder(live);
	describe_feeds(live);
	perf_warn_of_limits(capture, events);
	return watch(capture, live->timer, error);
}

static long choose_interval(const struct live *live, uint64_t now)
{
	uint64_t looks_apart;

	if (live->events.wait_period &&
	    (!live->events.access.kernel || live->ration.paused)) {
		looks_apart = switches_calm(live->decoder) / CALM_SHARE /
			      LOOK_INTERVAL;
		return CLAMP(looks_apart * LOOK_INTERVAL, LOOK_INTERVAL,
			     READ_INTERVAL);
	}
	if (now < MAX(live->announced, live->started) + SETTLING_TIME)
		return READ_INTERVAL;
	return SLOW_INTERVAL;
}

static void set_timer(struct live *live, uint64_t now)
{
	struct timespec interval = { 0, choose_interval(live, now) };

	if (interval.tv_nsec == live->interval)
		return;
	live->interval = interval.tv_nsec;
	timerfd_settime(live->timer, 0,
			&(struct itimerspec){ interval, interval }, NULL);
}

static void enable_switches(struct live *live)
{
	const struct perf_events *events = &live->events;
	const struct cpu_choice *cpus = &live->capture->cpus;
	struct switches_config config = {
		.start = access_now(),
		.of_command = events->config->command,
		.cpus = cpus->list ? cpus->bitmap : NULL,
		.timer_period = events->config->cgroup ? 0 :
							 events->timer_period,
		.timer_per_cpu = !events->config->pids->len,
		.inferred = on_inferred,
		.of_some = events->config->cgroup,
		.timer_source = events->timer_source,
		.timer_skips_kernel = !events->access.kernel,
		.wait_period = events->wait_period,
		.wait_source = events->wait_source,
	};

	switches_enable(live->decoder, &config);
}

/* Whatever changes while /proc is read is in a record, since those come first. */
static int perf_start(struct capture *capture)
{
	struct live *live = capture->state;
	struct perf_events *events = &live->events;
	g_autoptr(GArray) pids = NULL;

	perf_events_begin(events, FEED_TASKS);
	pids = perf_events_processes(events);
	for_each_item(uint32_t, pid, pids)
		procfs_describe(live->decoder, *pid);
	perf_events_begin(events, FEED_SWITCHES);
	enable_switches(live);
	if (!events->from_exec && perf_events_feed(events, FEED_SWITCHES))
		for_each_item(uint32_t, pid, pids)
			procfs_find_states(live->decoder, *pid);
	/* However short the recording, a thread that sleeps through it has a stack. */
	observer_look_at_all(&live->observer, live->decoder);
	perf_events_begin(events, FEED_STACKS);
	live->started = access_now();
	perf_events_begin(events, FEED_SAMPLES);
	switches_start(live->decoder, live->started);
	set_timer(live, live->started);
	return 0;
}

static void perf_stop(struct capture *capture)
{
	struct live *live = capture->state;

	live->stopped = access_now();
	for (unsigned int i = 0; i < live->events.nr_feeds; i++)
		feed_enable(&live->events.feeds[i], false);
}

/* Of two events that one thread has on one ring, only that of its first record counts. */
static bool is_repeat(struct live *live, const struct ring *ring,
		      const void *record)
{
	uint32_t type = perf_header(record).type;
	struct perf_fields fields;
	uint64_t *ids;

	if (!perf_parse(&ring->stream->attr, record, &fields))
		return false;
	if (type == PERF_RECORD_EXIT)
		g_hash_table_remove(live->owners, GUINT_TO_POINTER(fields.tid));
	if (type != PERF_RECORD_SAMPLE && type != PERF_RECORD_SWITCH)
		return false;
	ids = g_hash_table_lookup(live->owners, GUINT_TO_POINTER(fields.tid));
	if (!ids) {
		ids = g_new0(uint64_t, live->events.nr_rings);
		g_hash_table_insert(live->owners, GUINT_TO_POINTER(fields.tid),
				    ids);
	}
	ids += ring - live->events.rings;
	*ids = *ids ?: fields.id;
	return *ids != fields.id;
}

static bool is_of_timer(const struct live *live, const struct ring *ring)
{
	const struct feed *feed = (const struct feed *)ring->stream;

	return feed->kind == FEED_SAMPLES && live->events.timer_period &&
	       feed->stream.source == live->events.timer_source;
}

static void count_stacks(struct live *live, const struct ring *ring,
			 uint64_t count)
{
	if (ration_spend(&live->ration, ring->cpu, count, ring->time))
		perf_warn(live->capture, PERF_WARN_MANY_WAITS);
}

/* A wait that has lost its stack is still recorded. One takes two switches. */
static void lose(struct live *live, struct ring *ring, uint64_t count)
{
	const struct feed *feed = (const struct feed *)ring->stream;

	ring->lost += count;
	/* A ring that has held nothing has not been full. It was paused, before the start. */
	if (!ring->tail)
		return;
	if (live->events.config->pids->len && is_of_timer(live, ring))
		count = switches_count_loss(live->decoder, ring->cpu,
					    ring->time, count);
	if (feed->kind == FEED_SAMPLES)
		decoder_lose(live->decoder, ring->stream, ring->cpu, count);
	if (feed->kind == FEED_STACKS)
		count_stacks(live, ring, count);
	if (feed->kind == FEED_SWITCHES && live->events.wait_period)
		switches_lose(live->decoder, ring->cpu, (count + 1) / 2);
}

static bool on_record(void *context, struct ring *ring, const void *record)
{
	struct live *live = context;
	uint64_t count;

	if (perf_header(record).type == PERF_RECORD_LOST) {
		memcpy(&count, (const char *)record + 2 * sizeof(count),
		       sizeof(count));
		lose(live, ring, count);
	} else if (!live->owners || !is_repeat(live, ring, record)) {
		if (ring->stream->of_waits)
			count_stacks(live, ring, 1);
		decoder_add(live->decoder, ring->stream, record);
	}
	return decoder_pending(live->decoder) < live->wanted;
}

static void on_full(void *context, struct ring *ring, uint64_t from,
		    uint64_t until)
{
	const struct feed *feed = (const struct feed *)ring->stream;
	struct live *live = context;

	if (feed->kind == FEED_TASKS) {
		decoder_distrust(live->decoder, until);
		switches_miss_exits(live->decoder, ring->cpu, from, until);
		perf_warn(live->capture, PERF_WARN_MAPPINGS_LOST);
	} else if (feed->kind == FEED_SWITCHES) {
		switches_miss_switches(live->decoder, ring->cpu, from, until);
		if (live->events.wait_period || !live->events.access.kernel)
			perf_warn(live->capture, PERF_WARN_SWITCHES_LOST);
	} else if (is_of_timer(live, ring)) {
		switches_miss_samples(live->decoder, ring->cpu, from, until);
	}
}

/* The kernel tells of a loss with a ring's next record, and there will be none. */
static void count_last_losses(struct live *live)
{
	struct perf_events *events = &live->events;
	g_autofree uint64_t *lost = g_new0(uint64_t, events->nr_rings);
	uint64_t values[2];

	for (unsigned int i = 0; i < events->nr_feeds; i++)
		for_each_item(struct feed_fd, event, events->feeds[i].fds)
			if (events->rings[event->ring].was_full &&
			    read(event->fd, values, sizeof(values)) ==
				    sizeof(values))
				lost[event->ring] += values[1];
	for (size_t i = 0; i < events->nr_rings; i++)
		if (lost[i] > events->rings[i].lost)
			lose(live, &events->rings[i],
			     lost[i] - events->rings[i].lost);
}

/* All that happened up to @horizon has been decoded. @seen_all: and all looks are in. */
static void catch_up(struct live *live, uint64_t horizon, bool seen_all)
{
	uint64_t waited = horizon - MIN(horizon, live->waits_asked);

	drainer_caught_up(live->drainer);
	switches_advance(live->decoder, horizon);
	if (live->stopped) {
		switches_stop(live->decoder, live->capture->command_killed);
		count_last_losses(live);
		switches_settle_losses(live->decoder);
		perf_warn_of_unsampled(live->capture, live->decoder,
				       live->events.timer_period);
		live->ended = true;
		return;
	}
	observer_look(&live->observer, live->decoder);
	ration_resume(&live->ration, horizon);
	set_timer(live, horizon);
	if (live->waits_listed < live->waits_asked &&
	    waited >= (seen_all ? LISTING_DELAY : LISTING_PATIENCE)) {
		switches_list(live->decoder, live->waits_asked);
		live->waits_listed = live->waits_asked;
	}
}

static void decode(struct live *live)
{
	struct ring_reader reader = { on_record, on_full, live };
	bool seen_all = observer_collect(&live->observer, live->decoder);
	uint64_t horizon = live->stopped ?: access_now(), expirations;

	if (read(live->timer, &expirations, sizeof(expirations)) > 0)
		perf_warn_of_observer(live->capture, &live->observer);
	eventfd_read(drainer_fd(live->drainer), &expirations);
	if (rings_read(live->events.rings, live->events.nr_rings, horizon,
		       &reader))
		catch_up(live, horizon, seen_all);
}

static int perf_read(struct capture *capture, void *buffer, size_t size)
{
	struct live *live = capture->state;

	live->wanted = size - DECODER_MAX_RECORD_BYTES;
	if (!live->ended && decoder_pending(live->decoder) < live->wanted)
		decode(live);
	return (int)decoder_read(live->decoder, buffer, size) ?:
		       live->ended			      ? 0 :
								-EAGAIN;
}

static int perf_stats(struct capture *capture, struct sprof_stats *stats,
		      uint64_t *date)
{
	struct live *live = capture->state;

	stats->now = access_now();
	*date = g_get_real_time() * NS_PER_US;
	stats->started = live->started;
	stats->stopped = live->stopped;
	stats->waits_listed = live->waits_listed;
	/* The rest takes system calls, and is wanted only along with the tallies. */
	if (!stats->nr_tallies)
		return 0;
	decoder_stats(live->decoder, stats);
	stats->threads = perf_events_are_alive(&live->events);
	if (perf_events_miss_a_cpu(&live->events))
		perf_warn(live->capture, PERF_WARN_NEW_CPU);
	return 0;
}

static void perf_list_waits(struct capture *capture, uint64_t before)
{
	struct live *live = capture->state;

	live->waits_asked = MAX(live->waits_asked, before);
}

static int perf_open_object(struct capture *capture, uint32_t object,
			    struct sprof_origin *origin)
{
	struct live *live = capture->state;

	return finder_open(live->finder, object, origin);
}

/* The pipeline unwinds with its own copy of the table. */
static int perf_load_table(struct capture *capture,
			   const struct sprof_table *table)
{
	return 0;
}

static void perf_forget_object(struct capture *capture, uint32_t object)
{
	struct live *live = capture->state;

	decoder_forget(live->decoder, object);
}

static int perf_name_address(struct capture *capture, struct sprof_ksym *ksym)
{
	struct live *live = capture->state;

	if (decoder_name(live->decoder, ksym) ||
	    (live->kallsyms && kernel_names_find(live->kallsyms, ksym)))
		return 0;
	return -ENOENT;
}

const struct capture_ops capture_perf = {
	.name = "perf",
	.open = perf_open,
	.set_up = perf_set_up,
	.follow = perf_follow,
	.add_source = perf_add_source,
	.complete = perf_complete,
	.start = perf_start,
	.stop = perf_stop,
	.read = perf_read,
	.stats = perf_stats,
	.list_waits = perf_list_waits,
	.open_object = perf_open_object,
	.load_table = perf_load_table,
	.forget_object = perf_forget_object,
	.name_address = perf_name_address,
	.close = perf_close,
};
