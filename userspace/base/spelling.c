// SPDX-License-Identifier: GPL-2.0
/* Names as users shorten and misspell them. */
#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

#define SUGGESTIONS 3
#define LONGEST_COMPARED 128

struct suggestion {
	const char *name;
	size_t distance;
};

char *names_unqualified(const char *name)
{
	GString *text = g_string_new(NULL);
	unsigned int depth = 0;

	for (; *name; name++) {
		if (!depth && !text->len && g_str_has_prefix(name, "operator"))
			return g_string_free(g_string_append(text, name),
					     false);
		if (*name == '<')
			depth++;
		else if (depth)
			depth -= *name == '>';
		else if (*name == ':')
			g_string_truncate(text, 0);
		else
			g_string_append_c(text, *name);
	}
	return g_string_free(text, false);
}

/* Levenshtein's, ignoring case. Neither is longer than LONGEST_COMPARED. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[LONGEST_COMPARED + 1], length = strlen(b);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t change = diagonal + (g_ascii_tolower(*a) !=
						    g_ascii_tolower(b[j - 1]));
			size_t gap = MIN(row[j], row[j - 1]) + 1;

			diagonal = row[j];
			row[j] = MIN(change, gap);
		}
	}
	return row[length];
}

/* Misspellings come first, then names that hold the pattern; else SIZE_MAX. */
static size_t distance_from(const char *pattern, const char *name)
{
	g_autofree char *last = names_unqualified(name);
	const char *compared = strchr(pattern, ':') ? name : last;
	size_t length = strlen(pattern);

	if (length <= LONGEST_COMPARED &&
	    strlen(compared) <= LONGEST_COMPARED) {
		size_t distance = edit_distance(pattern, compared);

		if (distance <= (length + 2) / 3)
			return distance;
	}
	return *pattern && strcasestr(name, pattern) ? strlen(name) : SIZE_MAX;
}

static int nearer(const void *a, const void *b)
{
	const struct suggestion *x = a, *y = b;

	if (x->distance != y->distance)
		return x->distance < y->distance ? -1 : 1;
	return strcmp(x->name, y->name);
}

char *names_suggest(const char *pattern, const GPtrArray *names)
{
	g_autoptr(GArray) near =
		g_array_new(false, false, sizeof(struct suggestion));
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	GString *text = g_string_new(NULL);
	size_t count;

	for (size_t i = 0; i < names->len; i++) {
		struct suggestion one = {
			names->pdata[i], distance_from(pattern, names->pdata[i])
		};

		if (one.distance != SIZE_MAX &&
		    g_hash_table_add(seen, names->pdata[i]))
			g_array_append_val(near, one);
	}
	g_array_sort(near, nearer);
	count = MIN(near->len, SUGGESTIONS);
	for (size_t i = 0; i < count; i++) {
		const char *joint = i + 1 < count ? "," : " or";

		g_string_append_printf(
			text, "%s '%s'%s", i ? joint : "; did you mean",
			g_array_index(near, struct suggestion, i).name,
			i + 1 < count ? "" : "?");
	}
	return g_string_free(text, false);
}
