// SPDX-License-Identifier: GPL-2.0
#include "model/filter.h"

#include "base/units.h"
#include "model/names.h"

bool filter_picks_tasks(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->comms || filter->mode ||
	       filter->irqs || filter->cgroups || filter->focus ||
	       filter->ignore;
}

bool filter_picks_times(const struct filter *filter)
{
	return filter->from || filter->until || filter->from_mark ||
	       filter->until_mark;
}

bool filter_narrows(const struct filter *filter)
{
	return filter_picks_tasks(filter) || filter->cpus ||
	       filter_picks_times(filter);
}

static bool has_id(const GArray *ids, uint32_t id)
{
	for (size_t i = 0; i < ids->len; i++)
		if (g_array_index(ids, uint32_t, i) == id)
			return true;
	return false;
}

static bool has_name(char *const *patterns, const struct model_thread *thread)
{
	for (; *patterns; patterns++)
		if (g_pattern_match_simple(*patterns, thread->name) ||
		    g_pattern_match_simple(*patterns, thread->process))
			return true;
	return false;
}

/* @pattern may be spelled as a folder, with or without slashes at its ends. */
static bool is_within(const char *pattern, const char *cgroup)
{
	g_autofree char *path = g_strconcat(cgroup, "/", NULL);
	g_autofree char *subtree = NULL;

	if (g_str_has_prefix(pattern, CGROUP_ROOT))
		pattern += strlen(CGROUP_ROOT);
	subtree = g_build_path("/", "/", pattern, "*", NULL);
	return *cgroup && g_pattern_match_simple(subtree, path);
}

static bool has_cgroup(char *const *patterns, const struct model_thread *thread)
{
	for (; *patterns; patterns++)
		if (is_within(*patterns, thread->cgroup))
			return true;
	return false;
}

static bool takes_thread(const struct filter *filter,
			 const struct model_thread *thread)
{
	return (!filter->pids || has_id(filter->pids, thread->pid)) &&
	       (!filter->tids || has_id(filter->tids, thread->tid)) &&
	       (!filter->comms || has_name(filter->comms, thread)) &&
	       (!filter->cgroups || has_cgroup(filter->cgroups, thread));
}

bool *filter_threads(const struct filter *filter, const struct model *model)
{
	bool *passes = g_new0(bool, model->threads->len);

	for (size_t i = 1; i < model->threads->len; i++)
		passes[i] = takes_thread(filter, model_thread(model, i));
	return passes;
}

/* By stack: whether code that one of @patterns names is anywhere on it. */
static bool *stacks_with(const struct model *model, char *const *patterns)
{
	g_autofree bool *marks = g_new0(bool, model->functions->len);
	bool *has = g_new0(bool, model->stacks->len);

	if (!patterns)
		return has;

	for (; *patterns; patterns++)
		names_mark_code(model, *patterns, marks, NULL);
	for (size_t i = 1; i < model->stacks->len; i++)
		has[i] = has[model_stack(model, i)->parent] ||
			 marks[model_leaf(model, i)];
	return has;
}

bool *filter_stacks(const struct filter *filter, const struct model *model)
{
	g_autofree bool *ignored = stacks_with(model, filter->ignore);
	bool *passes = stacks_with(model, filter->focus);

	for (size_t i = 1; i < model->stacks->len; i++)
		passes[i] = (passes[i] || !filter->focus) && !ignored[i];
	return passes;
}

static void check_code(const struct model *model, const char *option,
		       char *const *patterns)
{
	g_autofree bool *marks = g_new0(bool, model->functions->len);

	for (; patterns && *patterns; patterns++) {
		g_autoptr(GError) error = NULL;

		if (!names_mark_code(model, *patterns, marks, &error))
			model_warn(model, "%s: %s", option, error->message);
	}
}

static void check_comm(const struct model *model, char *pattern)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *advice = NULL;

	for (size_t i = 1; i < model->threads->len; i++) {
		const struct model_thread *thread = model_thread(model, i);

		if (has_name((char *[]){ pattern, NULL }, thread))
			return;
		g_ptr_array_add(names, (char *)thread->name);
		g_ptr_array_add(names, (char *)thread->process);
	}
	advice = names_suggest(pattern, names);
	model_warn(model, "--comm: no thread or process is called '%s'%s",
		   model_text(model, pattern), advice);
}

static void check_cgroup(const struct model *model, const char *pattern)
{
	for (size_t i = 1; i < model->threads->len; i++)
		if (is_within(pattern, model_thread(model, i)->cgroup))
			return;
	model_warn(
		model,
		"--cgroup: nothing was sampled in '%s'; 'sprofalyze threads' lists the cgroups",
		model_text(model, pattern));
}

void filter_check_names(const struct filter *filter, const struct model *model)
{
	check_code(model, "--focus", filter->focus);
	check_code(model, "--ignore", filter->ignore);
	for (char **comm = filter->comms; comm && *comm; comm++)
		check_comm(model, *comm);
	for (char **cgroup = filter->cgroups; cgroup && *cgroup; cgroup++)
		check_cgroup(model, *cgroup);
}

bool filter_takes_cpu(const struct filter *filter, uint32_t cpu)
{
	return !filter->cpus ||
	       (cpu < UNITS_MAX_CPUS && filter->cpus[cpu / 8] >> cpu % 8 & 1);
}

/* The part of @amount that lies before @moment. */
static uint64_t part_before(uint64_t moment, uint64_t amount, uint64_t since,
			    uint64_t time)
{
	if (moment <= since)
		return 0;
	if (moment >= time)
		return amount;
	return (unsigned __int128)amount * (moment - since) / (time - since);
}

/* A difference of parts, so that adjoining ranges add up exactly. */
uint64_t filter_clip(const struct filter *filter, uint64_t amount,
		     uint64_t since, uint64_t time)
{
	uint64_t upto = filter->until ? part_before(filter->until, amount,
						    since, time) :
					amount;

	return upto - part_before(filter->from, amount, since, time);
}

uint64_t filter_duration(const struct filter *filter,
			 const struct model_recording *recording)
{
	return filter_clip(filter, recording->duration, recording->begins,
			   recording->begins + recording->duration);
}
