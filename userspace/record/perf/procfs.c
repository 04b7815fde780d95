// SPDX-License-Identifier: GPL-2.0
#include "record/perf/procfs.h"

#include <fts.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"
#include "base/text.h"
#include "base/units.h"
#include "record/perf/access.h"
#include "record/perf/switches.h"

/* Fields of /proc/PID/stat, counted from the state; and the kernel's flags there. */
enum {
	STAT_PARENT = 1,
	STAT_FLAGS = 6,
	STAT_USER = 11,
	STAT_SYSTEM = 12,
	STAT_START = 19,
	STAT_CPU = 36
};

#define PF_EXITING 0x4
#define PF_KTHREAD 0x200000

/* /proc counts in whole clock ticks since boot, and perf's clock stands during suspend. */
static uint64_t born_at(uint64_t ticks)
{
	int64_t tick = NS_PER_S / sysconf(_SC_CLK_TCK), ahead;
	struct timespec boot;

	ahead = -access_now();
	clock_gettime(CLOCK_BOOTTIME, &boot);
	ahead += boot.tv_sec * NS_PER_S + boot.tv_nsec;
	return MAX(((int64_t)ticks + 1 - ahead / tick) * tick, 1);
}

bool procfs_stat(uint32_t tid, struct proc_stat *stat)
{
	g_autofree char *text = text_read("/proc/%u/task/%u/stat", tid, tid);
	char *name = text ? strchr(text, '(') : NULL;
	char *end = name ? strrchr(name, ')') : NULL;
	g_auto(GStrv) fields = end && end[1] ? g_strsplit(end + 2, " ", 0) :
					       NULL;
	uint64_t tick = NS_PER_S / sysconf(_SC_CLK_TCK);
	unsigned long flags;

	if (!fields || g_strv_length(fields) <= STAT_CPU)
		return false;
	flags = strtoul(fields[STAT_FLAGS], NULL, 10);
	*stat = (struct proc_stat){
		.state = **fields,
		.parent = strtoul(fields[STAT_PARENT], NULL, 10),
		.cpu = strtoul(fields[STAT_CPU], NULL, 10),
		.user = strtoull(fields[STAT_USER], NULL, 10) * tick,
		.system = strtoull(fields[STAT_SYSTEM], NULL, 10) * tick,
		.exiting = flags & PF_EXITING,
		.kernel_thread = flags & PF_KTHREAD,
		.born = born_at(strtoull(fields[STAT_START], NULL, 10)),
	};
	*end = '\0';
	g_strlcpy(stat->comm, name + 1, sizeof(stat->comm));
	return true;
}

static GArray *list_numbers(const char *path)
{
	GArray *numbers = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	const char *name;

	while (directory && (name = g_dir_read_name(directory))) {
		uint32_t number = strtoul(name, NULL, 10);

		if (number)
			g_array_append_val(numbers, number);
	}
	return numbers;
}

GArray *procfs_processes(void)
{
	return list_numbers("/proc");
}

GArray *procfs_threads(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);

	return list_numbers(path);
}

GArray *procfs_family(const GArray *roots)
{
	g_autoptr(GArray) all = procfs_processes();
	g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
	g_autofree uint32_t *parents = g_new0(uint32_t, all->len);
	GArray *family = g_array_new(false, false, sizeof(uint32_t));
	uint32_t *pids = (uint32_t *)all->data, self = getpid();
	struct proc_stat stat;

	for_each_item(uint32_t, pid, roots)
		if (g_hash_table_add(members, GUINT_TO_POINTER(*pid)))
			g_array_append_val(family, *pid);
	for (guint i = 0; i < all->len; i++)
		if (pids[i] != self && procfs_stat(pids[i], &stat))
			parents[i] = stat.parent;
	for (guint known = 0; known != family->len;) {
		known = family->len;
		for (guint i = 0; i < all->len; i++)
			if (g_hash_table_contains(
				    members, GUINT_TO_POINTER(parents[i])) &&
			    g_hash_table_add(members,
					     GUINT_TO_POINTER(pids[i])))
				g_array_append_val(family, pids[i]);
	}
	return family;
}

/* "START-END PERMISSIONS OFFSET MAJOR:MINOR INODE PATH". False unless it is code. */
static bool parse_mapping(char *line, struct perf_mmap *mmap)
{
	mmap->start = strtoull(line, &line, 16);
	mmap->length = strtoull(line + 1, &line, 16) - mmap->start;
	if (strlen(line) < strlen(" r-xp") || line[3] != 'x')
		return false;
	mmap->prot = PROT_EXEC;
	mmap->flags = line[4] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mmap->offset = strtoull(line + 5, &line, 16);
	mmap->file.major = strtoul(line, &line, 16);
	mmap->file.minor = strtoul(line + 1, &line, 16);
	mmap->file.inode = strtoull(line, &line, 10);
	line[strcspn(line, "\n")] = '\0';
	mmap->file.path = line + strspn(line, " ");
	return true;
}

bool procfs_maps(uint32_t pid,
		 bool (*found)(void *context, const struct perf_mmap *mmap),
		 void *context)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/maps", pid);
	struct perf_mmap mmap = { .pid = pid, .time = access_now() };
	FILE *file = fopen(path, "re");
	g_autofree char *line = NULL;
	bool done = false;
	size_t size = 0;

	while (file && !done && getline(&line, &size, file) > 0)
		done = parse_mapping(line, &mmap) && found(context, &mmap);
	if (file)
		fclose(file);
	return done;
}

/* The second is where systemd mounts version 2 beside version 1. */
static const char *cgroup_root(void)
{
	return access(CGROUP_ROOT "/unified", F_OK) ? CGROUP_ROOT :
						      CGROUP_ROOT "/unified";
}

char *procfs_cgroup(uint32_t tid, uint64_t *id)
{
	g_autofree char *text = text_read("/proc/%u/cgroup", tid);
	const char *path = text ? g_strrstr(text, "0::/") : NULL;
	g_autofree char *directory = NULL;
	struct stat status;

	*id = 0;
	if (!path || (path != text && path[-1] != '\n'))
		return NULL;
	path += strlen("0::");
	directory = g_strconcat(cgroup_root(), path, NULL);
	if (stat(directory, &status))
		return NULL;
	*id = status.st_ino;
	return g_strdup(path);
}

char *procfs_find_cgroup(uint64_t id, const char **path)
{
	char *root = (char *)cgroup_root(), *found = NULL;
	FTS *walk = fts_open((char *[]){ root, NULL },
			     FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
	FTSENT *entry;

	while (walk && !found && (entry = fts_read(walk)))
		if (entry->fts_info == FTS_D && entry->fts_statp->st_ino == id)
			found = g_strdup(entry->fts_path);
	if (walk)
		fts_close(walk);
	if (found)
		*path = found[strlen(root)] ? found + strlen(root) : "/";
	return found;
}

struct describer {
	struct decoder *decoder;
	uint32_t pid;
};

static bool add_mapping(void *context, const struct perf_mmap *found)
{
	const struct describer *describer = context;
	struct perf_mmap mmap = *found;

	mmap.pid = describer->pid;
	decoder_map(describer->decoder, &mmap);
	return false;
}

static bool describe_thread(struct decoder *decoder, struct sprof_task *task)
{
	struct proc_stat stat;
	uint64_t cgroup;

	if (!procfs_stat(task->tid, &stat) || stat.exiting)
		return false;
	memcpy(task->comm, stat.comm, sizeof(task->comm));
	g_free(procfs_cgroup(task->tid, &cgroup));
	decoder_set_thread(decoder, task, cgroup);
	return true;
}

void procfs_describe(struct decoder *decoder, uint32_t pid)
{
	g_autoptr(GArray) tids = procfs_threads(pid);
	struct sprof_task task = { .pid = pid };
	struct proc_stat leader;
	uint32_t living = 0;

	if (!procfs_stat(pid, &leader))
		return;
	task.born = leader.born;
	memcpy(task.process, leader.comm, sizeof(task.process));
	for_each_item(uint32_t, tid, tids) {
		task.tid = *tid;
		if (describe_thread(decoder, &task) && !living)
			living = *tid;
	}
	/* A leader that has ended before the other threads has no mappings. */
	if (living && !leader.kernel_thread)
		procfs_maps(living, add_mapping,
			    &(struct describer){ decoder, pid });
}

void procfs_find_states(struct decoder *decoder, uint32_t pid)
{
	g_autoptr(GArray) tids = procfs_threads(pid);
	struct proc_stat stat;

	for_each_item(uint32_t, tid, tids) {
		if (!procfs_stat(*tid, &stat) || stat.exiting)
			continue;
		if (stat.state == 'R')
			switches_add_runner(decoder, *tid, stat.cpu);
		else
			switches_add_sleeper(decoder, *tid);
	}
}
