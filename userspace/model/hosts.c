// SPDX-License-Identifier: GPL-2.0
#include "model/hosts.h"

#define MOST_LISTED 8U

void host_choice_init(struct host_choice *choice, char *const *patterns)
{
	*choice = (struct host_choice){ patterns, g_ptr_array_new() };
}

void host_choice_deinit(struct host_choice *choice)
{
	g_ptr_array_unref(choice->met);
}

bool host_choice_takes(struct host_choice *choice, const char *host)
{
	if (!choice->patterns)
		return true;
	if (!g_ptr_array_find(choice->met, host, NULL))
		g_ptr_array_add(choice->met, (char *)host);
	for (char *const *pattern = choice->patterns; *pattern; pattern++)
		if (g_pattern_match_simple(*pattern, host))
			return true;
	return false;
}

/* NULL if @pattern matches a host. The caller frees it. */
static char *complaint(const struct host_choice *choice,
		       const struct model *model, const char *pattern)
{
	const GPtrArray *met = choice->met;
	GString *text;

	for (size_t i = 0; i < met->len; i++)
		if (g_pattern_match_simple(pattern, met->pdata[i]))
			return NULL;

	text = g_string_new(NULL);
	g_string_printf(text, "--host: no recording is from '%s'",
			model_text(model, pattern));
	for (size_t i = 0; i < MIN(met->len, MOST_LISTED); i++)
		g_string_append_printf(text, "%s%s", i ? ", " : ", only from: ",
				       (char *)met->pdata[i]);
	if (met->len > MOST_LISTED)
		g_string_append_printf(text, " and %u more",
				       met->len - MOST_LISTED);
	return g_string_free(text, false);
}

bool host_choice_check(const struct host_choice *choice,
		       const struct model *model, GError **error)
{
	for (char *const *pattern = choice->patterns; pattern && *pattern;
	     pattern++) {
		g_autofree char *text = complaint(choice, model, *pattern);

		if (text && !model->recordings->len)
			return fail(error, "%s", text);
		if (text)
			model_warn(model, "%s", text);
	}
	return true;
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(((const struct host *)a)->name,
			  ((const struct host *)b)->name);
}

GArray *hosts_of(const struct selection *selection)
{
	GArray *hosts = g_array_new(false, true, sizeof(struct host));
	g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
	const struct model *model = selection->model;

	for (size_t i = 0; i < model->recordings->len; i++) {
		const struct model_recording *recording =
			model_recording(model, i);
		const char *release = model_described(recording, "kernel");
		size_t number =
			GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, recording->host)) ?:
				g_array_set_size(hosts, hosts->len + 1)->len;
		struct host *host = hosts_at(hosts, number - 1);

		g_hash_table_insert(numbers, (char *)recording->host,
				    GSIZE_TO_POINTER(number));
		host->name = recording->host;
		host->release = release ? model_text(model, release) : NULL;
		host->cpu_count = model_described_count(recording, "cpus");
		host->recordings++;
		host->duration += filter_duration(selection->filter, recording);
	}
	g_array_sort(hosts, by_name);
	return hosts;
}
