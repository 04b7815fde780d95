// SPDX-License-Identifier: GPL-2.0
#include "view/render/render.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "view/render/shorten.h"

#define PIDS_NAMED 3

/* Of the unit that @rest begins with, and its space: it stays on its number's line. */
static size_t unit_width(const char *rest)
{
	size_t length = rest ? strcspn(rest, " ") : 0;
	size_t prefix = length && strchr("mu", *rest);

	if (!length || rest[prefix] != 's' || !strchr(" ,;:", rest[prefix + 1]))
		return 0;
	return length + 1;
}

void render_field(const struct request *request, const char *label,
		  const char *format, ...)
{
	g_autofree char *text = NULL;
	size_t column = RENDER_INDENT;
	char *rest, *word;
	va_list args;

	va_start(args, format);
	rest = text = g_strdup_vprintf(format, args);
	va_end(args);

	fprintf(request->out, "%s:%*s", label,
		RENDER_INDENT - 2 - (int)strlen(label), "");
	while ((word = strsep(&rest, " "))) {
		size_t width = text_width(word);

		if (column > RENDER_INDENT &&
		    column + width + unit_width(rest) >
			    (size_t)request->width) {
			fprintf(request->out, "\n%*s", RENDER_INDENT - 1, "");
			column = RENDER_INDENT;
		}
		fprintf(request->out, " %s", word);
		column += width + 1;
	}
	fputc('\n', request->out);
}

void render_line(const struct request *request, const char *format, ...)
{
	g_autofree char *text = NULL, *fitted = NULL;
	va_list args;

	va_start(args, format);
	text = g_strchomp(g_strdup_vprintf(format, args));
	va_end(args);
	fitted = shorten_end(text, request->width);
	fprintf(request->out, "%s\n", fitted);
}

double render_seconds(uint64_t ns)
{
	return (double)ns / NS_PER_S;
}

char *render_duration(uint64_t ns)
{
	if (ns >= NS_PER_S)
		return g_strdup_printf("%.2f s", render_seconds(ns));
	if (ns >= NS_PER_MS)
		return g_strdup_printf("%.1f ms", (double)ns / NS_PER_MS);
	return g_strdup_printf("%.1f us", (double)ns / NS_PER_US);
}

/* The names of the hosts of @members, each once. */
static json_t *hosts_json(const GPtrArray *members)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	json_t *hosts = json_array();

	for_each_pointer(const struct model_thread, member, members)
		if (g_hash_table_add(seen, (char *)member->host))
			json_array_append_new(hosts, json_string(member->host));
	return hosts;
}

char *render_members(const struct model *model, const GPtrArray *members)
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

json_t *render_members_json(const char *name, const GPtrArray *members)
{
	const struct model_thread *const *all = (void *)members->pdata;
	json_t *pids = json_array();

	for (size_t i = 0; i < members->len; i++)
		json_array_append_new(pids, json_integer(all[i]->pid));
	return json_pack("{s:s, s:o, s:o}", "process", name, "pids", pids,
			 "hosts", hosts_json(members));
}

json_t *render_host_json(const struct host *host)
{
	return json_pack("{s:s, s:s?, s:o?, s:I, s:f}", "host", host->name,
			 "release", host->release, "cpu_count",
			 host->cpu_count ? model_count_json(host->cpu_count) :
					   NULL,
			 "recording_count", (json_int_t)host->recordings,
			 "duration", render_seconds(host->duration));
}

void render_set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, model_count_json(count));
}

void render_set_shares(json_t *object, const struct selection *selection,
		       uint64_t self, uint64_t total)
{
	json_extend(object, "{s:f, s:f}", "self_percent",
		    percent_of(self, selection->weight), "total_percent",
		    percent_of(total, selection->weight));
	render_set_count(object, "self_samples",
			 selection_samples(selection, self));
	render_set_count(object, "total_samples",
			 selection_samples(selection, total));
}

json_t *render_function_json(const struct model *model, uint32_t function)
{
	return json_pack("{s:s?, s:s?}", "function",
			 function ? model_function_name(model, function) : NULL,
			 "object",
			 function ? model_object_name(model, function) : NULL);
}

void render_set_weight(json_t *object, const struct selection *selection,
		       uint64_t weight)
{
	json_object_set_new(object, "percent",
			    json_real(percent_of(weight, selection->weight)));
	render_set_count(object, "samples",
			 selection_samples(selection, weight));
}

json_t *render_ends_json(const uint64_t ends[MODEL_END_LIMIT])
{
	json_t *json = json_object();

	for (int end = PROF_END_NONE + 1; model_end_is_cut(end); end++)
		if (ends[end])
			render_set_count(json, model_end_name(end), ends[end]);
	return json;
}

json_t *render_ids(const GArray *ids)
{
	json_t *list = json_array();

	for (size_t i = 0; i < ids->len; i++)
		json_array_append_new(
			list, json_integer(g_array_index(ids, uint32_t, i)));
	return list;
}

void render_json(const struct request *request, json_t *json)
{
	json_dumpf(json, request->out,
		   JSON_INDENT(2) | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(12));
	fputc('\n', request->out);
	json_decref(json);
}

char *amount_text(const struct selection *selection, uint64_t weight)
{
	const char *prefix = "kMGTPE";
	double amount = weight / 1e3;

	if (weight && selection->event->timed)
		return render_duration(weight);
	if (weight < 100000)
		return g_strdup_printf("%u", (unsigned int)weight);

	for (; amount >= 1000; prefix++)
		amount /= 1000;
	return g_strdup_printf("%.2f %c", amount, *prefix);
}

const char *amount_noun(const struct selection *selection)
{
	if (selection->event->probe)
		return "hits";
	return selection_has(selection, MODEL_HAS_CALL_COUNTS) ?
		       selection->event->name :
		       "samples";
}

char *amount_count(const struct selection *selection, uint64_t weight)
{
	if (selection_has(selection, MODEL_HAS_CALL_COUNTS) &&
	    selection->event->timed)
		return amount_text(selection, weight);
	return g_strdup_printf("%" PRIu64,
			       selection_samples(selection, weight));
}

char *amount_extent(const struct selection *selection, uint64_t picks,
		    uint64_t weight, uint64_t duration)
{
	g_autofree char *count = amount_count(selection, weight);

	if (!selection_has(selection, MODEL_HAS_CALL_COUNTS))
		return g_strdup_printf("%" PRIu64 " %s in %.2f s",
				       selection->event->probe ? weight : picks,
				       amount_noun(selection),
				       render_seconds(duration));
	return g_strdup_printf("%s %s", count,
			       selection->event->timed ? "in calls" : "calls");
}
