// SPDX-License-Identifier: GPL-2.0
#include "model/usage.h"

struct owners {
	struct usage_row *process;
	struct usage_row *thread;
	struct usage_row *cgroup;
};

struct ledger {
	struct usage *usage;
	GHashTable *processes; /* rows, by struct model_thread */
	GHashTable *threads;
	GHashTable *cgroups; /* by path */
	GHashTable *hosts; /* by name */
	GHashTable *cpus; /* by the numbers of host and CPU */
};

static void free_row(void *data)
{
	struct usage_row *row = data;

	g_array_unref(row->cpus);
	g_free(row);
}

static struct usage_row *row_for(GHashTable *known, GPtrArray *rows, void *key)
{
	struct usage_row *row = g_hash_table_lookup(known, key);

	if (!row) {
		row = g_new0(struct usage_row, 1);
		row->cpus = g_array_new(false, false, sizeof(uint32_t));
		g_hash_table_insert(known, key, row);
		g_ptr_array_add(rows, row);
	}
	return row;
}

static struct usage_row *cpu_row(struct ledger *ledger, struct usage_row *host,
				 uint32_t cpu)
{
	size_t index = host->host - hosts_at(ledger->usage->survey, 0);
	struct usage_row *row = row_for(ledger->cpus, ledger->usage->cpus,
					GSIZE_TO_POINTER(index << 32 | cpu));

	row->host = host->host;
	row->cpu = cpu;
	return row;
}

/* Those with no samples get a row too. */
static void add_hosts(struct ledger *ledger)
{
	struct usage *usage = ledger->usage;

	for (size_t i = 0; i < usage->survey->len; i++) {
		const struct host *host = hosts_at(usage->survey, i);

		row_for(ledger->hosts, usage->hosts, (char *)host->name)->host =
			host;
	}
}

static struct usage_row *host_row(struct ledger *ledger,
				  const struct model_recording *recording)
{
	return g_hash_table_lookup(ledger->hosts, recording->host);
}

static struct owners find_owners(struct ledger *ledger,
				 struct model_thread *thread)
{
	struct usage *usage = ledger->usage;
	struct owners owners = {
		row_for(ledger->processes, usage->processes, thread),
		row_for(ledger->threads, usage->threads, thread),
		row_for(ledger->cgroups, usage->cgroups,
			(char *)thread->cgroup),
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

static void charge(struct usage_row *row, const struct pick *pick)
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
	note_cpu(row->cpus, sample->cpu);
}

static void charge_picks(struct ledger *ledger,
			 const struct selection *selection)
{
	const struct model *model = selection->model;
	g_autofree struct owners *by_thread =
		g_new0(struct owners, model->threads->len);

	for (size_t i = 0; i < selection->count; i++) {
		const struct pick *pick = &selection->picks[i];
		const struct model_sample *sample = pick->sample;
		struct owners *owners = &by_thread[sample->thread];
		struct usage_row *host = host_row(
			ledger, model_recording(model, sample->recording));

		if (!owners->thread)
			*owners = find_owners(
				ledger, model_thread(model, sample->thread));
		owners->process->host = owners->thread->host = host->host;
		charge(host, pick);
		charge(owners->process, pick);
		charge(owners->thread, pick);
		charge(owners->cgroup, pick);
		if (sample->state == PROF_STATE_RUNNING)
			charge(cpu_row(ledger, host, sample->cpu), pick);
	}
}

static void charge_idle(struct ledger *ledger,
			const struct selection *selection,
			const struct model_recording *recording)
{
	struct usage_row *host = host_row(ledger, recording);

	for (size_t i = 0; i < recording->tallies->len; i++) {
		const struct prof_tally *tally = &g_array_index(
			recording->tallies, struct prof_tally, i);
		uint64_t idle = filter_clip(selection->filter,
					    tally->idle_weight, tally->since,
					    tally->time);

		if (model_event(selection->model, tally->event) !=
			    selection->event ||
		    !filter_takes_cpu(selection->filter, tally->cpu))
			continue;
		cpu_row(ledger, host, tally->cpu)->idle += idle;
		host->idle += idle;
	}
}

static int heavier_row(const void *a, const void *b)
{
	const struct usage_row *const *x = a, *const *y = b;

	return heavier_first((*x)->weight, (*y)->weight);
}

static int lower_cpu(const void *a, const void *b)
{
	const struct usage_row *const *x = a, *const *y = b;

	if ((*x)->host != (*y)->host)
		return (*x)->host < (*y)->host ? -1 : 1;
	return (*x)->cpu < (*y)->cpu ? -1 : 1;
}

static bool has_cgroups(const struct model *model, const GPtrArray *rows)
{
	for (size_t i = 0; i < rows->len; i++) {
		const struct usage_row *row = rows->pdata[i];

		if (strlen(model_thread(model, row->last->thread)->cgroup) > 1)
			return true;
	}
	return false;
}

void usage_init(struct usage *usage, const struct selection *selection)
{
	g_autoptr(GHashTable) processes =
		g_hash_table_new(model_hash_process, model_same_process);
	g_autoptr(GHashTable) threads =
		g_hash_table_new(model_hash_thread, model_same_thread);
	g_autoptr(GHashTable) cgroups = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) hosts = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) cpus = g_hash_table_new(NULL, NULL);
	struct ledger ledger = {
		usage, processes, threads, cgroups, hosts, cpus
	};
	const struct model *model = selection->model;

	usage->processes = g_ptr_array_new_with_free_func(free_row);
	usage->threads = g_ptr_array_new_with_free_func(free_row);
	usage->cgroups = g_ptr_array_new_with_free_func(free_row);
	usage->cpus = g_ptr_array_new_with_free_func(free_row);
	usage->hosts = g_ptr_array_new_with_free_func(free_row);
	usage->survey = hosts_of(selection);
	add_hosts(&ledger);
	charge_picks(&ledger, selection);
	for (size_t i = 0; selection->knows_idle && i < model->recordings->len;
	     i++)
		charge_idle(&ledger, selection, model_recording(model, i));
	g_ptr_array_sort(usage->hosts, heavier_row);
	g_ptr_array_sort(usage->processes, heavier_row);
	g_ptr_array_sort(usage->threads, heavier_row);
	if (!has_cgroups(model, usage->cgroups))
		g_ptr_array_set_size(usage->cgroups, 0);
	g_ptr_array_sort(usage->cgroups, heavier_row);
	g_ptr_array_sort(usage->cpus, lower_cpu);
}

void usage_deinit(struct usage *usage)
{
	g_ptr_array_unref(usage->processes);
	g_ptr_array_unref(usage->threads);
	g_ptr_array_unref(usage->cgroups);
	g_ptr_array_unref(usage->cpus);
	g_ptr_array_unref(usage->hosts);
	g_array_unref(usage->survey);
}
