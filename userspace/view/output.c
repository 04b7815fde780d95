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

char *output_pids(const GArray *pids)
{
	GString *text;

	if (pids->len > PIDS_NAMED)
		return g_strdup_printf("%u processes", pids->len);

	text = g_string_new(pids->len > 1 ? "PIDs" : "PID");
	for (size_t i = 0; i < pids->len; i++)
		g_string_append_printf(text, "%s %u", i ? "," : "",
				       g_array_index(pids, uint32_t, i));
	return g_string_free(text, false);
}

void output_set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer(MIN(count, INT64_MAX)));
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

json_t *output_thread(const struct prof_thread *thread)
{
	return json_pack("{s:I, s:s, s:I, s:s}", "tid", (json_int_t)thread->tid,
			 "name", thread->name, "pid", (json_int_t)thread->pid,
			 "process", thread->process);
}

void output_json(const struct request *request, json_t *json)
{
	json_dumpf(json, request->out,
		   JSON_INDENT(2) | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(12));
	fputc('\n', request->out);
	json_decref(json);
}
