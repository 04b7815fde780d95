/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc tells of the processes that perf's records do not introduce. */
#ifndef RECORD_PERF_PROCFS_H
#define RECORD_PERF_PROCFS_H

#include "record/perf/decoder.h"

struct proc_stat {
	char comm[16];
	char state;
	uint32_t parent;
	uint32_t cpu;
	uint64_t user; /* nanoseconds */
	uint64_t system;
	bool exiting;
	bool kernel_thread;
	uint64_t born; /* by the records' clock, and never too early */
};

/* False if the thread is gone. */
bool procfs_stat(uint32_t tid, struct proc_stat *stat);

/* Arrays of uint32_t. */
GArray *procfs_processes(void);
GArray *procfs_threads(uint32_t pid);
/* @roots and their descendants, but for the caller's own. */
GArray *procfs_family(const GArray *roots);

/* Calls @found for each executable mapping, until it returns true. */
bool procfs_maps(uint32_t pid,
		 bool (*found)(void *context, const struct perf_mmap *mmap),
		 void *context);

/* The path of the thread's cgroup of version 2, or NULL; the caller frees it. */
char *procfs_cgroup(uint32_t tid, uint64_t *id);
/* The directory of the cgroup @id, or NULL. @path is set to its end, which names it. */
char *procfs_find_cgroup(uint64_t id, const char **path);

/* Tells @decoder of a process's threads and mappings. */
void procfs_describe(struct decoder *decoder, uint32_t pid);
/* Once switches are recorded: tells it what those threads are doing. */
void procfs_find_states(struct decoder *decoder, uint32_t pid);

#endif
