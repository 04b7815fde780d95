// SPDX-License-Identifier: GPL-2.0
#include "record/capture/perf_events.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"
#include "record/capture/perf_rings.h"
#include "record/perf/procfs.h"

#ifdef __x86_64__
#define USER_REGS 0xff01ffULL /* all but the flags and the segments */
#else
#define USER_REGS 0x1ffffffffULL
#endif

/* Threads that are born while events are being opened are found by the next listing. */
#define MAX_LISTINGS 8

#define NEEDS_MODULE \
	"; it needs the module: run this with sudo and --backend module"
#define ALLOW_KERNEL \
	"run this with sudo, or 'sudo sysctl kernel.perf_event_paranoid=1'"

static bool follows(const struct perf_events *events)
{
	return events->config->pids->len;
}

struct feed *perf_events_feed(struct perf_events *events, enum feed_kind kind)
{
	for (unsigned int i = 0; i < events->nr_feeds; i++)
		if (events->feeds[i].kind == kind)
			return &events->feeds[i];
	return NULL;
}

/* These happen only in the kernel, so an event for user mode opens and stays silent. */
static bool needs_kernel(uint32_t type, uint64_t config, uint32_t flags)
{
	return flags & SPROF_COUNTER_NO_USER ||
	       (type == PERF_TYPE_SOFTWARE &&
		(config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		 config == PERF_COUNT_SW_CPU_MIGRATIONS));
}

static bool check_event(const struct perf_events *events,
			const struct event *event, GError **error)
{
	if (source_is_probe(event->source))
		return fail(
			error,
			"perf events cannot record the probe %s" NEEDS_MODULE,
			event->name);
	return events->access.kernel || event->source != SPROF_SOURCE_COUNTER ||
	       !needs_kernel(event->type, event->config, event->flags) ||
	       fail(error,
		    "%s happens in the kernel, which this user may not sample; " ALLOW_KERNEL,
		    event->name);
}

bool perf_events_check(const struct perf_events *events, GError **error)
{
	const struct record_config *config = events->config;

	if (config->cover || config->nmi)
		return fail(error, "perf events cannot do %s" NEEDS_MODULE,
			    config->cover ? "--cover" : "--nmi");
	for_each_item(struct event, event, config->events)
		if (!check_event(events, event, error))
			return false;
	if (config->cgroup && follows(events))
		return fail(
			error,
			"perf events cannot keep to both --cgroup and %s; leave one out",
			config->command ? "a command" : "-p");
	return follows(events) || events->access.cpus ||
	       fail(error,
		    "this user may not profile %s; name a command or -p PID, run this with sudo, or 'sudo sysctl kernel.perf_event_paranoid=0'",
		    config->cgroup ? "a cgroup" : "the whole system");
}

/*
 * The kernel's timer has a fixed period, and a child's cannot be changed. One that is off
 * by 1 to 2 percent, at random, drifts through any cycle that a program could have been
 * written to keep, once in every 50 to 100 samples.
 */
static uint64_t detune(uint64_t period)
{
	double by = g_random_double_range(0.01, 0.02);

	return period * (g_random_boolean() ? 1 + by : 1 - by);
}

static struct perf_event_attr sampling(const struct perf_events *events,
				       uint32_t type, uint64_t config)
{
	bool kernel = events->access.kernel;

	return (struct perf_event_attr){
		.type = type,
		.config = config,
		.sample_period = 1,
		.sample_type =
			PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
			(kernel ? PERF_SAMPLE_CALLCHAIN : 0) |
			(events->access.cgroups ? PERF_SAMPLE_CGROUP : 0),
		.read_format = events->access.lost_counts ? PERF_READ_LOST : 0,
		.sample_regs_user = USER_REGS,
		.exclude_kernel = !kernel,
		.exclude_hv = !kernel,
		.exclude_callchain_kernel = !kernel,
		.exclude_callchain_user = true,
		.disabled = true,
	};
}

static void add_feed(struct perf_events *events, enum feed_kind kind,
		     uint8_t source, struct perf_event_attr attr)
{
	unsigned int at = events->nr_feeds++;

	for (; at && events->feeds[at - 1].kind > kind; at--)
		events->feeds[at] = events->feeds[at - 1];
	events->feeds[at] = (struct feed){
		.stream = { attr, source, kind == FEED_STACKS },
		.kind = kind,
		.fds = g_array_new(false, false, sizeof(struct feed_fd)),
	};
}

/* Returns an errno, or 0. */
static int describe_counter(const struct perf_events *events,
			    const struct sprof_source *source,
			    struct perf_event_attr *attr)
{
	int fd;

	if (source->cpus || (!events->access.kernel &&
			     needs_kernel(source->event_type,
					  source->event_config, source->flags)))
		return EOPNOTSUPP;
	*attr = sampling(events, source->event_type, source->event_config);
	attr->sample_period = source->period;
	attr->freq = !!(source->flags & SPROF_COUNTER_RATE);
	/* With this field, a software event would be sampled every time, whatever its period. */
	attr->sample_type |= attr->freq ? PERF_SAMPLE_PERIOD : 0;
	attr->exclude_user = !!(source->flags & SPROF_COUNTER_NO_USER);
	attr->exclude_kernel |= !!(source->flags & SPROF_COUNTER_NO_KERNEL);
	fd = access_open_event(attr, 0, -1, 0);
	if (fd < 0)
		return -fd;
	close(fd);
	return 0;
}

int perf_events_add(struct perf_events *events,
		    const struct sprof_source *source)
{
	struct perf_event_attr attr =
		sampling(events, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
	uint8_t number = events->nr_sources;
	int code = 0;

	if (source->type == SPROF_SOURCE_COUNTER)
		code = describe_counter(events, source, &attr);
	else if (source->type == SPROF_SOURCE_TIMER)
		attr.sample_period = detune(source->period);
	else if (source->type != SPROF_SOURCE_WAIT)
		code = EOPNOTSUPP;
	if (code || source->flags & SPROF_SOURCE_F_TRY)
		return -code;
	if (number == PERF_MAX_SOURCES)
		return -ENOSPC;
	if (source->type == SPROF_SOURCE_WAIT) {
		events->wait_period = events->timer_period << source->shift;
		events->wait_source = number;
	} else {
		add_feed(events, FEED_SAMPLES, number, attr);
	}
	if (source->type == SPROF_SOURCE_TIMER && !events->timer_period) {
		events->timer_period = attr.sample_period;
		events->timer_source = number;
	}
	return events->nr_sources++;
}

/* A thread's own timer needs the switches too, to tell what it has not sampled. */
static void add_other_feeds(struct perf_events *events)
{
	const struct perf_event_attr dummy = { .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_DUMMY,
					       .exclude_kernel = true,
					       .exclude_hv = true,
					       .disabled = true };
	struct perf_event_attr tasks = dummy, switches = dummy;

	tasks.mmap = tasks.mmap2 = tasks.task = true;
	tasks.comm = tasks.comm_exec = true;
	tasks.cgroup = events->access.cgroups && !follows(events);
	add_feed(events, FEED_TASKS, 0, tasks);
	switches.context_switch = true;
	switches.read_format = events->access.lost_counts ? PERF_READ_LOST : 0;
	if (events->wait_period || (events->timer_period && follows(events)))
		add_feed(events, FEED_SWITCHES, events->wait_source, switches);
	if (events->wait_period && events->access.kernel)
		add_feed(events, FEED_STACKS, events->wait_source,
			 sampling(events, PERF_TYPE_SOFTWARE,
				  PERF_COUNT_SW_CONTEXT_SWITCHES));
}

static void set_common(const struct perf_events *events, struct feed *feed)
{
	struct perf_event_attr *attr = &feed->stream.attr;

	attr->sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			     PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
	if (follows(events) && !events->config->command)
		attr->sample_type |= PERF_SAMPLE_ID;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	attr->inherit = follows(events);
	attr->enable_on_exec = events->from_exec;
	/*
	 * Enabling an inherited event misses a thread that is being born, and all that descend
	 * from it. So these run from the outset, into paused rings. The stacks of waits cost
	 * too much to run through a delay, and a wait that lacks one says so.
	 */
	if (attr->inherit && !events->from_exec &&
	    !(feed->kind == FEED_STACKS && events->config->delay))
		attr->disabled = false;
}

/* On a thread, or with a @pid of -1 on whole CPUs. Returns an errno, or 0. */
static int attach(struct perf_events *events, int pid, int cgroup)
{
	for (uint32_t i = 0; i < events->nr_rings; i++) {
		struct ring *ring = &events->rings[i];
		struct feed *feed = (struct feed *)ring->stream;
		/* A process may bring its mappings into the cgroup. */
		bool within = cgroup >= 0 && feed->kind != FEED_TASKS;
		struct feed_fd event = {
			access_open_event(&feed->stream.attr,
					  within ? cgroup : pid, ring->cpu,
					  within ? PERF_FLAG_PID_CGROUP : 0),
			i
		};

		if (event.fd < 0)
			return -event.fd;
		g_array_append_val(feed->fds, event);
		if (ioctl(event.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return errno;
	}
	return 0;
}

static bool explain_attach(const struct perf_events *events, int code,
			   uint32_t pid, GError **error)
{
	if (code == EMFILE || code == ENFILE)
		return fail(
			error,
			"perf events take %zu descriptors for each thread, and there are too few; raise 'ulimit -n', or record the whole system",
			events->nr_rings);
	if (code == EACCES || code == EPERM)
		return fail(
			error,
			"process %u is another user's, or has raised its privileges; run this with sudo",
			pid);
	if (code == ESRCH)
		return fail(error, "there is no process %u; 'ps -e' lists them",
			    pid);
	return fail_code(error, code, "cannot follow process %u", pid);
}

static bool is_named(const struct perf_events *events, uint32_t pid)
{
	for_each_item(uint32_t, named, events->config->pids)
		if (*named == pid)
			return true;
	return false;
}

/* A descendant that belongs to somebody else is only counted. */
static bool attach_process(struct perf_events *events, uint32_t pid,
			   GHashTable *seen, GError **error)
{
	g_autoptr(GArray) tids = procfs_threads(pid);

	for_each_item(uint32_t, tid, tids) {
		int code = g_hash_table_add(seen, GUINT_TO_POINTER(*tid)) ?
				   attach(events, *tid, -1) :
				   0;

		if (code == EACCES && !is_named(events, pid))
			events->threads_missed++;
		else if (code && code != ESRCH)
			return explain_attach(events, code, pid, error);
	}
	return true;
}

/* A thread that a later listing finds may have inherited some events, or all. */
static bool attach_family(struct perf_events *events, GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (int round = 0; round < MAX_LISTINGS; round++) {
		g_autoptr(GArray) pids = procfs_family(events->config->pids);
		guint known = g_hash_table_size(seen);

		for_each_item(uint32_t, pid, pids)
			if (!attach_process(events, *pid, seen, error))
				return false;
		if (g_hash_table_size(seen) == known)
			break;
		events->may_repeat = round;
	}
	return true;
}

static bool attach_cpus(struct perf_events *events, GError **error)
{
	const struct record_config *config = events->config;
	g_autofree char *directory = NULL;
	int cgroup = -1, code;
	const char *path;

	if (config->cgroup) {
		directory = procfs_find_cgroup(config->cgroup_id, &path);
		cgroup =
			open(directory ?: config->cgroup, O_RDONLY | O_CLOEXEC);
		if (cgroup < 0)
			return fail_errno(error, "cannot open the cgroup %s",
					  config->cgroup);
	}
	code = attach(events, -1, cgroup);
	if (cgroup >= 0)
		close(cgroup);
	if (cgroup >= 0 && (code == ENOENT || code == EINVAL || code == EBADF))
		return fail(
			error,
			"perf events cannot keep to a cgroup here; that takes CONFIG_CGROUP_PERF, no perf_event controller of version 1, and any controller at all in " CGROUP_ROOT
			"/cgroup.subtree_control");
	return !code || fail_code(error, code, "cannot open perf events");
}

static void read_online(uint8_t *bitmap)
{
	g_autofree char *list = text_read("/sys/devices/system/cpu/online");

	if (list && units_parse_cpus(list, bitmap, NULL))
		return;
	for (long cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		bitmap[cpu / 8] |= 1 << cpu % 8;
}

unsigned int perf_events_count_cpus(void)
{
	g_autofree char *list = text_read("/sys/devices/system/cpu/possible");
	const char *last = list ? list + strlen(list) : NULL;

	while (last > list && g_ascii_isdigit(last[-1]))
		last--;
	return CLAMP(last ? strtol(last, NULL, 10) + 1 :
			    sysconf(_SC_NPROCESSORS_CONF),
		     1, UNITS_MAX_CPUS);
}

/* Root may also raise the hard limit, as far as the kernel's own. */
static void allow_descriptors(void)
{
	g_autofree char *text = text_read("/proc/sys/fs/nr_open");
	rlim_t most = text ? strtoull(text, NULL, 10) : 0;
	struct rlimit limit = { most, most };

	if (most && !setrlimit(RLIMIT_NOFILE, &limit))
		return;
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

bool perf_events_open(struct perf_events *events, struct capture *capture,
		      GError **error)
{
	const struct record_config *config = events->config;
	uint32_t pid;
	int code;

	allow_descriptors();
	events->from_exec = config->command && !config->delay;
	read_online(events->online);
	add_other_feeds(events);
	for (unsigned int i = 0; i < events->nr_feeds; i++)
		set_common(events, &events->feeds[i]);
	if (!perf_rings_open(events, capture, error))
		return false;
	if (!follows(events))
		return attach_cpus(events, error);
	if (!config->command)
		return attach_family(events, error);
	pid = g_array_index(config->pids, uint32_t, 0);
	code = attach(events, pid, -1);
	return !code || explain_attach(events, code, pid, error);
}

static bool is_in_cgroup(uint32_t pid, const char *top)
{
	uint64_t id;
	g_autofree char *path = procfs_cgroup(pid, &id);
	size_t length = strlen(top);

	return path && g_str_has_prefix(path, top) &&
	       (length == 1 || !path[length] || path[length] == '/');
}

GArray *perf_events_processes(const struct perf_events *events)
{
	const struct record_config *config = events->config;
	g_autofree char *directory = NULL;
	const char *top = NULL;
	GArray *pids;

	if (events->from_exec)
		return g_array_ref(config->pids);
	if (config->pids->len)
		return procfs_family(config->pids);
	pids = procfs_processes();
	if (!config->cgroup)
		return pids;
	directory = procfs_find_cgroup(config->cgroup_id, &top);
	for (guint i = pids->len; i--;)
		if (!directory ||
		    !is_in_cgroup(g_array_index(pids, uint32_t, i), top))
			g_array_remove_index_fast(pids, i);
	return pids;
}

void perf_events_close(struct perf_events *events)
{
	for (unsigned int i = 0; i < events->nr_feeds; i++) {
		for_each_item(struct feed_fd, event, events->feeds[i].fds)
			close(event->fd);
		g_array_unref(events->feeds[i].fds);
	}
	perf_rings_close(events);
	g_free(events->rings);
}

/* This reaches the copies that children have inherited. */
void feed_enable(const struct feed *feed, bool enable)
{
	for_each_item(struct feed_fd, event, feed->fds)
		ioctl(event->fd,
		      enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
		      0);
}

void perf_events_begin(struct perf_events *events, enum feed_kind kind)
{
	if (events->from_exec)
		return;
	for (unsigned int i = 0; i < events->nr_feeds; i++)
		if (events->feeds[i].kind == kind &&
		    events->feeds[i].stream.attr.disabled)
			feed_enable(&events->feeds[i], true);
	for (size_t i = 0; i < events->nr_rings; i++)
		if (((const struct feed *)events->rings[i].stream)->kind ==
		    kind)
			ring_pause(&events->rings[i], false);
}

/* An event hangs up once its thread and all that inherited it have ended. */
bool perf_events_are_alive(struct perf_events *events)
{
	const struct feed *feed = perf_events_feed(events, FEED_TASKS);

	if (!feed)
		return false;
	for_each_item(struct feed_fd, event, feed->fds) {
		struct pollfd state = { .fd = event->fd };

		if (!event->ring && poll(&state, 1, 0) <= 0)
			return true;
	}
	return false;
}

bool perf_events_miss_a_cpu(const struct perf_events *events)
{
	uint8_t online[sizeof(events->online)] = {};

	read_online(online);
	for (size_t i = 0; i < sizeof(online); i++)
		if (online[i] & ~events->online[i])
			return true;
	return false;
}
