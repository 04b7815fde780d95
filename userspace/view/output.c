// SPDX-License-Identifier: GPL-2.0
#include "view/output.h"

#include "base/text.h"
#include "base/units.h"
#include "view/shorten.h"

#define PIDS_NAMED 3

void output_field(const struct request *request, const char *label,
		  const char *format, ...)
{
	g_autofree char *text = NULL;
	size_t column = OUTPUT_INDENT;
	char *rest, *word;
	va_list args;

	va_start(args, format);
	rest = text = g_strdup_vprintf(format, args);
	va_end(args);

	fprintf(request->out, "%s:%*s", label,
		OUTPUT_INDENT - 2 - (int)strlen(label), "");
	while ((word = strsep(&rest, " "))) {
		size_t width = text_width(word);

		if (column > OUTPUT_INDENT &&
		    column + width > (size_t)request->width) {
			fprintf(request->out, "\n%*s", OUTPUT_INDENT - 1, "");
			column = OUTPUT_INDENT;
		}
		fprintf(request->out, " %s", word);
		column += width + 1;
	}
	fputc('\n', request->out);
}

void output_line(const struct request *request, const char *format, ...)
{
	g_autofree char *text = NULL, *fitted = NULL;
	va_list args;

	va_start(args, format);
	text = g_strchomp(g_strdup_vprintf(format, args));
	va_end(args);
	fitted = shorten_end(text, request->width);
	fprintf(request->out, "%s\n", fitted);
}

double output_seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

char *output_duration(uint64_t ns)
{
	if (ns >= NS_PER_S)
		return g_strdup_printf("%.2f s", output_seconds(ns));
	if (ns >= NS_PER_MS)
		return g_strdup_printf("%.1f ms", (double)ns / NS_PER_MS);
	return g_strdup_printf("%.1f us", (double)ns / NS_PER_US);
}

/* The names of the hosts of @members, each once. */
static json_t *hosts_json(const GPtrArray *members)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	json_t *hosts = json_array();

	for (size_t i = 0; i < members->len; i++) {
		const struct model_thread *member = members->pdata[i];

		if (g_hash_table_add(seen, (char *)member->host))
			json_array_append_new(hosts, json_string(member->host));
	}
	return hosts;
}

char *output_members(const struct model *model, const GPtrArray *members)
{
	const struct model_thread *const *all = (void *)members->pdata;
	json_auto_t *hosts = hosts_json(members);
	GString *text;

	if (json_array_size(hosts) > 1)
		return g_strdup_printf("%u processes on %zu hosts",
				       members->len, json_array_size(hosts));
	if (members->len > PIDS_NAMED)
		return g_strdup_printf("%u processes%s", members->len,
				       model_on_host(model, all[0]->host));

	text = g_string_new(members->len > 1 ? "PIDs" : "PID");
	for (size_t i = 0; i < members->len; i++)
		g_string_append_printf(text, "%s %u", i ? "," : "",
				       all[i]->pid);
	g_string_append(text, model_on_host(model, all[0]->host));
	return g_string_free(text, false);
}

json_t *output_members_json(const char *name, const GPtrArray *members)
{
	const struct model_thread *const *all = (void *)members->pdata;
	json_t *pids = json_array();

	for (size_t i = 0; i < members->len; i++)
		json_array_append_new(pids, json_integer(all[i]->pid));
	return json_pack("{s:s, s:o, s:o}", "process", name, "pids", pids,
			 "hosts", hosts_json(members));
}

json_t *output_host_json(const struct host *host)
{
	return json_pack("{s:s, s:s?, s:o?, s:I, s:f}", "host", host->name,
			 "release", host->release, "cpu_count",
			 host->cpu_count ? model_count_json(host->cpu_count) :
					   NULL,
			 "recording_count", (json_int_t)host->recordings,
			 "duration", output_seconds(host->duration));
}

void output_set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, model_count_json(count));
}

void output_set_shares(json_t *object, const struct selection *selection,
		       uint64_t self, uint64_t total)
{
	json_object_update_new(object,
			       json_pack("{s:f, s:f}", "self_percent",
					 percent_of(self, selection->weight),
					 "total_percent",
					 percent_of(total, selection->weight)));
	output_set_count(object, "self_samples",
			 selection_samples(selection, self));
	output_set_count(object, "total_samples",
			 selection_samples(selection, total));
}

json_t *output_ids(const GArray *ids)
{
	json_t *list = json_array();

	for (size_t i = 0; i < ids->len; i++)
		json_array_append_new(
			list, json_integer(g_array_index(ids, uint32_t, i)));
	return list;
}

void output_json(const struct request *request, json_t *json)
{
	json_dumpf(json, request->out,
		   JSON_INDENT(2) | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(12));
	fputc('\n', request->out);
	json_decref(json);
}
