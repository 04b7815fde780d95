// SPDX-License-Identifier: GPL-2.0
#include "leaks.h"

#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#include "module/support/process.h"
#include "watchdog.h"

#define KMEMLEAK "/sys/kernel/debug/kmemleak"
#define INSTANCES "/sys/kernel/tracing/instances"
#define PATIENCE (60 * NS_PER_S)

#define for_each_line(line, file)                                     \
	for (char *line##s = contents(file), *rest_ = line##s, *line; \
	     (line = strsep(&rest_, "\n")) || (g_free(line##s), false);)

#define for_each_path(path, pattern)                                \
	for (glob_t all_ = matches(pattern), *once_ = &all_; once_; \
	     globfree(once_), once_ = NULL)                         \
		for (char **path = all_.gl_pathv; path && *path; path++)

static bool explaining;

static char *contents(const char *path)
{
	g_autofree char *text = NULL;

	must(g_file_get_contents(path, &text, NULL, NULL));
	return g_steal_pointer(&text);
}

static glob_t matches(const char *pattern)
{
	glob_t all = {};

	glob(pattern, 0, NULL, &all);
	return all;
}

/* The sum of the numbers that follow @key at the start of a line. */
static long field(const char *path, const char *key)
{
	long sum = 0;

	for_each_line(line, path)
		if (g_str_has_prefix(line, key))
			sum += atol(line + strlen(key));
	return sum;
}

/* Code that has been unloaded has no name. */
static bool is_ours(const char *caller)
{
	return strstr(caller, " [sprof]") || g_str_has_prefix(caller, "0x");
}

static long count_as_ours(const char *what, long count)
{
	if (explaining)
		fprintf(stderr, "#   %s\n", what);
	return count;
}

static long vmalloc_areas(void)
{
	long count = 0;
	int caller;

	for_each_line(line, "/proc/vmallocinfo")
		if (sscanf(line, "%*s %*u %n", &caller) != EOF &&
		    strstr(line, " vmalloc") && is_ours(line + caller))
			count += count_as_ours(line, 1);
	return count;
}

static bool is_allocator(const char *function)
{
	static const char *const names[] = { "kmalloc",		 "kvmalloc",
					     "kmem_cache_alloc", "memdup",
					     "strndup",		 "kstrdup",
					     "alloc_cpumask" };

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (strstr(function, names[i]))
			return true;
	return false;
}

/* The file has a count and then a stack for each place that allocates. */
static long objects_in(const char *traces)
{
	long count = 0, pending = 0;

	for_each_line(line, traces) {
		const char *text = g_strchug(line);

		if (strstr(text, " age=")) {
			pending = atol(text);
		} else if (pending && !is_allocator(text)) {
			if (is_ours(text))
				count += count_as_ours(text, pending);
			pending = 0;
		}
	}
	return count;
}

static long small_objects(void)
{
	long count = 0;

	for_each_path(path, "/sys/kernel/debug/slab/kmalloc-*/alloc_traces")
		count += objects_in(*path);
	return count;
}

/* They count as slab memory, but are in no cache. */
static long large_objects_kib(void)
{
	long total, pages, slabs;

	write_number("/proc/sys/vm/stat_refresh", 1);
	total = field("/proc/meminfo", "Slab:");
	for_each_line(line, "/proc/slabinfo")
		if (sscanf(line,
			   "%*s %*u %*u %*u %*u %ld : tunables %*u %*u %*u : slabdata %*u %ld",
			   &pages, &slabs) == 2)
			total -= pages * slabs * (getpagesize() / KIB);
	return total;
}

/* The count is exact only for a cache that is being debugged. */
static long objects_of(const char *cache)
{
	g_autofree char *traces = g_strdup_printf(
		"/sys/kernel/debug/slab/%s/alloc_traces", cache);
	g_autofree char *key = g_strconcat(cache, " ", NULL);

	must(!access(traces, R_OK));
	return field("/proc/slabinfo", key);
}

static long dead_tasks(void)
{
	g_autofree char *load = contents("/proc/loadavg");

	return objects_of("task_struct") - atol(strchr(load, '/') + 1);
}

static long address_spaces(void)
{
	return objects_of("mm_struct");
}

static long perf_events(void)
{
	return objects_of("perf_event");
}

/* A trace buffer keeps its count when its CPU goes offline; perf does not. */
static long hits(const char *event)
{
	g_autofree char *folder = g_strdup_printf(INSTANCES "/%s", event);
	g_autofree char *enable =
		g_strdup_printf("%s/events/percpu/%s/enable", folder, event);
	g_autofree char *stats =
		g_strdup_printf("%s/per_cpu/cpu*/stats", folder);
	long count = 0;

	if (!mkdir(folder, 0700))
		must(write_number(enable, 1));
	for_each_path(path, stats)
		count += field(*path, "entries:") + field(*path, "overrun:");
	return count;
}

static long percpu_areas(void)
{
	long freed = hits("percpu_free_percpu");

	return hits("percpu_alloc_percpu") - freed;
}

static const struct gauge {
	const char *name;
	long (*read)(void);
	long slack; /* each idle CPU keeps its last address space, for one */
	long storm_slack;
} gauges[] = {
	{ "dead tasks", dead_tasks, 0, 4 },
	{ "address spaces", address_spaces, 4, 4 },
	{ "perf events", perf_events, 0, 0 },
	{ "per-CPU areas", percpu_areas, 0, 16 },
	{ "KiB of large kmalloc objects", large_objects_kib, 0, 256 },
	{ "vmalloc areas of the module", vmalloc_areas, 0, 0 },
	{ "kmalloc objects of the module", small_objects, 0, 0 },
};

static long firsts[G_N_ELEMENTS(gauges)];

/* KASAN keeps what has been freed until its cache is shrunk. */
static void flush_caches(void)
{
	for_each_path(path, "/sys/kernel/slab/*_struct/shrink")
		write_number(*path, 1);
	for_each_path(path, "/sys/kernel/slab/perf_event/shrink")
		write_number(*path, 1);
	for_each_path(path, "/sys/kernel/slab/kmalloc-*/shrink")
		write_number(*path, 1);
}

/* A reading can itself allocate, and then falls between two counts. */
static long read_steadily(const struct gauge *gauge)
{
	long last, value = gauge->read();

	do {
		last = value;
		value = gauge->read();
	} while (value != last);
	return value;
}

void leaks_begin(void)
{
	flush_caches();
	for (size_t i = 0; i < G_N_ELEMENTS(gauges); i++)
		firsts[i] = read_steadily(&gauges[i]);
}

static bool has_grown(const struct gauge *gauge, long slack)
{
	uint64_t limit = now() + PATIENCE;
	long first = firsts[gauge - gauges];

	narrate("counting %s", gauge->name);
	while (gauge->read() > first + slack) {
		if (now() > limit) {
			explaining = true;
			fprintf(stderr, "# Leaked: %ld %s\n",
				gauge->read() - first, gauge->name);
			explaining = false;
			return true;
		}
		usleep(200000);
		flush_caches();
	}
	return false;
}

bool leaks_found(bool storm)
{
	flush_caches();
	for (const struct gauge *gauge = gauges;
	     gauge < gauges + G_N_ELEMENTS(gauges); gauge++)
		if (has_grown(gauge, storm ? gauge->storm_slack : gauge->slack))
			return true;
	return false;
}

/* A kernel that has kmemleak, but switched off, refuses this. */
static bool kmemleak_obeys(const char *command)
{
	int fd = open(KMEMLEAK, O_WRONLY);
	bool obeyed = fd >= 0 && write(fd, command, strlen(command)) > 0;

	if (fd >= 0)
		close(fd);
	return obeyed;
}

bool kmemleak_is_on(void)
{
	return kmemleak_obeys("scan=off");
}

bool kmemleak_finds_any(void)
{
	bool found = false;

	/* It suspects an object once that is 5 s old, and unchanged for a scan. */
	must(kmemleak_obeys("scan"));
	sleep(6);
	must(kmemleak_obeys("scan"));
	for_each_line(line, KMEMLEAK) {
		found |= *line;
		fprintf(stderr, "# %s\n",
			*line ? line : "kmemleak has scanned.");
	}
	return found;
}
