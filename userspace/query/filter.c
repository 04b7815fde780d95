// SPDX-License-Identifier: GPL-2.0
#include "query/filter.h"

#include "base/units.h"
#include "query/patterns.h"

#define NAMES_LISTED 5
#define LEAST_MISSPELT 5

bool filter_names_threads(const struct filter *filter)
{
	return filter->pids || filter->tids || filter->comms;
}

bool filter_picks_tasks(const struct filter *filter)
{
	return filter_names_threads(filter) || filter->mode || filter->irqs ||
	       filter->cgroups || filter->focus || filter->ignore;
}

bool filter_picks_times(const struct filter *filter)
{
	return filter->from || filter->until || filter->from_mark ||
	       filter->until_mark || clock_range_is_given(&filter->clock);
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

/* @pattern may be the path of a directory, with or without slashes at its ends. */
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

bool filter_names_thread(const struct filter *filter,
			 const struct model_thread *thread)
{
	return (!filter->pids || has_id(filter->pids, thread->pid)) &&
	       (!filter->tids || has_id(filter->tids, thread->tid)) &&
	       (!filter->comms || has_name(filter->comms, thread));
}

static bool takes_thread(const struct filter *filter,
			 const struct model_thread *thread)
{
	return (filter->critical_path || filter_names_thread(filter, thread)) &&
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
		pattern_mark_code(model, *patterns, marks, NULL);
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
		       char *const *patterns, GPtrArray *complaints)
{
	g_autofree bool *marks = g_new0(bool, model->functions->len);

	for (; patterns && *patterns; patterns++) {
		g_autoptr(GError) error = NULL;

		if (!pattern_mark_code(model, *patterns, marks, &error))
			g_ptr_array_add(complaints,
					g_strdup_printf("%s: %s", option,
							error->message));
	}
}

static bool has_comm(const struct model *model, char *pattern)
{
	for (size_t i = 1; i < model->threads->len; i++)
		if (has_name((char *[]){ pattern, NULL },
			     model_thread(model, i)))
			return true;
	return false;
}

static int busier(const void *a, const void *b, void *counts)
{
	return heavier_first(number_of(counts, *(void **)a),
			     number_of(counts, *(void **)b));
}

/* The names of processes, or of threads too, with the most samples first. */
static GPtrArray *list_names(const struct model *model, bool of_threads)
{
	g_autofree uint32_t *samples = g_new0(uint32_t, model->threads->len);
	g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
	GPtrArray *names = g_ptr_array_new();

	for_each_sample(sample, model)
		samples[sample->attr->thread]++;
	for (size_t i = 1; i < model->threads->len; i++) {
		const struct model_thread *thread = model_thread(model, i);
		uint32_t count =
			number_of(counts, thread->process) + samples[i];

		if (!samples[i])
			continue;
		if (g_hash_table_insert(counts, (char *)thread->process,
					GUINT_TO_POINTER(count)))
			g_ptr_array_add(names, (char *)thread->process);
		if (of_threads)
			g_ptr_array_add(names, (char *)thread->name);
	}
	g_ptr_array_sort_with_data(names, busier, counts);
	return names;
}

/* People give a program's path, or its full name, or its script's. */
static char *advise_on_comm(const struct model *model, const char *pattern)
{
	g_autofree char *base = g_path_get_basename(pattern);
	g_autofree char *start = g_strndup(base, COMM_LENGTH);
	g_autoptr(GPtrArray) names = list_names(model, true);
	g_autoptr(GPtrArray) processes = list_names(model, false);
	g_autofree char *near = names_suggest(start, names);

	if (has_comm(model, start))
		return g_strdup_printf("; the kernel calls it '%s'",
				       model_text(model, start));
	for (size_t i = 1; i < model->threads->len; i++) {
		const struct model_thread *thread = model_thread(model, i);

		if (*base && g_str_has_suffix(thread->args, base))
			return g_strdup_printf(
				"; '%s' has that argument, in PID %u",
				thread->process, thread->pid);
	}
	/* Any two short names are a few letters apart. */
	if (*near && (strlen(start) >= LEAST_MISSPELT ||
		      strstr(near + strlen("; did you mean"), start)))
		return g_steal_pointer(&near);
	return processes->len ?
		       g_strconcat("; there are ",
				   model_list(model, processes, NAMES_LISTED),
				   NULL) :
		       g_strdup("");
}

static bool has_any_in(const struct model *model, const char *cgroup)
{
	for (size_t i = 1; i < model->threads->len; i++)
		if (is_within(cgroup, model_thread(model, i)->cgroup))
			return true;
	return false;
}

GPtrArray *filter_check_names(const struct filter *filter,
			      const struct model *model)
{
	GPtrArray *complaints = g_ptr_array_new_with_free_func(g_free);

	check_code(model, "--focus", filter->focus, complaints);
	check_code(model, "--ignore", filter->ignore, complaints);
	for (char **comm = filter->comms; comm && *comm; comm++) {
		g_autofree char *advice = has_comm(model, *comm) ?
						  NULL :
						  advise_on_comm(model, *comm);

		if (advice)
			g_ptr_array_add(
				complaints,
				g_strdup_printf(
					"--comm: no thread or process is called '%s'%s",
					model_text(model, *comm), advice));
	}
	for (char **cgroup = filter->cgroups; cgroup && *cgroup; cgroup++)
		if (!has_any_in(model, *cgroup))
			g_ptr_array_add(
				complaints,
				g_strdup_printf(
					"--cgroup: nothing was sampled in '%s'; 'sprofalyze threads' lists the cgroups",
					model_text(model, *cgroup)));
	return complaints;
}

bool filter_takes_cpu(const struct filter *filter, uint32_t cpu)
{
	return !filter->cpus || units_has_cpu(filter->cpus, cpu);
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

uint32_t *filter_count_stacks(const struct model *model,
			      const struct filter *filter)
{
	g_autofree bool *threads = filter_threads(filter, model);
	uint32_t *counts = g_new0(uint32_t, model->stacks->len);

	for (size_t i = 0; i < model->samples->len; i++)
		counts[model_sample(model, i)->stack] +=
			threads[model_sample(model, i)->attr->thread];
	for (size_t i = model->stacks->len - 1; i; i--)
		counts[model_stack(model, i)->parent] += counts[i];
	return counts;
}
