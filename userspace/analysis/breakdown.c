// SPDX-License-Identifier: GPL-2.0
#include "analysis/breakdown.h"

struct owners {
	struct breakdown_row *process;
	struct breakdown_row *thread;
	struct breakdown_row *cgroup;
};

static void free_row(void *data)
{
	struct breakdown_row *row = data;

	g_array_unref(row->cpus);
	g_free(row);
}

static struct breakdown_row *row_for(struct breakdown *breakdown,
				     enum breakdown_kind kind, const void *key)
{
	struct breakdown_row *row =
		g_hash_table_lookup(breakdown->by_key[kind], key);

	if (!row) {
		row = g_new0(struct breakdown_row, 1);
		row->cpus = array_of(uint32_t);
		g_hash_table_insert(breakdown->by_key[kind], (void *)key, row);
		g_ptr_array_add(breakdown->rows[kind], row);
	}
	return row;
}

static struct breakdown_row *cpu_row(struct breakdown *breakdown,
				     struct breakdown_row *host, uint32_t cpu)
{
	size_t index = host->host - hosts_at(breakdown->hosts, 0);
	struct breakdown_row *row = row_for(
		breakdown, BREAKDOWN_CPUS, GSIZE_TO_POINTER(index << 32 | cpu));

	row->host = host->host;
	row->cpu = cpu;
	return row;
}

static struct owners find_owners(struct breakdown *breakdown,
				 struct model_thread *thread)
{
	struct owners owners = {
		row_for(breakdown, BREAKDOWN_PROCESSES,
			GUINT_TO_POINTER(thread->process_id)),
		row_for(breakdown, BREAKDOWN_THREADS,
			GUINT_TO_POINTER(thread->identity)),
		row_for(breakdown, BREAKDOWN_CGROUPS, thread->cgroup),
	};

	owners.process->threads += !owners.thread->last;
	return owners;
}

static void note_cpu(GArray *cpus, uint32_t cpu)
{
	size_t at = 0;

	while (at < cpus->len && g_array_index(cpus, uint32_t, at) < cpu)
		at++;
	if (at == cpus->len || g_array_index(cpus, uint32_t, at) != cpu)
		g_array_insert_val(cpus, at, cpu);
}

static void charge(struct breakdown_row *row, const struct pick *pick)
{
	const struct model_sample *sample = pick->sample;

	if (!row->last || sample->time >= row->last->time)
		row->last = sample;
	row->weight += pick->weight;
	if (sample->state != PROF_STATE_RUNNING) {
		row->waiting += pick->weight;
		return;
	}
	if (sample->flags & PROF_SAMPLE_KERNEL)
		row->kernel += pick->weight;
	else
		row->user += pick->weight;
	if (sample->attr->cpu != MODEL_NO_CPU)
		note_cpu(row->cpus, sample->attr->cpu);
}

static void charge_picks(struct breakdown *breakdown,
			 const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree struct owners *by_thread =
		g_new0(struct owners, model->threads->len);

	for_each_pick(pick, selection) {
		const struct model_sample *sample = pick->sample;
		struct owners *owners = &by_thread[sample->attr->thread];
		struct breakdown_row *host = row_for(
			breakdown, BREAKDOWN_HOSTS,
			model_recording(model, sample->attr->recording)->host);

		if (!owners->thread)
			*owners = find_owners(
				breakdown,
				model_thread(model, sample->attr->thread));
		owners->process->host = owners->thread->host = host->host;
		charge(host, pick);
		charge(owners->process, pick);
		charge(owners->thread, pick);
		charge(owners->cgroup, pick);
		if (sample->state == PROF_STATE_RUNNING &&
		    sample->attr->cpu != MODEL_NO_CPU)
			charge(cpu_row(breakdown, host, sample->attr->cpu),
			       pick);
	}
}

static void charge_idle(struct breakdown *breakdown,
			const struct selection *selection,
			const struct model_recording *recording)
{
	struct breakdown_row *host =
		row_for(breakdown, BREAKDOWN_HOSTS, recording->host);

	for_each_item(const struct prof_tally, tally, recording->tallies) {
		uint64_t idle = filter_clip(selection->filter,
					    tally->idle_weight, tally->since,
					    tally->time);

		if (model_event(selection->model, tally->event) !=
			    selection->event ||
		    !filter_takes_cpu(selection->filter, tally->cpu))
			continue;
		if (!recording->cpus_unknown)
			cpu_row(breakdown, host, tally->cpu)->idle += idle;
		host->idle += idle;
	}
}

static int lower_cpu(const void *a, const void *b)
{
	const struct breakdown_row *const *x = a, *const *y = b;

	if ((*x)->host != (*y)->host)
		return (*x)->host < (*y)->host ? -1 : 1;
	return (*x)->cpu < (*y)->cpu ? -1 : 1;
}

static bool has_cgroups(const struct model *model, const GPtrArray *rows)
{
	for_each_pointer(const struct breakdown_row, row, rows)
		if (strlen(model_thread(model, row->last->attr->thread)
				   ->cgroup) > 1)
			return true;
	return false;
}

void breakdown_init(struct breakdown *breakdown,
		    const struct selection *selection)
{
	for (int kind = 0; kind < BREAKDOWN_KINDS; kind++) {
		breakdown->rows[kind] =
			g_ptr_array_new_with_free_func(free_row);
		breakdown->by_key[kind] = g_hash_table_new(NULL, NULL);
	}
	/* A host with no samples gets a row too. */
	breakdown->hosts = hosts_of(selection);
	for_each_item(struct host, host, breakdown->hosts)
		row_for(breakdown, BREAKDOWN_HOSTS, host->name)->host = host;

	charge_picks(breakdown, selection);
	for_each_recording(recording, selection->model)
		if (selection->knows_idle)
			charge_idle(breakdown, selection, recording);
	if (!has_cgroups(selection->model, breakdown->rows[BREAKDOWN_CGROUPS]))
		g_ptr_array_set_size(breakdown->rows[BREAKDOWN_CGROUPS], 0);
	for (int kind = 0; kind < BREAKDOWN_CPUS; kind++)
		sort_heaviest_pointers(breakdown->rows[kind],
				       struct breakdown_row, weight);
	g_ptr_array_sort(breakdown->rows[BREAKDOWN_CPUS], lower_cpu);
}

void breakdown_deinit(struct breakdown *breakdown)
{
	for (int kind = 0; kind < BREAKDOWN_KINDS; kind++) {
		g_ptr_array_unref(breakdown->rows[kind]);
		g_hash_table_unref(breakdown->by_key[kind]);
	}
	g_array_unref(breakdown->hosts);
}
