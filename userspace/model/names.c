// SPDX-License-Identifier: GPL-2.0
#include "model/names.h"

#include "model/demangle.h"

#define SUGGESTIONS 3
#define LONGEST_COMPARED 128

struct suggestion {
	const char *name;
	size_t distance;
};

/* "ns::box<int>::put<T>.cold" gives "put.cold". */
static char *unqualified(const char *name)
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

static bool is_called(const char *pattern, const char *name)
{
	size_t length = demangle_original_length(name);

	return g_pattern_match_simple(pattern, name) ||
	       (strlen(pattern) == length && g_str_has_prefix(name, pattern));
}

/* A user may type a name as it is, or paste it as it was shown. */
static void match(const struct model *model, const char *raw, bool loosely,
		  GArray *found)
{
	const char *shown = model_text(model, raw);

	for (uint32_t i = 1; i < model->functions->len; i++) {
		const char *name = model_plain_name(model, i);
		g_autofree char *last = loosely ? unqualified(name) : NULL;

		if (is_called(shown, last ?: name) ||
		    !strcmp(raw, model_function_name(model, i)) ||
		    (*raw &&
		     !strcmp(raw, model_function(model, i)->raw_symbol)))
			g_array_append_val(found, i);
	}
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
	g_autofree char *last = unqualified(name);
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

static void fail_to_find(const struct model *model, const char *pattern,
			 GError **error)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_autofree char *advice = NULL;

	if (!error)
		return;

	for (uint32_t i = 1; i < model->functions->len; i++)
		g_ptr_array_add(names, (char *)model_plain_name(model, i));
	advice = names_suggest(pattern, names);
	fail(error, "no sampled function is called '%s'%s%s",
	     model_text(model, pattern), advice,
	     *advice || model->inlined ? "" :
					 "; if it was inlined, add --inline");
}

GArray *names_find_functions(const struct model *model, const char *pattern,
			     GError **error)
{
	g_autoptr(GArray) found = g_array_new(false, false, sizeof(uint32_t));

	match(model, pattern, false, found);
	if (!found->len)
		match(model, pattern, true, found);
	if (found->len)
		return g_steal_pointer(&found);

	fail_to_find(model, pattern, error);
	return NULL;
}

bool names_mark_code(const struct model *model, const char *pattern,
		     bool *marks, GError **error)
{
	g_autoptr(GArray) found = names_find_functions(model, pattern, NULL);
	const char *shown = model_text(model, pattern);
	bool any = found;

	for (size_t i = 0; found && i < found->len; i++)
		marks[g_array_index(found, uint32_t, i)] = true;
	/* "app*" means the functions so called, and not all of the program app. */
	for (uint32_t i = 1; !found && i < model->functions->len; i++)
		if (g_pattern_match_simple(shown, model_object_name(model, i)))
			any = marks[i] = true;
	if (!any)
		fail_to_find(model, pattern, error);
	return any;
}
