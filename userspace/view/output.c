// SPDX-License-Identifier: GPL-2.0
#include "view/output.h"

#include "base/text.h"

#define INDENT 10

void output_field(const struct request *request, const char *label,
		  const char *format, ...)
{
	g_autofree char *text = NULL;
	size_t column = INDENT;
	char *rest, *word;
	va_list args;

	va_start(args, format);
	rest = text = g_strdup_vprintf(format, args);
	va_end(args);

	fprintf(request->out, "%s:%*s", label, INDENT - 2 - (int)strlen(label),
		"");
	while ((word = strsep(&rest, " "))) {
		size_t width = text_width(word);

		if (column > INDENT &&
		    column + width > (size_t)request->width) {
			fprintf(request->out, "\n%*s", INDENT - 1, "");
			column = INDENT;
		}
		fprintf(request->out, " %s", word);
		column += width + 1;
	}
	fputc('\n', request->out);
}

void output_set_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key, json_integer(MIN(count, INT64_MAX)));
}

void output_json(const struct request *request, json_t *json)
{
	json_dumpf(json, request->out,
		   JSON_INDENT(2) | JSON_ENSURE_ASCII |
			   JSON_REAL_PRECISION(12));
	fputc('\n', request->out);
	json_decref(json);
}
