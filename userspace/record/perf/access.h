/* SPDX-License-Identifier: GPL-2.0 */
/* What perf_event_open() allows this process, and why it does not allow more. */
#ifndef RECORD_PERF_ACCESS_H
#define RECORD_PERF_ACCESS_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/error.h"

struct perf_access {
	bool kernel; /* samples in kernel mode */
	bool cpus; /* events on whole CPUs */
	bool cgroups; /* PERF_SAMPLE_CGROUP */
	bool lost_counts; /* PERF_FORMAT_LOST */
};

/* Returns a close-on-exec descriptor, or -errno. */
int access_open_event(const struct perf_event_attr *attr, int pid, int cpu,
		      unsigned long flags);

/* Fails, with the cause and its remedy, if there are no perf events to be had. */
bool access_find(struct perf_access *access, GError **error);

/* For the @code of a first attempt, at kernel.perf_event_paranoid @level. Returns false. */
bool access_explain(int code, int level, bool filtered, GError **error);

/* How many bytes of rings can be locked, with and without the user's own allowance. */
uint64_t access_locked_memory(bool with_allowance);

/* By the clock that perf's records have. */
uint64_t access_now(void);

#endif
