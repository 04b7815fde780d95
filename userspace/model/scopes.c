// SPDX-License-Identifier: GPL-2.0
#include "model/scopes.h"

#include <inttypes.h>

#include "format/pairs.h"

/* A thread in one recording, and the scopes that it is in. */
struct task {
	uint32_t process;
	uint32_t process_comm;
	uint32_t thread_comm;
};

struct survey {
	const struct model *model;
	GArray *members;
	GHashTable *scopes; /* by a key in text */
	struct pairs task_numbers; /* thread and recording */
	GArray *tasks;
	struct pairs known; /* scope and function */
};

/* Takes @key. */
static uint32_t scope_of(struct survey *survey, char *key)
{
	uint32_t scope =
		GPOINTER_TO_UINT(g_hash_table_lookup(survey->scopes, key)) ?:
			survey->model->objects->len +
				g_hash_table_size(survey->scopes);

	g_hash_table_insert(survey->scopes, key, GUINT_TO_POINTER(scope));
	return scope;
}

/* From 1. */
static uint32_t task_of(struct survey *survey,
			const struct model_sample *sample)
{
	const struct model *model = survey->model;
	const struct model_thread *thread = model_thread(model, sample->thread);
	uint32_t number = pairs_intern(&survey->task_numbers, sample->thread,
				       sample->recording);
	struct task task;

	if (number <= survey->tasks->len)
		return number;
	task.process = scope_of(
		survey,
		g_strdup_printf(
			"p%u %u %" PRIu64 " %s",
			model_recording(model, sample->recording)->leader,
			thread->pid, thread->born, thread->process));
	task.process_comm =
		scope_of(survey, g_strconcat("c", thread->process, NULL));
	task.thread_comm =
		scope_of(survey, g_strconcat("c", thread->name, NULL));
	g_array_append_val(survey->tasks, task);
	return number;
}

static void add_member(struct survey *survey, enum scope_kind kind,
		       uint32_t scope, uint32_t function)
{
	struct scope_member member = { kind, scope, function };
	uint32_t before = survey->known.count;

	if (pairs_intern(&survey->known, scope, function) > before)
		g_array_append_val(survey->members, member);
}

static void add_function(struct survey *survey, uint32_t number,
			 uint32_t function)
{
	const struct task *task =
		&g_array_index(survey->tasks, struct task, number - 1);

	add_member(survey, SCOPE_PROCESS, task->process, function);
	add_member(survey, SCOPE_COMM, task->process_comm, function);
	if (task->thread_comm != task->process_comm)
		add_member(survey, SCOPE_COMM, task->thread_comm, function);
}

/* By stack: the nearest of it and its callers whose leaf is @wanted, or 0. */
static uint32_t *find_nearest(const struct model *model, const bool *wanted)
{
	uint32_t *nearest = g_new0(uint32_t, model->stacks->len);

	for (uint32_t i = 1; i < model->stacks->len; i++)
		nearest[i] = wanted[model_leaf(model, i)] ?
				     i :
				     nearest[model_stack(model, i)->parent];
	return nearest;
}

void scopes_add_sampled(GArray *members, const struct model *model,
			const bool *wanted)
{
	g_autoptr(GHashTable) scopes =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autofree uint32_t *nearest = find_nearest(model, wanted);
	g_autofree uint32_t *last_task = g_new0(uint32_t, model->stacks->len);
	g_autoptr(GArray) tasks =
		g_array_new(false, false, sizeof(struct task));
	struct survey survey = { model, members, scopes, .tasks = tasks };

	pairs_init(&survey.task_numbers);
	pairs_init(&survey.known);
	for (size_t i = 0; i < model->samples->len; i++) {
		const struct model_sample *sample = model_sample(model, i);
		uint32_t task = task_of(&survey, sample);

		for (uint32_t at = nearest[sample->stack];
		     at && last_task[at] != task;
		     at = nearest[model_stack(model, at)->parent]) {
			last_task[at] = task;
			add_function(&survey, task, model_leaf(model, at));
		}
	}
	pairs_deinit(&survey.known);
	pairs_deinit(&survey.task_numbers);
}
