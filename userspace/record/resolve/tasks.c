// SPDX-License-Identifier: GPL-2.0
#include "record/resolve/tasks.h"

#include "base/units.h"

/* Long before so much has come, the module announces an old cgroup again. */
#define CGROUPS_BYTES (16 * MIB)

/* About 25,000 threads, and 60,000 processes with one short argument. */
#define FORKS_BYTES (4 * MIB)
#define ARGS_BYTES (4 * MIB)

void tasks_init(struct tasks *tasks, bool whole_args)
{
	tasks->whole_args = whole_args;
	lru_init(&tasks->cgroups, CGROUPS_BYTES);
	lru_init(&tasks->forks, FORKS_BYTES);
	lru_init(&tasks->args, ARGS_BYTES);
}

void tasks_deinit(struct tasks *tasks)
{
	lru_deinit(&tasks->cgroups);
	lru_deinit(&tasks->forks);
	lru_deinit(&tasks->args);
}

static void add_text(struct lru *lru, uint64_t key, const char *text,
		     size_t length)
{
	memcpy(lru_add(lru, key, length + 1), text, length);
}

void tasks_add_cgroup(struct tasks *tasks,
		      const struct sprof_cgroup_record *record)
{
	add_text(&tasks->cgroups, record->id,
		 (const char *)record + record->head.fixed,
		 record->head.size - record->head.fixed);
}

const char *tasks_cgroup(struct tasks *tasks, uint64_t id)
{
	return lru_use(&tasks->cgroups, id);
}

/* A process's birth is in nanoseconds, so two keys are never the same by chance. */
static uint64_t key_of(const struct sprof_task *task, uint32_t detail)
{
	return task->born * 0x9e3779b97f4a7c15 ^
	       ((uint64_t)detail << 32 | task->pid);
}

/* An exec changes the name, and samples from before it may be written after it. */
static uint64_t program_key(const struct sprof_task *task)
{
	g_autofree char *name = g_strndup(task->process, sizeof(task->process));

	return key_of(task, g_str_hash(name));
}

const char *tasks_args(struct tasks *tasks, const struct sprof_task *task)
{
	return lru_use(&tasks->args, program_key(task));
}

void tasks_add_args(struct tasks *tasks, const struct sprof_args_record *record)
{
	const struct sprof_task *task = &record->task;
	g_autofree char *name = g_strndup(task->process, sizeof(task->process));
	g_autofree char *text =
		arguments_to_store((const char *)record + record->head.fixed,
				   record->length, name, tasks->whole_args);

	add_text(&tasks->args, program_key(task), text, strlen(text));
}

void tasks_add_fork(struct tasks *tasks, const struct sprof_fork_record *record)
{
	const struct sprof_task *child = &record->child;
	g_autofree char *inherited =
		g_strdup(tasks_args(tasks, &record->creator));

	memcpy(lru_add(&tasks->forks, key_of(child, child->tid),
		       sizeof(*record)),
	       record, sizeof(*record));
	if (inherited && !tasks_args(tasks, child))
		add_text(&tasks->args, program_key(child), inherited,
			 strlen(inherited));
}

const struct sprof_fork_record *tasks_fork(struct tasks *tasks,
					   const struct sprof_task *child)
{
	return lru_use(&tasks->forks, key_of(child, child->tid));
}
