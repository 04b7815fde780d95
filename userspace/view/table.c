// SPDX-License-Identifier: GPL-2.0
#include "view/table.h"

#include "base/text.h"
#include "model/select.h"

#define BAR "########"
#define NARROWEST 8

struct table {
	const struct table_column *columns;
	size_t count;
	size_t *widths;
	GPtrArray *cells; /* NULL after one that takes the rest of its row */
};

struct table *table_create(const struct table_column *columns, size_t count)
{
	struct table *table = g_new(struct table, 1);

	*table = (struct table){ columns, count, g_new0(size_t, count),
				 g_ptr_array_new_with_free_func(g_free) };
	for (size_t i = 0; i < count; i++)
		table_add(table, "%s", columns[i].title);
	return table;
}

void table_destroy(struct table *table)
{
	g_ptr_array_unref(table->cells);
	g_free(table->widths);
	g_free(table);
}

void table_add(struct table *table, const char *format, ...)
{
	size_t *width = &table->widths[table->cells->len % table->count];
	va_list args;
	char *text;

	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	*width = MAX(*width, text_width(text));
	g_ptr_array_add(table->cells, text);
}

void table_add_rest(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_ptr_array_add(table->cells, g_strdup_vprintf(format, args));
	va_end(args);
	while (table->cells->len % table->count)
		g_ptr_array_add(table->cells, NULL);
}

void table_add_percent(struct table *table, uint64_t part, uint64_t whole)
{
	table_add(table, "%5.1f%%", percent_of(part, whole));
}

void table_add_bar(struct table *table, uint64_t part, uint64_t whole)
{
	double percent = percent_of(MIN(part, whole), whole);
	int length = percent * strlen(BAR) / 100 + 0.5;

	table_add(table, "%.*s", length, BAR);
}

/* The column that has most beyond its share, or NULL if none can give. */
static size_t *roomiest(const struct table *table)
{
	size_t *found = NULL;
	double most = 0;

	for (size_t i = 0; i < table->count; i++) {
		unsigned int share = table->columns[i].share;
		size_t *width = &table->widths[i];

		if (share && *width > NARROWEST &&
		    (double)*width / share > most) {
			most = (double)*width / share;
			found = width;
		}
	}
	return found;
}

static void fit(struct table *table, size_t room)
{
	size_t used = table->count - 1;

	for (size_t i = 0; i < table->count; i++)
		used += table->widths[i];
	for (; used > room && roomiest(table); used--)
		--*roomiest(table);
}

static void print_row(const struct table *table, char **cells, FILE *out,
		      size_t room)
{
	g_autoptr(GString) line = g_string_new(NULL);

	for (size_t i = 0; i < table->count && cells[i]; i++) {
		bool rest = i + 1 < table->count && !cells[i + 1];
		size_t width = rest ? MAX(room, NARROWEST) : table->widths[i];
		g_autofree char *text = text_shorten(cells[i], width);
		int pad = rest ? 0 : width - text_width(text);

		if (table->columns[i].right)
			g_string_append_printf(line, "%*s%s ", pad, "", text);
		else
			g_string_append_printf(line, "%s%*s ", text, pad, "");
		room -= MIN(room, width + 1);
	}
	fprintf(out, "%s\n", g_strchomp(line->str));
}

void table_print(struct table *table, FILE *out, size_t width)
{
	fit(table, width);
	for (size_t i = 0; i < table->cells->len; i += table->count)
		print_row(table, (char **)table->cells->pdata + i, out, width);
}
