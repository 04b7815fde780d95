// SPDX-License-Identifier: GPL-2.0
#include "html/page_sites.h"
#include "model/json.h"

#define CONTEXT 5 /* lines on either side of a sampled one */

struct spot {
	uint32_t site;
	uint32_t function;
	struct source_line line;
};

/* Two builds of a function may each have a file of the same relative path. */
static int compare_excerpts(const struct spot *x, const struct spot *y)
{
	const struct source_file *a = x->line.file, *b = y->line.file;

	if (x->function != y->function)
		return smaller_first(x->function, y->function);
	return strcmp(a->path, b->path) ?: heavier_first(b->object, a->object);
}

static int in_source_order(const void *a, const void *b)
{
	const struct spot *x = a, *y = b;

	return compare_excerpts(x, y) ?:
		       smaller_first(x->line.number, y->line.number);
}

static GArray *find_spots(const struct sites *sites, const struct model *model)
{
	GArray *spots = array_of(struct spot);

	for (uint32_t i = 1; i <= sites->pairs.count; i++) {
		struct pair pair = sites->pairs.items[i];
		struct spot spot = { .site = i, .function = pair.first };

		if (!pair.second)
			continue;
		spot.line = source_line(model, pair.second);
		g_array_append_val(spots, spot);
	}
	g_array_sort(spots, in_source_order);
	return spots;
}

/* A sampled line is listed even if there is no text for it. */
static void add_line(json_t *lines, const struct model *model,
		     struct source_line line, uint32_t site)
{
	g_autofree char *text = listing_text(model, line);

	if (text || site)
		json_push(lines, "[IIs?]", (json_int_t)line.number,
			  (json_int_t)site, text);
}

static json_t *excerpt_json(const struct model *model, const struct spot *spots,
			    size_t count)
{
	const struct source_file *file = spots->line.file;
	json_t *lines = json_array();
	int64_t next = 1;

	for (size_t i = 0; i < count; i++) {
		int64_t number = spots[i].line.number, last = number + CONTEXT;

		if (i + 1 < count)
			last = MIN(last, (int64_t)spots[i + 1].line.number - 1);
		for (next = MAX(next, number - CONTEXT); next <= last; next++)
			add_line(lines, model,
				 (struct source_line){ file, next },
				 next == number ? spots[i].site : 0);
	}
	return json_pack("{s:I, s:s, s:o}", "func", (json_int_t)spots->function,
			 "path", file->path, "lines", lines);
}

json_t *excerpts_json(const struct sites *sites, const struct model *model)
{
	g_autoptr(GArray) array = find_spots(sites, model);
	const struct spot *spots = (struct spot *)array->data;
	json_t *list = json_array();

	for (size_t start = 0, end = 0; start < array->len; start = end) {
		while (end < array->len &&
		       !compare_excerpts(&spots[start], &spots[end]))
			end++;
		json_array_append_new(list, excerpt_json(model, spots + start,
							 end - start));
	}
	return list;
}
