// SPDX-License-Identifier: GPL-2.0
#include "view/place.h"

char *place_label(const struct model *model, uint32_t line)
{
	struct source_line place = source_line(model, line);

	return g_strdup_printf("%s:%u", source_file_label(model, place.file),
			       place.number);
}

void place_add_label(struct table *table, const struct model *model,
		     uint32_t line, const char *otherwise)
{
	g_autofree char *label = line ? place_label(model, line) : NULL;

	table_add(table, "%s", label ?: otherwise);
}

void place_add_text(struct table *table, const struct model *model,
		    struct listings *listings, uint32_t line)
{
	g_autofree char *text =
		line ? listing_text(listings, source_line(model, line)) : NULL;

	table_add(table, "%s", text ? g_strchug(text) : "");
}

json_t *place_json(const struct model *model, const char *function,
		   const char *object, uint32_t line)
{
	struct source_line place = line ? source_line(model, line) :
					  (struct source_line){};

	return json_pack("{s:s, s:s, s:s?, s:o?}", "function", function,
			 "object", object, "file",
			 line ? place.file->path : NULL, "line",
			 line ? json_integer(place.number) : NULL);
}
