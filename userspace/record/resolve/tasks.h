/* SPDX-License-Identifier: GPL-2.0 */
/* What the capture has said about threads apart from their samples. The oldest is forgotten. */
#ifndef RECORD_RESOLVE_TASKS_H
#define RECORD_RESOLVE_TASKS_H

#include <linux/sprof.h>
#include <stdbool.h>

#include "record/resolve/lru.h"

struct tasks {
	bool whole_args; /* --args */
	struct lru cgroups;
	struct lru forks;
	struct lru args;
};

void tasks_init(struct tasks *tasks, bool whole_args);
void tasks_deinit(struct tasks *tasks);

void tasks_add_cgroup(struct tasks *tasks,
		      const struct sprof_cgroup_record *record);
void tasks_add_fork(struct tasks *tasks,
		    const struct sprof_fork_record *record);
void tasks_add_args(struct tasks *tasks,
		    const struct sprof_args_record *record);

/* Each is NULL if it is not known. */
const char *tasks_cgroup(struct tasks *tasks, uint64_t id);
const struct sprof_fork_record *tasks_fork(struct tasks *tasks,
					   const struct sprof_task *child);
const char *tasks_args(struct tasks *tasks, const struct sprof_task *task);

/*
 * arguments.c. What a profile may show of the @length bytes of a command line at @args, in
 * a process called @name. The caller frees it.
 */
char *arguments_to_store(const char *args, size_t length, const char *name,
			 bool whole);

#endif
