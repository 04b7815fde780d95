// SPDX-License-Identifier: GPL-2.0
#include "load/scopes.h"

#include <inttypes.h>

#include "format/pairs.h"

/* A thread in one recording, and the scopes that it is in. */
struct task {
	uint32_t process;
	uint32_t process_comm;
	uint32_t thread_comm;
};

struct scan {
	const struct model *model;
	GArray *members;
	GHashTable *scopes; /* by a key in text */
	struct pairs task_numbers; /* thread and recording */
	GArray *tasks;
	struct pairs known; /* scope and function */
};

/* Takes @key. */
static uint32_t scope_of(struct scan *scan, char *key)
{
	return intern_number(scan->scopes, key,
			     scan->model->objects->len +
				     g_hash_table_size(scan->scopes));
}

/* From 1. */
static uint32_t task_of(struct scan *scan, const struct model_sample *sample)
{
	const struct model *model = scan->model;
	const struct model_thread *thread =
		model_thread(model, sample->attr->thread);
	uint32_t number = pairs_intern(&scan->task_numbers,
				       sample->attr->thread,
				       sample->attr->recording);
	struct task task;

	if (number <= scan->tasks->len)
		return number;
	task.process = scope_of(
		scan,
		g_strdup_printf(
			"p%u %u %" PRIu64 " %s",
			model_recording(model, sample->attr->recording)->leader,
			thread->pid, thread->born, thread->process));
	task.process_comm =
		scope_of(scan, g_strconcat("c", thread->process, NULL));
	task.thread_comm = scope_of(scan, g_strconcat("c", thread->name, NULL));
	g_array_append_val(scan->tasks, task);
	return number;
}

static void add_member(struct scan *scan, enum scope_kind kind, uint32_t scope,
		       uint32_t function)
{
	struct scope_member member = { kind, scope, function };
	uint32_t before = scan->known.count;

	if (pairs_intern(&scan->known, scope, function) > before)
		g_array_append_val(scan->members, member);
}

static void add_function(struct scan *scan, uint32_t number, uint32_t function)
{
	const struct task *task =
		&g_array_index(scan->tasks, struct task, number - 1);

	add_member(scan, SCOPE_PROCESS, task->process, function);
	add_member(scan, SCOPE_COMM, task->process_comm, function);
	if (task->thread_comm != task->process_comm)
		add_member(scan, SCOPE_COMM, task->thread_comm, function);
}

/* By stack: the nearest of it and its callers whose leaf is @wanted, or 0. */
static uint32_t *find_nearest(const struct model *model, const bool *wanted)
{
	uint32_t *nearest = g_new0(uint32_t, model->stacks->len);
	g_autofree bool *frames = g_new0(bool, model->frames->len);

	for (uint32_t i = 1; i < model->frames->len; i++)
		frames[i] = wanted[model_frame(model, i)->function];
	for (uint32_t i = 1; i < model->stacks->len; i++)
		nearest[i] = frames[model_stack(model, i)->frame] ?
				     i :
				     nearest[model_stack(model, i)->parent];
	return nearest;
}

void scopes_add_sampled(GArray *members, const struct model *model,
			const bool *wanted)
{
	g_autoptr(GHashTable) scopes = string_table();
	g_autofree uint32_t *nearest = find_nearest(model, wanted);
	g_autofree uint32_t *last_task = g_new0(uint32_t, model->stacks->len);
	g_autoptr(GArray) tasks = array_of(struct task);
	struct scan scan = { model, members, scopes, .tasks = tasks };
	const struct sample_attr *attr = NULL;
	uint32_t task = 0;

	pairs_init(&scan.task_numbers);
	pairs_init(&scan.known);
	for_each_sample(sample, model) {
		if (sample->attr != attr)
			task = task_of(&scan, sample);
		attr = sample->attr;
		for (uint32_t at = nearest[sample->stack];
		     at && last_task[at] != task;
		     at = nearest[model_stack(model, at)->parent]) {
			last_task[at] = task;
			add_function(&scan, task, model_leaf(model, at));
		}
	}
	pairs_deinit(&scan.known);
	pairs_deinit(&scan.task_numbers);
}
