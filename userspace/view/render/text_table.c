// SPDX-License-Identifier: GPL-2.0
#include "view/render/text_table.h"

#include "base/text.h"
#include "view/render/render.h"
#include "view/render/shorten.h"

#define BAR "########"
#define NARROWEST 8
#define LONGEST_WISH 36

struct table {
	const struct table_column *columns;
	size_t count;
	size_t *widths;
	size_t *wishes; /* the widths that keep the last components of names whole */
	GPtrArray *cells; /* NULL after one that takes the rest of its row */
};

struct table *table_create(const struct table_column *columns, size_t count)
{
	struct table *table = g_new(struct table, 1);

	*table = (struct table){ columns, count, g_new0(size_t, count),
				 g_new0(size_t, count),
				 g_ptr_array_new_with_free_func(g_free) };
	for (size_t i = 0; i < count; i++)
		table_add(table, "%s", columns[i].title);
	return table;
}

void table_take(struct table *table, char *text)
{
	size_t column = table->cells->len % table->count;
	const char *last = name_last_component(text);

	if (!table->columns[column].below)
		table->widths[column] =
			MAX(table->widths[column], text_width(text));
	if (!table->columns[column].prose && last != text)
		table->wishes[column] =
			MAX(table->wishes[column],
			    MIN(text_width(last), LONGEST_WISH));
	g_ptr_array_add(table->cells, text);
}

void table_add(struct table *table, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	table_take(table, g_strdup_vprintf(format, args));
	va_end(args);
}

void table_add_blanks(struct table *table, int count)
{
	while (count--)
		table_take(table, g_strdup(""));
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

void table_add_function(struct table *table, const struct model *model,
			uint32_t function)
{
	table_add(table, "%s", model_function_name(model, function));
	table_add(table, "%s", model_object_name(model, function));
}

int table_bar_length(uint64_t part, uint64_t whole, int full)
{
	int halves = percent_of(MIN(part, whole), whole) * full * 2 / 100;

	return (halves + 1) / 2;
}

void table_add_bar(struct table *table, uint64_t part, uint64_t whole)
{
	table_add(table, "%.*s", table_bar_length(part, whole, strlen(BAR)),
		  BAR);
}

/* The width that most exceeds its share, or NULL if none can shrink. */
static size_t *roomiest(const struct table *table, bool grant_wishes)
{
	size_t *found = NULL;
	double most = 0;

	for (size_t i = 0; i < table->count; i++) {
		unsigned int share = table->columns[i].share;
		size_t least = MAX(table->columns[i].least, NARROWEST);
		size_t *width = &table->widths[i];

		if (grant_wishes)
			least = MAX(least, table->wishes[i]);
		if (share && *width > least && (double)*width / share > most) {
			most = (double)*width / share;
			found = width;
		}
	}
	return found;
}

static bool takes_rest(const struct table *table, size_t cell)
{
	return (cell + 1) % table->count && !table->cells->pdata[cell + 1];
}

/* Whether a cell that takes the rest of its row would overrun @room. */
static bool rest_overruns(const struct table *table, size_t room)
{
	for (size_t column = 0, start = 0; column < table->count; column++) {
		for (size_t i = column; i < table->cells->len;
		     i += table->count) {
			const char *text = table->cells->pdata[i];

			if (text && takes_rest(table, i) &&
			    start + text_width(text) > room)
				return true;
		}
		start += table->widths[column] + 1;
	}
	return false;
}

static void fit(struct table *table, size_t room)
{
	size_t used = table->count - 1;
	bool tight;

	for (size_t i = 0; i < table->count; i++)
		used += table->widths[i];
	tight = used > room || rest_overruns(table, room);
	for (size_t i = 0; tight && i < table->count; i++) {
		if (table->columns[i].spare) {
			used -= table->widths[i] + 1;
			table->widths[i] = 0;
		}
	}
	for (; used > room && roomiest(table, false); used--)
		--*(roomiest(table, true) ?: roomiest(table, false));
}

/* Names that shorten to the same text. */
struct lookalikes {
	const char *first;
	size_t common; /* bytes that all begin with; SIZE_MAX while all are equal */
};

static void note_name(GHashTable *by_text, const char *shown, const char *name)
{
	struct lookalikes *group = g_hash_table_lookup(by_text, shown);
	size_t common = 0;

	if (!group) {
		group = g_new(struct lookalikes, 1);
		*group = (struct lookalikes){ name, SIZE_MAX };
		g_hash_table_insert(by_text, g_strdup(shown), group);
	}
	while (name[common] && name[common] == group->first[common])
		common++;
	if (name[common] != group->first[common])
		group->common = MIN(group->common, common);
}

/* Fills in @shown for one column, which has @rest to the right margin. */
static void shorten_column(const struct table *table, size_t column,
			   size_t rest, char **shown)
{
	g_autoptr(GHashTable) by_text =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	char **cells = (char **)table->cells->pdata;
	bool prose = table->columns[column].prose;

	for (size_t i = column; i < table->cells->len; i += table->count) {
		size_t width = takes_rest(table, i) ? rest :
						      table->widths[column];

		if (!cells[i])
			continue;
		if (table->columns[column].below)
			width = SIZE_MAX;
		shown[i] =
			(prose ? shorten_end : shorten_name)(cells[i], width);
		note_name(by_text, shown[i], cells[i]);
	}
	for (size_t i = column; !prose && i < table->cells->len;
	     i += table->count) {
		struct lookalikes *group =
			cells[i] ? g_hash_table_lookup(by_text, shown[i]) :
				   NULL;

		if (!group || group->common == SIZE_MAX)
			continue;
		g_free(shown[i]);
		shown[i] = shorten_apart(
			cells[i], group->common,
			takes_rest(table, i) ? rest : table->widths[column]);
	}
}

static bool is_left_out(const struct table *table, size_t column)
{
	return table->columns[column].spare && !table->widths[column];
}

/* Where a cell starts that has a line of its own: just inside the first name. */
static size_t indent_of(const struct table *table)
{
	size_t indent = 2;

	for (size_t i = 0; i < table->count && !table->columns[i].share; i++)
		indent += table->widths[i] + 1;
	return indent;
}

static void print_row(const struct table *table, char **shown,
		      const struct request *request, bool titles)
{
	g_autoptr(GString) line = g_string_new(NULL);
	const char *below = NULL;

	for (size_t i = 0; i < table->count; i++) {
		size_t width = shown[i] ? text_width(shown[i]) : 0;
		int pad = table->widths[i] - MIN(width, table->widths[i]);

		if (!shown[i])
			continue;
		if (table->columns[i].below &&
		    text_width(line->str) + width > (size_t)request->width)
			below = shown[i];
		else if (table->columns[i].right)
			g_string_append_printf(line, "%*s%s ", pad, "",
					       shown[i]);
		else
			g_string_append_printf(line, "%s%*s ", shown[i], pad,
					       "");
	}
	if (*g_strchomp(line->str) || !titles)
		fprintf(request->out, "%s\n", line->str);
	if (below && *below && !titles)
		render_line(request, "%*s%s", (int)indent_of(table), "", below);
}

void table_finish(struct table *table, const struct request *request)
{
	size_t width = request->width;
	g_autoptr(GPtrArray) shown = g_ptr_array_new_with_free_func(g_free);

	g_ptr_array_set_size(shown, table->cells->len);
	fit(table, width);
	for (size_t i = 0; i < table->count; i++) {
		if (is_left_out(table, i))
			continue;
		shorten_column(table, i, MAX(width, NARROWEST),
			       (char **)shown->pdata);
		width -= MIN(width, table->widths[i] + 1);
	}
	for (size_t i = 0; i < shown->len; i += table->count)
		print_row(table, (char **)shown->pdata + i, request, !i);
	g_ptr_array_unref(table->cells);
	g_free(table->wishes);
	g_free(table->widths);
	g_free(table);
}
