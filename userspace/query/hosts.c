// SPDX-License-Identifier: GPL-2.0
#include "query/hosts.h"

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct host *)a)->name,
			  ((const struct host *)b)->name);
}

GArray *hosts_of(const struct selection *selection)
{
	GArray *hosts = array_of(struct host);
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	const struct model *model = selection->model;

	for_each_recording(recording, model) {
		const char *release = recording->release;
		struct host *host = array_slot(
			hosts, intern_number(numbers, recording->host,
					     hosts->len + 1) -
				       1);

		host->name = recording->host;
		host->release = release ? model_text(model, release) : NULL;
		host->cpu_count = recording->cpu_count;
		host->recordings++;
		host->duration += filter_duration(selection->filter, recording);
	}
	g_array_sort(hosts, by_name);
	return hosts;
}
